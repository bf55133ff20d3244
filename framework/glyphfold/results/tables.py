"""Named columns as Parquet, and as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset
from glyphfold.runtime.files import PathLike, check_suffix, writing
from glyphfold.runtime.threads import blocks, cores, in_threads

NamedCells: TypeAlias = Iterable[tuple[Any, Any]]
"""Each column's name, and its cells: categories, or an array or series of numbers or of strings."""

CSV_SUFFIXES, PARQUET_SUFFIXES = (".csv", ".tsv", ".txt"), (".parquet", ".parq", ".pq")
TABLE_SUFFIXES = CSV_SUFFIXES + PARQUET_SUFFIXES

_ROW_GROUP = 1 << 19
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


def encodable(text: str) -> str:
    """The text, with any lone surrogate written out: a file name's undecodable byte has no UTF-8 form."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def arrow_strings(texts: Any) -> Any:
    """Strings as an Arrow array, in which None and NaN are nulls."""
    import pyarrow as pa

    try:
        return pa.array(texts, pa.large_string(), from_pandas=True)
    except UnicodeEncodeError:
        return pa.array([encodable(t) if isinstance(t, str) else None for t in texts], pa.large_string())


def arrow_table(columns: NamedCells) -> Any:
    """The columns as an Arrow table, in which a gap is a null."""
    import pyarrow as pa

    def cells(column: Any) -> Any:
        if isinstance(column, Categories):
            codes = pa.array(column.codes, mask=column.codes < 0)
            return pa.DictionaryArray.from_arrays(codes, arrow_strings(column.names))
        if not isinstance(column.dtype, np.dtype):  # one of pandas's own types
            return pa.array(column) if column.dtype.kind in "biuf" else arrow_strings(column.to_numpy(object))
        if (values := np.asarray(column)).dtype.kind not in "OUT":
            return pa.array(values, from_pandas=True)
        try:
            return arrow_strings(values.astype(object, copy=False))
        except pa.ArrowTypeError:  # numbers or truth values, with None for a gap
            return pa.array(values, from_pandas=True)

    names, arrays = zip(*((encodable(str(name)), cells(column)) for name, column in columns), strict=True)
    return pa.Table.from_arrays(arrays, names)


def write_table(columns: NamedCells, path: PathLike, *, overwrite: bool = False, source: str = "") -> None:
    """Write the columns in the format that the suffix names: one of `TABLE_SUFFIXES`."""
    check_suffix(path, TABLE_SUFFIXES)
    write = write_parquet if Path(path).suffix.lower() in PARQUET_SUFFIXES else write_csv
    write(columns, path, overwrite=overwrite, source=source)


def write_parquet(columns: NamedCells, path: PathLike, *, overwrite: bool = False, source: str = "") -> None:
    """Write the columns to a Parquet file, under the rule of `files.writing`."""
    import pyarrow as pa
    from pyarrow import parquet

    table = arrow_table(columns)
    # Row numbers and measurements neither repeat nor compress, and trying takes most of the time.
    repeating = [f.name for f in table.schema if not pa.types.is_floating(f.type) and f.name != "row"]
    compression = {name: "snappy" if name in repeating else "none" for name in table.column_names}
    output = writing(path, overwrite=overwrite, source=source, suffixes=PARQUET_SUFFIXES)
    with output as temporary, temporary.open("wb") as stream:
        parquet.write_table(table, stream, _ROW_GROUP, use_dictionary=repeating, compression=compression)


def write_csv(
    columns: NamedCells, target: PathLike | IO[Any], *, overwrite: bool = False, source: str = ""
) -> None:
    """Write the columns as UTF-8 to a stream, or to a path under the rule of `files.writing`.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. A gap is an empty cell.
    A path that ends in .tsv gets tabs.
    """
    if isinstance(target, str | os.PathLike):
        output = writing(target, overwrite=overwrite, source=source, suffixes=CSV_SUFFIXES)
        with output as temporary, temporary.open("wb") as stream:
            stream.writelines(_csv_blocks(columns, "\t" if Path(target).suffix.lower() == ".tsv" else ","))
        return
    target.flush()
    # Past a text stream's own encoding, which may lack the letters, and on Windows would double a "\r".
    sink = getattr(target, "buffer", target)
    for piece in _csv_blocks(columns, ","):
        sink.write(str(piece, "utf-8") if isinstance(sink, io.TextIOBase) else piece)


def _csv_blocks(columns: NamedCells, separator: str) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow import csv

    table = arrow_table(columns)
    header = _as_text(pa.array(table.column_names, pa.string())).to_pylist()

    def lines(rows: slice) -> Any:
        block = pa.table([_as_text(column[rows].combine_chunks()) for column in table.columns], header)
        options = csv.WriteOptions(include_header=not rows.start, delimiter=separator)
        csv.write_csv(block, sink := pa.BufferOutputStream(), options)
        return sink.getvalue()

    return formatted_in_blocks(lines, max(1, len(table)), len(header))  # no rows still have a header


def formatted_in_blocks(lines: Callable[[slice], Any], rows: int, columns: int) -> Iterator[Any]:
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
