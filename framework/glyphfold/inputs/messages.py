"""Parts of the readers' messages and notes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from glyphfold.errors import listed

if TYPE_CHECKING:
    from glyphfold.dataset import Dataset


def option(name: str, value: object = None) -> str:
    """An option as the command line and Python spell it, for a message."""
    flag = "--" + name.replace("_", "-")
    return f"{flag} ({name}=)" if value is None else f"{flag} {value} ({name}={value!r})"


def lines_named(numbers: Sequence[object]) -> str:
    """Line numbers, for a message."""
    return f"line{'s' * (len(numbers) > 1)} {listed(numbers)}"


class Quoting(str):
    """A note that quotes cells, with the same note without them for reports that get passed around."""

    shareable: str

    @classmethod
    def of(cls, note: str, shareable: str) -> Quoting:
        made = cls(note)
        made.shareable = shareable
        return made


def noted(data: Dataset, notes: Iterable[str]) -> Dataset:
    """The data with further notes."""
    notes = list(notes)
    shareable = [note.shareable if isinstance(note, Quoting) else note for note in notes]
    return replace(
        data, notes=(*data.notes, *map(str, notes)), shareable_notes=(*data.shareable_notes, *shareable)
    )
