"""Arguments that take one value or several."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any


def as_list(given: Any) -> list[Any]:
    """An argument's values as a list. None is no values; a string or a mapping is one."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    return list(given) if several else [given]
