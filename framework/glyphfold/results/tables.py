"""Named columns as a table, and as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, TypeAlias

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset
from glyphfold.runtime.files import PathLike, writing
from glyphfold.runtime.threads import blocks, cores, in_threads

NamedCells: TypeAlias = Iterable[tuple[Any, Any]]
"""Each column's name, and its cells: categories, or an array or series of numbers or of strings."""

CSV_SUFFIXES = (".csv", ".txt")
_CELLS_PER_BLOCK = 1 << 17
_FORMULA = r"^([\t\r]|[\s\p{Z}]*[=+\-@＝＋－＠])"
_HARMLESS = r"^[+-](([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?)?$"  # the classes "-1" and "+"


def row_details(data: Dataset) -> Iterator[tuple[str, Array | Categories]]:
    """What tells the rows apart, other than their features: names, classes, groups and metadata."""
    if data.row_names is not None and not any(data.row_names is shown for shown in data.attributes.values()):
        yield "name", data.row_names
    for classes, fallback in ((data.labels, "label"), (data.predictions, "predicted")):
        if classes is not None:
            yield classes.name or fallback, classes
    if data.groups is not None and data.groups.name not in data.attributes:
        yield data.groups.name or "group", data.groups
    label = data.labels.name if data.labels else None
    yield from ((name, data.attributes[name]) for name in data.attributes if name != label)


def arrow_table(columns: NamedCells) -> Any:
    """The columns as an Arrow table, in which a gap is a null."""
    import pyarrow as pa

    def cells(column: Any) -> Any:
        if isinstance(column, Categories):
            codes = pa.array(column.codes, mask=column.codes < 0)
            return pa.DictionaryArray.from_arrays(codes, pa.array(column.names, pa.large_string()))
        if (values := np.asarray(column)).dtype.kind in "OUT":
            return pa.array(values.astype(object, copy=False), pa.large_string(), from_pandas=True)
        return pa.array(values, from_pandas=True)

    names, arrays = zip(*((str(name), cells(column)) for name, column in columns), strict=True)
    return pa.Table.from_arrays(arrays, names)


def write_csv(
    columns: NamedCells, target: PathLike | IO[Any], *, overwrite: bool = False, source: str = ""
) -> None:
    """Write the columns as UTF-8 to a path, or to a text or binary stream.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. A gap is an empty cell.
    """
    if isinstance(target, str | os.PathLike):
        with (
            writing(target, overwrite=overwrite, source=source, suffixes=CSV_SUFFIXES) as temporary,
            temporary.open("wb") as stream,
        ):
            write_csv(columns, stream)
        return
    import pyarrow as pa
    from pyarrow import csv

    table = arrow_table(columns)
    header = _as_text(pa.array(table.column_names, pa.string())).to_pylist()

    def lines(rows: slice) -> Any:
        block = pa.table([_as_text(column[rows].combine_chunks()) for column in table.columns], header)
        csv.write_csv(block, sink := pa.BufferOutputStream(), csv.WriteOptions(include_header=not rows.start))
        return sink.getvalue()

    binary = isinstance(target, io.BufferedIOBase | io.RawIOBase)
    for piece in spelt_in_blocks(lines, max(1, len(table)), len(header)):  # no rows still have a header
        target.write(piece if binary else str(piece, "utf-8"))


def spelt_in_blocks(lines: Callable[[slice], Any], rows: int, columns: int) -> Iterator[Any]:
    """`lines` of each block of a table's rows, in order, on all cores, with few blocks in memory at once."""
    every = blocks(rows, _CELLS_PER_BLOCK // columns)
    for batch in blocks(len(every), 8 * cores()):
        yield from in_threads(lines, every[batch])


def _as_text(cells: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_dictionary(cells.type):
        return _as_text(cells.dictionary).take(cells.indices)
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells
    runs = pc.match_substring_regex(cells, _FORMULA)
    if not pc.any(runs).as_py():
        return cells
    runs = pc.and_not(runs, pc.match_substring_regex(cells, _HARMLESS))
    return pc.if_else(runs, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
