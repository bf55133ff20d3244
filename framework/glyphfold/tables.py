"""Writing tables as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from glyphfold.files import PathLike, replacing
from glyphfold.parallel import blocks, cores, in_threads

if TYPE_CHECKING:
    import pandas as pd

_CELLS_PER_BLOCK = 1 << 19
_FORMULA = r"^([\t\r]|[\s\p{Z}]*[=+\-@＝＋－＠])"
_HARMLESS = r"^[+-](([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?)?$"  # the classes "-1" and "+"


def write_csv(frame: pd.DataFrame, target: PathLike | IO[Any]) -> None:
    """Write the columns of `frame`, without its index, as UTF-8 to a path or a text or binary stream.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. A gap is an empty cell.
    """
    if isinstance(target, str | os.PathLike):
        with replacing(target) as temporary, temporary.open("wb") as stream:
            write_csv(frame, stream)
        return
    binary = isinstance(target, io.BufferedIOBase | io.RawIOBase)
    for piece in _pieces(frame):
        target.write(piece if binary else str(piece, "utf-8"))


def _pieces(frame: pd.DataFrame) -> Iterator[Any]:
    import pyarrow as pa

    header = _as_text(pa.array([str(name) for name in frame.columns], pa.string())).to_pylist()
    yield _lines(header, frame.iloc[:0], with_header=True)
    rows = blocks(len(frame), _CELLS_PER_BLOCK // max(1, len(header)))
    for batch in blocks(len(rows), 2 * cores()):
        yield from in_threads(partial(_lines, header), [frame.iloc[block] for block in rows[batch]])


def _lines(header: list[str], frame: pd.DataFrame, with_header: bool = False) -> Any:
    import pyarrow as pa
    from pyarrow import csv

    columns = [
        _as_text(pa.array(column.astype("string[pyarrow]") if column.dtype == object else column))
        for _, column in frame.items()
    ]
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(columns, header), sink, csv.WriteOptions(include_header=with_header))
    return sink.getvalue()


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
