"""Deciding what each column is: a number, a time, a category, or only a name for its row."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array, Column, Matrix, dense, is_sparse
from glyphfold.errors import InputError
from glyphfold.inputs.categories import categorise, recode
from glyphfold.inputs.kinds import as_floats
from glyphfold.inputs.options import MOST_CLASSES, Options, listed, option
from glyphfold.inputs.quantities import Quantities, QuantityReader, as_text, distinct, is_text
from glyphfold.inputs.table import Cells, Table
from glyphfold.inputs.words import is_gap
from glyphfold.memory import require_memory
from glyphfold.parallel import blocks, in_threads

_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid|key)|id[\W_].*)|.*[a-z](Id|ID)")
_SERIAL = re.compile(r"(.*[\W_])?(no|nr|num|number|code)\.?|index|idx|row(names?)?|#|№", re.IGNORECASE)
_UNNAMED = re.compile(r"unnamed(: 0(\.\d)?| 1)", re.IGNORECASE)


@dataclass
class Features:
    """A table's values, and what was set aside."""

    values: Matrix
    columns: tuple[Column, ...]
    attributes: dict[str, Array] = field(default_factory=dict)
    identifiers: list[str] = field(default_factory=list)
    """The attributes that could name the rows, best first."""
    gap_words: frozenset[str] = frozenset()
    notes: list[str] = field(default_factory=list)
    shifted: Sequence[int] = ()
    """Rows whose cells stand in the wrong columns."""


def read_features(table: Table, options: Options, taken: Collection[str], total_rows: int) -> Features:
    """Type every column but those `taken` for another purpose. `table` may be a sample of `total_rows`."""
    nominal, ignore, keep = (
        set(table.require_all(getattr(options, name), name)) for name in ("nominal", "ignore", "keep")
    )
    reader = QuantityReader(table, options)
    names = [name for name in table.names if name not in taken and name not in ignore]
    aside = [name for name in table.names if name in ignore and name not in taken]
    if table.matrix is not None:
        aside += [name for name in table.cells if name not in taken and name not in ignore]
        found = _of_matrix(reader, [name for name in names if name not in table.cells], nominal)
    else:
        found = _of_cells(reader, names, nominal, keep, total_rows)
    found.attributes |= {name: _attribute(reader, name) for name in aside}
    if not found.columns:
        hint = f" To make a feature of {listed(found.identifiers)}, use {option('keep')}." * bool(
            found.identifiers
        )
        one = f" It was read as one column; check {option('separator')}." * (len(table.names) == 1)
        raise InputError(f"{table.source} has no column left to be a feature.{one}{hint}")
    return found


def read_like(table: Table, options: Options, names: Sequence[str], columns: Sequence[Column]) -> Features:
    """The columns `names`, typed and coded as `columns` are."""
    reader = QuantityReader(table, options)
    if table.matrix is not None and not any(column.nominal for column in columns):
        values, notes = as_floats(table.numbers(names), table.where, reader.placeholders)
        return Features(values, tuple(columns), notes=notes)
    arrays, notes = [], []
    for name, column in zip(names, columns, strict=True):
        if column.gradations is None:
            numbers = reader.read(name, insist=True)
            assert numbers is not None
            arrays.append(numbers.values)
            notes += _stray_notes(table, name, numbers.strays)
            continue
        cells, rows = distinct(table.column(name))
        words = cells.to_pylist()
        codes = recode(words, column.gradations).astype(np.float32)
        codes[(codes < 0) & np.array([is_gap(word) or word in options.missing for word in words], bool)] = (
            np.nan
        )
        arrays.append(codes[rows])
        if unseen := sorted({words[at] for at in np.unique(rows) if codes[at] < 0}):
            notes.append(f"In {name}, the original data has no {listed(map(repr, unseen))}.")
    return Features(_stacked(arrays, len(table)), tuple(columns), notes=notes)


def texts(cells: Cells) -> Array:
    """A string for each row, empty for a gap."""
    return np.asarray(pc.utf8_trim_whitespace(as_text(cells).fill_null("")).to_numpy(zero_copy_only=False))


def _of_matrix(reader: QuantityReader, names: list[str], nominal: set[str]) -> Features:
    table = reader.table
    values, notes = as_floats(table.numbers(names), table.where, reader.placeholders)
    columns = [Column(name) for name in names]
    if nominal.intersection(names):
        require_memory(
            8 * np.prod(values.shape), "Making the matrix dense", f"Do without {option('nominal')}."
        )
        values = dense(values) if is_sparse(values) else values.copy()
    for at, name in enumerate(names):
        if name in nominal:
            columns[at], values[:, at], _ = _nominal(name, *distinct(table.column(name)), reader.options, ())
    return Features(values, tuple(columns), notes=notes)


def _of_cells(
    reader: QuantityReader, names: list[str], nominal: set[str], keep: set[str], total: int
) -> Features:
    table, options = reader.table, reader.options
    only_numbers = options.kind not in (None, "features")

    def sort_out(name: str) -> Quantities | tuple[Cells, Array]:
        numbers = None if name in nominal else reader.read(name)
        if numbers is None or (name not in keep and _identifies(table, name, numbers, total, only_numbers)):
            return distinct(table.cells[name])
        return numbers

    read = dict(
        zip(names, in_threads(sort_out, names) if len(table) > 20_000 else map(sort_out, names), strict=True)
    )
    quantities = {name: item for name, item in read.items() if isinstance(item, Quantities)}
    found = Features(None, (), gap_words=frozenset().union(*(item.gap_words for item in quantities.values())))
    found.shifted = _shifted_rows(table, quantities)
    columns, arrays, empty, worded = [], [], [], []
    for name, item in read.items():
        if isinstance(item, Quantities):
            column, values = Column(name, is_time=item.is_time), item.values
            notes = _stray_notes(table, name, item.strays)
        elif only_numbers or (name not in nominal | keep and _names_rows(name, *item)):
            (found.identifiers if _names_rows(name, *item) else worded).append(name)
            found.attributes[name] = texts(table.cells[name])
            continue
        else:
            column, values, notes = _nominal(name, *item, options, found.gap_words)
        if np.isnan(values[0]) and np.isnan(values).all():
            empty.append(name)
        else:
            columns.append(column)
            arrays.append(values)
            found.notes += notes
    found.values, found.columns = _stacked(arrays, len(table)), tuple(columns)
    found.values[found.shifted] = np.nan
    units = [f"{name} ({item.unit})" for name, item in quantities.items() if item.unit]
    for items, note in (
        (
            found.identifiers,
            "Identifiers or free text, shown but not features: {}; --keep makes one a feature.",
        ),
        (worded, "Not numbers, so only shown: {}."),
        (empty, "Left out for having no values: {}."),
        (units, "Numbers written with a unit: {}."),
        (
            [*map(table.where, found.shifted)],
            "Malformed, with cells in the wrong columns (all taken as gaps): {}.",
        ),
    ):
        found.notes += [note.format(listed(items))] if items else []
    found.identifiers = sorted(found.identifiers, key=lambda name: _naming_rank(found.attributes[name]))
    return found


def _identifies(table: Table, name: str, numbers: Quantities, total: int, only_numbers: bool) -> bool:
    """Whether a column of numbers names or counts rows, rather than measures them."""
    values = numbers.values
    if numbers.is_time or (values[:20] % 1 > 0).any() or (values % 1 > 0).any() or np.isnan(values).all():
        return False
    if _IDENTIFIER.fullmatch(name) or _UNNAMED.fullmatch(name):
        return True
    span = np.ptp(values) + 1
    if _SERIAL.fullmatch(name):
        counter = len(values) >= 5
    elif only_numbers and (name != table.names[0] or len(table.names) < 3):
        counter = False
    else:  # every whole number of a range once, in any order
        enough = 8 if values.min() in (0, 1) else 30
        counter = span <= total and len(values) >= enough and "year" not in name.casefold()
    return bool(counter and span >= len(values) and len(np.unique(values)) == len(values))


def _names_rows(name: str, words: Cells, rows: Array) -> bool:
    """Whether nearly every row has a word of its own."""
    counts = np.bincount(rows, minlength=len(words))
    if len(words) < 1000:
        counts = counts[[not is_gap(word) for word in words.to_pylist()]]
    kinds, filled = np.count_nonzero(counts), counts.sum()
    if _UNNAMED.fullmatch(name) or (_IDENTIFIER.fullmatch(name) and kinds == filled):
        return True
    nearly_unique = kinds >= (0.5 if kinds > 20 else 0.9) * filled > 0 and len(rows) >= 5
    return bool(nearly_unique or kinds > MOST_CLASSES)


def _naming_rank(words: Array) -> tuple[bool, bool]:
    """Short tags name rows better than counters, and those better than free text."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    return bool(lengths.min() == 0 or lengths.mean() > 40), all(map(str.isdecimal, words))


def _nominal(
    name: str, words: Cells, rows: Array, options: Options, gap_words: Collection[str]
) -> tuple[Column, Array, list[str]]:
    if len(words) > MOST_CLASSES + 1:
        raise InputError(
            f"Column {name!r} has {len(words):,} different values, and the limit for a nominal feature is "
            f"{MOST_CLASSES:,}. Group them, or leave the column out with {option('ignore')}."
        )
    categories, notes = categorise(name, words.to_pylist(), rows, options, gap_words)
    values = categories.codes.astype(np.float32)
    values[categories.codes < 0] = np.nan
    return Column(name, categories.names), values, notes


def _attribute(reader: QuantityReader, name: str) -> Array:
    """A column that is only shown, so that nothing in it is worth an error or a loss."""
    cells = reader.table.column(name)
    try:
        numbers = reader.read(name)
    except InputError:
        numbers = None
    if (
        numbers is None
        or numbers.is_time
        or len(numbers.strays)
        or np.nanmax(np.abs(numbers.values), initial=0) > 2**53
    ):
        return texts(cells)
    return numbers.values.astype(np.float64)


def _stray_notes(table: Table, name: str, rows: Array) -> list[str]:
    if not len(rows):
        return []
    cells = table.column(name)
    shown = [f"{str(cells[row].as_py())[:40]!r} ({table.where(row)})" for row in rows[:3]]
    more = f" and {len(rows) - 3:,} more" * (len(rows) > 3)
    return [f"In {name}, not a number and so taken as a gap: {', '.join(shown)}{more}."]


def _shifted_rows(table: Table, quantities: dict[str, Quantities]) -> list[int]:
    """Rows in which a stray word is one that the next column usually holds, and lacks here."""
    shifted = set()
    for at, name in enumerate(table.names):
        if name not in quantities or not 0 < len(quantities[name].strays) <= 100:
            continue
        for beside in {*table.names[max(0, at - 1) : at + 2]} - quantities.keys():
            cells, others = table.cells[name], table.cells[beside]
            for row in quantities[name].strays if is_text(cells) and is_text(others) else ():
                same = pc.equal(others, pa.scalar(cells[row].as_py(), others.type))
                if (pc.sum(same).as_py() or 0) > 2 and not same[row].as_py():
                    shifted.add(int(row))
    return sorted(shifted)


def _stacked(arrays: Sequence[Array], rows: int) -> Array:
    """Columns side by side, filled a cache's worth of rows at a time."""
    dtype = np.result_type(np.float32, *{array.dtype for array in arrays})
    require_memory(
        rows * len(arrays) * dtype.itemsize, "The table", "Save it as Parquet, to be read in blocks."
    )
    values = np.empty((rows, len(arrays)), dtype)
    for block in blocks(rows if arrays else 0, 4096):
        values[block] = np.array([array[block] for array in arrays], dtype).T
    return values
