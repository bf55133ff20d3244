"""Names that carry options, such as `isomap:neighbors=8`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from glyphfold.errors import InputError


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """Split `name:option=value,option=value`."""
    name, _, rest = spec.partition(":")
    given = {}
    for setting in filter(str.strip, rest.split(",")):
        option, equals, value = setting.partition("=")
        if not equals:
            raise InputError(
                f"In {spec!r}, {setting!r} has no value. Write {name}:option=value,option=value."
            )
        given[option.strip().replace("-", "_")] = value.strip()
    return name.strip(), given


def write_spec(name: str, given: Mapping[str, Any]) -> str:
    """The inverse of `parse_spec`."""
    settings = ",".join(f"{option}={value}" for option, value in given.items())
    return f"{name}:{settings}" if settings else name
