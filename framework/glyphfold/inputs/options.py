"""The options that say how to read a source, declared once for `load` and the command line.

The command line imports this at start-up, so it imports nothing heavy.
"""

# ruff: noqa: RUF009  (`_declared` returns a field, and no shared default)

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from glyphfold.errors import InputError, unknown_name
from glyphfold.inputs.messages import option
from glyphfold.inputs.words import identity
from glyphfold.runtime.arguments import as_list

if TYPE_CHECKING:
    from glyphfold.dataset import Kind

_CHOICES = {
    "kind": ("features", "probabilities", "kernel", "distances", "positions"),
    "decimal": (".", ","),
    "dates": ("dmy", "mdy"),
}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _declared(meaning: str, metavar: str | None = None, flag_type: Any = str) -> Any:
    """An option. On the command line its value is a `flag_type`, for which the help shows `metavar`."""
    default = {bool: False, list[str]: ()}.get(flag_type)
    return field(default=default, metadata={"help": meaning, "metavar": metavar, "type": flag_type})


@dataclass(frozen=True)
class Options:
    """Each field is a keyword of `glyphfold.load`, and a flag of every command that reads data."""

    label: Any = _declared("Each row's class: a column's name or number, or a second source.", "COLUMN")
    metadata: Any = _declared("A table about the rows. Its columns are never features.", "FILE")
    names: Any = _declared("Each row's name: a column or a second source.", "COLUMN")
    group: Any = _declared(
        "Rows that are not independent, such as a patient's: a column, a second source, or 'none'.", "COLUMN"
    )
    kind: Kind | None = _declared(
        "features (the default), probabilities, kernel, distances or positions.", "KIND"
    )
    key: str | None = _declared("Which column of vectors, sheet, array or AnnData matrix to read.", "NAME")
    transpose: bool = _declared("The columns are the objects, and the rows their features.", None, bool)
    nominal: tuple[str | int, ...] = _declared(
        "Columns that are categories, although they hold numbers.", "COLUMNS", list[str]
    )
    ignore: tuple[str | int, ...] = _declared("Columns to show, but not as features.", "COLUMNS", list[str])
    keep: tuple[str | int, ...] = _declared(
        "Columns that are features, although they look like identifiers.", "COLUMNS", list[str]
    )
    pictures: Any = _declared("A picture for each row: an array, a .npy or .npz file, or a folder.", "PATH")
    probabilities: Any = _declared(
        "A classifier's output beside the features: columns or a second source.", "COLUMNS"
    )
    classes: tuple[Any, ...] = _declared("The class of each column of probabilities.", "A,B,C", list[str])
    predictions: Any = _declared("Each row's predicted class: a column or a second source.", "COLUMN")
    separator: str | None = _declared("The character between cells, 'tab' or 'space'.", "CHARACTER")
    decimal: str | None = _declared("The decimal mark: '.' or ','.", "MARK")
    header: int | None = _declared("The line that names the columns, or 0 for none.", "LINE", int)
    encoding: str | None = _declared("The text's encoding, such as cp1250.", "NAME")
    dates: str | None = _declared("dmy or mdy, for dates such as 01/02/2024.", "ORDER")
    missing: tuple[str, ...] = _declared("Further spellings of a gap, such as -999.", "TEXT", list[str])
    keep_case: bool = _declared("Keep apart categories that differ only in letter case.", None, bool)
    sample: int | None = _declared(
        "Fit on this many rows, and place the others a block at a time.", "ROWS", int
    )

    @cached_property
    def placeholders(self) -> list[float]:
        """The numbers, such as −999, among `missing`."""
        return [number for word in self.missing if isinstance(number := identity(str(word)), float)]

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((about.name, getattr(self, about.name), about.default) for about in fields(self))
        return {name: value for name, value, default in values if value is not default}

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Options:
        """The options that a caller gave. One value stands for a list of one."""
        defaults = {about.name: about.default for about in fields(cls)}
        values = {name: value for name, value in given.items() if value is not None}
        for name, value in values.items():
            if name not in defaults:
                raise unknown_name("reading option", name, defaults)
            if name in _CHOICES and value not in _CHOICES[name]:
                raise unknown_name(f"value of {option(name)} called", str(value), _CHOICES[name])
            if defaults[name] == ():
                values[name] = tuple(as_list(value))
        if "separator" in values:
            values["separator"] = _SEPARATORS.get(values["separator"], values["separator"])
            if len(values["separator"].encode()) != 1 or values["separator"] in '"\r\n':
                raise InputError(f"{option('separator')} takes one ASCII character, 'tab' or 'space'.")
        for name, least in (("header", 0), ("sample", 2)):
            if name in values and not (hasattr(values[name], "__index__") and values[name] >= least):
                raise InputError(f"{option(name)} takes a whole number, {least} or more.")
        return cls(**values)


def split_options(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords that are `load`'s, and the others."""
    known = {"metric", "space", *(about.name for about in fields(Options))}
    reading = {name: value for name, value in keywords.items() if name in known}
    return reading, {name: value for name, value in keywords.items() if name not in known}
