"""Deciding what each column is: a number, a time, a category, or only a name for its row."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array, Column, Matrix, dense, is_sparse
from glyphfold.errors import InputError, listed
from glyphfold.inputs.cells import Cells, distinct, is_text, texts
from glyphfold.inputs.columns.categories import categorise, has_own_order, recode
from glyphfold.inputs.columns.identifiers import naming_rank, numbers_identify, words_identify
from glyphfold.inputs.columns.quantities import Quantities, QuantityReader
from glyphfold.inputs.limits import MOST_CLASSES
from glyphfold.inputs.matrices.floats import as_floats
from glyphfold.inputs.messages import Quoting, option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import identity, is_gap
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.threads import in_threads

_IDENTIFIERS = "Identifiers or free text, shown but not features: {}; --keep makes one a feature."
_WORDS = "Not numbers, so only shown: {}."
_CONSTANT = "The same word in every row, so only shown: {}."
_EMPTY = "Left out for having no values: {}."
_UNITS = "Numbers written with a unit: {}."
_SHIFTED = "Malformed, with cells in the wrong columns (all taken as gaps): {}."


@dataclass
class Features:
    """A table's values, and what was set aside."""

    values: Matrix
    columns: tuple[Column, ...]
    identifiers_and_words: dict[str, Array] = field(default_factory=dict)
    """The columns that turned out to be no features, as strings."""
    identifiers: list[str] = field(default_factory=list)
    """Those of them that could name the rows, best first."""
    gap_words: frozenset[str] = frozenset()
    notes: list[str] = field(default_factory=list)
    shifted: Sequence[int] = ()
    """Rows whose cells stand in the wrong columns."""


def read_features(table: Table, options: Options, taken: Collection[str], total_rows: int) -> Features:
    """Type every column but those ignored or `taken`. `table` may be a sample of `total_rows`.

    This uses up the table's cells, so that they and the values need not be in memory together.
    """
    nominal, ignore, keep = (
        set(table.require_all(getattr(options, name), name)) for name in ("nominal", "ignore", "keep")
    )
    axes = [table.find(axis) for axis in "xyz"] if options.kind == "positions" else []
    if axes and all(axes[:2]):
        ignore |= set(table.names) - set(axes)
    reader = QuantityReader(table, options)
    names = [name for name in table.names if name not in taken and name not in ignore]
    if table.matrix is not None:
        found = _of_matrix(reader, [name for name in names if name not in table.cells], nominal)
    else:
        found = _of_cells(reader, names, nominal, keep, total_rows)
    if not found.columns:
        keepable = listed(found.identifiers)
        hint = f" To make a feature of {keepable}, use {option('keep')}." * bool(keepable)
        one = f" It was read as one column; check {option('separator')}." * (len(table.names) == 1)
        raise InputError(f"{table.source} has no column left to be a feature.{one}{hint}")
    return found


def read_like(table: Table, options: Options, names: Sequence[str], columns: Sequence[Column]) -> Features:
    """The columns `names`, typed and coded as `columns` are."""
    reader = QuantityReader(table, options)
    if (
        table.matrix is not None
        and table.cells.keys().isdisjoint(names)
        and not any(map(_is_numbered, columns))
    ):
        values, notes = as_floats(table.numbers(names), table.where, options.placeholders)
        return Features(values, tuple(columns), notes=notes)  # of a category with words for names, the codes
    arrays, notes = [], []
    for name, column in zip(names, columns, strict=True):
        if column.gradations is None:
            numbers = reader.read(name, insist=True)
            assert numbers is not None
            if len(numbers.strays) > 1 and np.isnan(numbers.values).all():
                raise InputError(
                    f"Column {name!r} of {table.source} should hold numbers, and holds only words."
                )
            arrays.append(numbers.values)
            notes += _stray_notes(table, name, numbers.strays)
            continue
        cells, rows = distinct(table.column(name))
        words = cells.to_pylist()
        codes = recode(words, column.gradations).astype(np.float32)
        gaps = np.array([(is_gap(word) and word != "Nan") or word in options.missing for word in words], bool)
        codes[(codes < 0) & gaps] = np.nan
        arrays.append(codes[rows])
        if unseen := sorted({words[at] for at in np.unique(rows) if codes[at] < 0}):
            start = f"In {name}, the original data has no"
            notes.append(Quoting.of(f"{start} {listed(map(repr, unseen))}.", f"{start} such categories."))
    return Features(_stacked(arrays, len(table)), tuple(columns), notes=notes)


def _is_numbered(column: Column) -> bool:
    return bool(column.gradations) and all(
        isinstance(identity(word), float) for word in column.gradations or ()
    )


def _of_matrix(reader: QuantityReader, names: list[str], nominal: set[str]) -> Features:
    table = reader.table
    values, notes = as_floats(table.numbers(names), table.where, reader.options.placeholders)
    columns = [Column(name) for name in names]
    if nominal.intersection(names):
        require_memory(
            8 * len(table) * len(names), "Making the matrix dense", f"Do without {option('nominal')}."
        )
        values = dense(values) if is_sparse(values) else values.copy()
    for at, name in enumerate(names):
        if name in nominal:
            columns[at], values[:, at], _ = _nominal(name, *distinct(table.column(name)), reader.options)
    return Features(values, tuple(columns), notes=notes)


def _of_cells(
    reader: QuantityReader, names: list[str], nominal: set[str], keep: set[str], total: int
) -> Features:
    table, options = reader.table, reader.options

    def sort_out(name: str) -> Quantities | tuple[Cells, Array]:
        numbers = None if name in nominal else reader.read(name)
        if numbers is not None and (
            name in keep
            or numbers.is_time
            or not numbers_identify(table, name, numbers.values, total, options.kind)
        ):
            return numbers
        cells = table.cells[name]
        head = distinct(cells[: 2 * MOST_CLASSES])  # which spares hashing a column that cannot be categories
        return head if len(head[0]) > MOST_CLASSES + 1 or len(head[1]) == len(cells) else distinct(cells)

    items = in_threads(sort_out, names) if len(table) > 20_000 else map(sort_out, names)
    read = dict(zip(names, items, strict=True))
    quantities = {name: item for name, item in read.items() if isinstance(item, Quantities)}
    gap_words = frozenset().union(*(item.gap_words for item in quantities.values()))
    shifted = _shifted_rows(table, quantities)
    arrays: dict[Column, Array] = {}
    told: dict[str, list[str]] = {reason: [] for reason in (_IDENTIFIERS, _WORDS, _CONSTANT, _EMPTY, _UNITS)}
    notes: list[str] = []
    for name, item in read.items():
        if isinstance(item, Quantities):
            notes += _stray_notes(table, name, item.strays)
            told[_UNITS] += [f"{name} ({item.unit})"] if item.unit else []
            if np.isnan(item.values[0]) and np.isnan(item.values).all():
                told[_EMPTY].append(name)
            else:
                arrays[Column(name, is_time=item.is_time)] = item.values
        elif name not in nominal and name not in keep and words_identify(name, *item):
            told[_IDENTIFIERS].append(name)
        elif options.kind not in (None, "features"):
            told[_WORDS].append(name)
        else:
            column, codes, merged = _nominal(
                name, *item, options, gap_words, has_own_order(table.cells[name])
            )
            sound = np.delete(codes, shifted)
            if not column.gradations:
                told[_EMPTY].append(name)
            elif quantities and name not in nominal and len(sound) > 4 and not sound.any():
                told[_CONSTANT].append(name)
            else:
                arrays[column] = codes
                notes += merged
    told[_SHIFTED] = [table.where(row) for row in shifted]
    notes += [reason.format(listed(about)) for reason, about in told.items() if about]
    shown = {
        name: texts(table.cells[name]) for name in (*told[_IDENTIFIERS], *told[_WORDS], *told[_CONSTANT])
    }
    identifiers = sorted(told[_IDENTIFIERS], key=lambda name: naming_rank(table.cells[name]))
    rows = len(table)
    table.cells.clear()
    pa.default_memory_pool().release_unused()
    values = _stacked(list(arrays.values()), rows)
    values[shifted] = np.nan
    return Features(values, tuple(arrays), shown, identifiers, gap_words, notes, shifted)


def _nominal(
    name: str,
    words: Cells,
    rows: Array,
    options: Options,
    gap_words: Collection[str] = (),
    own_order: bool = False,
) -> tuple[Column, Array, list[str]]:
    if len(words) > MOST_CLASSES + 1:
        raise InputError(
            f"Column {name!r} has more different values than the limit for a nominal feature, "
            f"{MOST_CLASSES:,}. Group them, or leave the column out with {option('ignore')}."
        )
    categories, notes = categorise(name, words.to_pylist(), rows, options, gap_words, own_order)
    values = categories.codes.astype(np.float32)
    values[categories.codes < 0] = np.nan
    return Column(name, categories.names), values, notes


def _stray_notes(table: Table, name: str, rows: Array) -> list[str]:
    if not len(rows):
        return []
    cells = table.column(name)
    places = [table.where(row) for row in rows[:3]]
    shown = [f"{str(cells[row].as_py())[:40]!r} ({place})" for row, place in zip(rows, places, strict=False)]
    more = f" and {len(rows) - 3:,} more" * (len(rows) > 3)
    start = f"In {name}, not a number and so taken as a gap: "
    return [Quoting.of(f"{start}{', '.join(shown)}{more}.", f"{start}{', '.join(places)}{more}.")]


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
    """Columns side by side."""
    dtype = np.result_type(np.float32, *{array.dtype for array in arrays})
    require_memory(
        rows * len(arrays) * dtype.itemsize, "The table", "Save it as Parquet, to be read in blocks."
    )
    values = np.empty((rows, len(arrays)), dtype)
    for at, array in enumerate(arrays):
        values[:, at] = array
    return values
