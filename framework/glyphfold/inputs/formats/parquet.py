"""Parquet files, and folders of them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from glyphfold.errors import InputError
from glyphfold.inputs.blocks import BlockSource, block_rows
from glyphfold.inputs.cells import Cells, joined
from glyphfold.inputs.formats.objects import of_arrow
from glyphfold.inputs.table import Table

_cursor = threading.local()


def open_parquet(source: str, files: Sequence[Path | bytes]) -> BlockSource:
    """One Parquet file, or a folder of them with the same columns."""
    if not files:
        raise InputError(f"{source} is a folder with no Parquet files. Name the file that holds the data.")
    if any("=" in file.parent.name for file in files if isinstance(file, Path) and len(files) > 1):
        raise InputError(f"{source} keeps a column in its folders' names. Load it with Dask or pandas first.")
    parts: list[Callable[[], Table]] = []
    rows = size = 0
    for file in files:
        about = _parquet(file).metadata
        for group in range(about.num_row_groups):
            count = about.row_group(group).num_rows
            values = sum(about.row_group(group).column(at).num_values for at in range(about.num_columns))
            step = block_rows(8 * values // max(1, count))
            parts += [
                partial(_read_parquet, source, file, group, step, at) for at in range(-(-count // step))
            ]
            rows, size = rows + count, size + 8 * values

    def whole() -> Table:
        tables = [_parquet(file).read() for file in files]
        return of_arrow(pa.concat_tables(tables, promote_options="permissive"), source)

    def column(name: str) -> Cells:
        return joined([_parquet(file).read([name])[0] for file in files])

    names = _parquet(files[0]).schema_arrow.names
    return BlockSource(source, rows, size, whole, parts, {name: partial(column, name) for name in names})


def _parquet(file: Path | bytes) -> Any:
    import pyarrow.parquet as pq

    return pq.ParquetFile(
        file if isinstance(file, Path) else pa.BufferReader(file), buffer_size=1 << 16, pre_buffer=False
    )


def _read_parquet(source: str, file: Path | bytes, group: int, step: int, block: int) -> Table:
    """A row group can only be decoded from its start, so each thread carries on from where it stopped."""
    place = (file, isinstance(file, Path) and file.stat().st_mtime_ns, group, step)
    held: tuple[Any, int, Iterator[tuple[int, Any]]] | None = vars(_cursor).pop("held", None)
    if held is not None and held[0] == place and held[1] < block:
        batches = held[2]
    else:
        del held
        batches = enumerate(_parquet(file).iter_batches(step, [group], use_threads=False))
    batch = next(batch for at, batch in batches if at == block)
    if len(batch) == step:
        _cursor.held = (place, block, batches)
    return of_arrow(pa.Table.from_batches([batch]), source)
