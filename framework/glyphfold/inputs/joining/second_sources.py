"""Finding what an option gives for each row: a column, or a second source matched to the rows."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.inputs.cells import Cells, texts, to_cells
from glyphfold.inputs.formats.header import shape
from glyphfold.inputs.formats.objects import library
from glyphfold.inputs.formats.sources import exists, is_path, read_table
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import is_count
from glyphfold.runtime.files import as_path


def own_column(table: Table, given: Any, purpose: str) -> str | None:
    """The column of the table that an option names, or None if it gives values or a file."""
    if isinstance(given, int | np.integer):
        return table.require(int(given), purpose)
    if isinstance(given, str):
        is_file = given and not table.find(given) and exists(as_path(given))
        return None if is_file else table.require(given, purpose)
    # A series taken from the frame itself: left among the features, it would give the class away.
    name = getattr(given, "name", None)
    if isinstance(name, str) and name in table.cells and not is_path(given) and len(given) == len(table):
        return name if np.array_equal(texts(to_cells(given)), texts(table.cells[name])) else None
    return None


def one_column(table: Table, given: Any, purpose: str, options: Options) -> Table:
    """The values that an option gives for the table's rows, as a table of one column."""
    if (name := own_column(table, given, purpose)) is not None:
        title = f"column {name}" if name.isdecimal() and not table.headed else name
    else:
        table = beside(table, given, purpose, options)
        if len(table.names) != 1:
            raise InputError(
                f"{option(purpose)} takes one value for each row, and {table.source} has "
                f"{len(table.names):,} columns. Keep the one that is meant, after any that holds the rows' "
                "names; of one-hot labels, take the argmax."
            )
        name = table.names[0]
        title = name if table.headed and not name.isdecimal() else purpose
    return Table(table.source, {title: table.column(name)}, lines=table.lines, separator=table.separator)


def beside(table: Table, given: Any, purpose: str, options: Options) -> Table:
    """A second source that has a row for each of the table's: in the same order, or with the same names."""
    reading = Options(encoding=options.encoding)
    other = _read_to_fit(Path(given), reading, len(table)) if is_path(given) else read_table(given, reading)
    if len(other) != len(table):
        raise InputError(
            f"{option(purpose)} gives {len(other):,} rows and {table.source} has {len(table):,}. "
            "Give one for each row, in the same order" + (", under a header." if is_path(given) else ".")
        )
    indexed = table.source == "a DataFrame" and "pandas" in library(given)
    if indexed and (table.row_names is None) != (other.row_names is None):
        names = texts(other.row_names if table.row_names is None else table.row_names)
        if is_shuffled_count(names):
            raise InputError(
                f"The data and {option(purpose)} have the same index in different orders, so rows could "
                "be matched in two ways. To match by index, pass values.loc[data.index]; to match by "
                "position, values.to_numpy()."
            )
    return _aligned(table, other)


def is_shuffled_count(names: Array) -> bool:
    """Whether row names are pandas' default index, 0 to N − 1, in another order."""
    count = np.arange(len(names)).astype(str)
    return not np.array_equal(names, count) and set(names) == set(count)


def _read_to_fit(path: Path, reading: Options, rows: int) -> Table:
    """A file whose number of rows is known, which settles whether its first line is a header."""
    bare = read_table(path, replace(reading, header=0))
    if bare.lines is None or not len(bare):
        return bare
    words = texts(bare.column(bare.names[-1]))
    uses = Counter(words)
    if len(bare) == rows + 1 and (uses[words[0]] == 1 or words[0] == "0"):  # pandas calls a column 0
        return read_table(path, replace(reading, header=int(bare.lines[0])))
    ordinary = (
        uses[words[0]] > 1 or sum(uses[word] == 1 and shape(word) == shape(words[0]) for word in uses) > 1
    )
    return bare if len(bare) == rows and ordinary else read_table(path, reading)


def _aligned(table: Table, other: Table) -> Table:
    """`other` in the table's order, where both name their rows alike, and without its column of names."""
    if other.matrix is None and len(other.names) > 1:
        first = other.names[0]
        keys = texts(other.cells[first])
        rest = replace(other, cells={name: cells for name, cells in other.cells.items() if name != first})
        namesake = table.cells.get(table.find(first) or "") if other.headed else None
        order = _order(keys, [table.row_names, namesake, next(iter(table.cells.values()), None)])
        if order is not None:
            return rest.take(order)
        if len(keys) > 2 and (first == "unnamed 1" or is_count(keys)):
            return rest
    order = None if other.row_names is None else _order(texts(other.row_names), [table.row_names])
    return other if order is None else other.take(order)


def _order(keys: Array, columns: list[Cells | None]) -> Array | None:
    """Each row's place among `keys`, by the first of the columns that holds each of them once."""
    row_of = {key: row for row, key in enumerate(keys)}
    for cells in columns if len(row_of) == len(keys) else ():
        if cells is not None and set(names := texts(cells)) == row_of.keys():
            return np.array([row_of[name] for name in names])
    return None
