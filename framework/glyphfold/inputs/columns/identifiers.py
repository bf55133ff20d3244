"""Telling columns that name or count rows from those that describe them, in any order of the rows.

As a feature, an identifier would give the class away: files are so often sorted by it.
"""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.inputs.cells import Cells, as_text
from glyphfold.inputs.limits import MOST_CLASSES
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import is_gap

_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|(sample|feature|subject|patient)id)|.*[a-z](Id|ID)"
)
_SERIAL = re.compile(
    r"(.*[\W_])?(no|nr|number|code|key)\.?|index|idx|row(names?)?|#|№|(?-i:[A-Z]+ID)", re.IGNORECASE
)
_SAMPLE = re.compile(r"#?sample[\W_]?(id|name)", re.IGNORECASE)
_UNNAMED = re.compile(r"unnamed(: 0(\.\d)?| 1)", re.IGNORECASE)


def is_unnamed(name: str) -> bool:
    """Whether this is the name that an index gets when it is saved as a column without one."""
    return bool(_UNNAMED.fullmatch(name))


def called_identifier(name: str) -> bool:
    """Whether a column's name says that it holds identifiers."""
    return bool(_IDENTIFIER.fullmatch(name) or _UNNAMED.fullmatch(name))


def numbers_identify(table: Table, name: str, values: Array, total_rows: int, kind: str | None) -> bool:
    """Whether a column of numbers is no measurement. `table` may be a sample of `total_rows`."""
    first, spare = name == table.names[0], len(table.names) - len(table)
    if any((part > np.floor(part)).any() for part in (values[:20], values)) or np.isnan(values).all():
        # Qiita names samples 10317.000001, and pandas saves an index of any type.
        named = first and (is_unnamed(name) or bool(_SAMPLE.fullmatch(name))) and (spare != 0 or kind is None)
        return named and len(table.cells[name].unique()) == len(values)
    in_square = spare == 0 or (spare == 1 and not first)  # perhaps a matrix of distances
    if kind in ("kernel", "distances"):
        return first and spare > 0 and len(np.unique(values)) == len(values)
    if called_identifier(name):
        return not (in_square and all(map(called_identifier, table.names[1:])) and len(table) > 2)
    known = values[~np.isnan(values)]
    count, span = len(known), np.ptp(known) + 1
    if _SERIAL.fullmatch(name):
        likely = count >= 5
    elif (
        in_square
        or "year" in name.casefold()
        or (table.lines is None and pa.types.is_floating(table.cells[name].type))
        or (kind in ("positions", "probabilities") and not (first and len(table.names) > 2))
    ):
        likely = False
    elif count < 30:
        likely = bool(count == span >= 8 and known.min() in (0, 1))
    else:  # measurements this crowded would repeat; a thin sample shows a counter only by its order
        likely = span <= 1.5 * total_rows and (count**2 >= 20 * span or bool((np.diff(known) > 0).all()))
    return bool(likely and span >= count > len(values) / 2 and len(np.unique(known)) == count)


def words_identify(name: str, words: Cells, rows: Array) -> bool:
    """Whether nearly every row has a word of its own, or the column's name says that they are identifiers."""
    counts = np.bincount(rows, minlength=len(words))
    if len(words) <= MOST_CLASSES:
        counts = counts[[not is_gap(word) for word in words.to_pylist()]]
    kinds, filled = np.count_nonzero(counts), counts.sum()
    if called_identifier(name):
        return True
    nearly_unique = len(rows) >= 5 and kinds >= (0.5 if kinds > 20 else 0.9) * filled > 1
    return bool(nearly_unique or kinds > MOST_CLASSES)


def naming_rank(cells: Cells) -> tuple[bool, bool, bool]:
    """Short tags name rows better than counters, and those better than free text or repeats.

    Lower is better.
    """
    words = as_text(cells).fill_null("")
    lengths = pc.binary_length(words).to_numpy()
    repeats = len(words[:1000].unique()) < 0.9 * len(words[:1000])
    return repeats, bool(lengths.min() == 0 or lengths.mean() > 40), pc.all(pc.utf8_is_decimal(words)).as_py()
