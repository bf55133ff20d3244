"""The options that say how to read a source."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, get_args

from glyphfold.dataset import Kind
from glyphfold.errors import InputError, unknown_name
from glyphfold.inputs.phrases import option
from glyphfold.inputs.words import identity

_CHOICES = {"kind": get_args(Kind), "decimal": (".", ","), "dates": ("dmy", "mdy")}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Options:
    """See `glyphfold.load`."""

    label: Any = None
    kind: Kind | None = None
    nominal: tuple[str | int, ...] = ()
    ignore: tuple[str | int, ...] = ()
    keep: tuple[str | int, ...] = ()
    names: Any = None
    group: Any = None
    pictures: Any = None
    probabilities: Any = None
    predictions: Any = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    encoding: str | None = None
    key: str | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()
    keep_case: bool = False
    sample: int | None = None

    @cached_property
    def placeholders(self) -> list[float]:
        """The numbers, such as −999, among `missing`."""
        return [number for word in self.missing if isinstance(number := identity(str(word)), float)]

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Options:
        """The options that a caller gave. One column's name stands for a list of one."""
        known = [field.name for field in fields(cls)]
        values = {name: value for name, value in given.items() if value is not None}
        for name, value in values.items():
            if name not in known:
                raise unknown_name("reading option", name, known)
            if name in _CHOICES and value not in _CHOICES[name]:
                raise unknown_name(f"value of {option(name)} called", str(value), _CHOICES[name])
            if name in ("nominal", "ignore", "keep", "missing"):
                several = isinstance(value, Iterable) and not isinstance(value, str)
                values[name] = tuple(value) if several else (value,)
        if "separator" in values:
            values["separator"] = _SEPARATORS.get(values["separator"], values["separator"])
            if len(values["separator"].encode()) != 1 or values["separator"] in '"\r\n':
                raise InputError(f"{option('separator')} takes one ASCII character, 'tab' or 'space'.")
        for name, least in (("header", 0), ("sample", 2)):
            if name in values and not (hasattr(values[name], "__index__") and values[name] >= least):
                raise InputError(f"{option(name)} takes a whole number, {least} or more.")
        return cls(**values)
