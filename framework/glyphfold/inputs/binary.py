"""NumPy's files, Parquet and Dask collections: formats whose rows can be read a block at a time."""

from __future__ import annotations

import mmap
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array
from glyphfold.errors import GlyphfoldError, InputError, unknown_name
from glyphfold.inputs.frames import of_array, of_arrow, read_object
from glyphfold.inputs.options import listed, option
from glyphfold.inputs.table import Cells, Stored, Table, block_rows, joined, to_cells
from glyphfold.parallel import blocks

Read = TypeVar("Read")

_cursor = threading.local()


def damaged(source: str, error: Exception) -> InputError:
    """The error for a file that its format's library cannot read."""
    if isinstance(error, MemoryError):
        return InputError(
            f"Memory ran out while reading {source}. Use fewer rows, or try {option('sample')}."
        )
    reason = getattr(error, "strerror", None) or str(error).rstrip(".")
    return InputError(f"{source} cannot be read: {reason}. Check that the file is whole, or save it again.")


def read_block(source: str, block: Callable[[], Read]) -> Read:
    """Read rows from a file that was opened earlier."""
    try:
        return block()
    except GlyphfoldError:
        raise
    except (OSError, ValueError, KeyError, MemoryError, pa.ArrowException) as error:
        raise damaged(source, error) from error


def stored_array(source: str, shape: Sequence[int], dtype: Any, read: Callable[[slice], Table]) -> Stored:
    """An array on disk, of which `read` gives some rows."""
    row_bytes = (
        prod(shape[1:]) * np.result_type(dtype if dtype.kind in "biuf" else float, np.float32).itemsize
    )
    if shape[0] > 1 << 32 or row_bytes > 1 << 30:
        raise InputError(f"{source} declares an array of shape {tuple(shape)}, which is past any limit.")
    parts = [partial(read, rows) for rows in blocks(shape[0], block_rows(row_bytes))]
    return Stored(source, shape[0], shape[0] * row_bytes, partial(read, slice(0, shape[0])), parts)


def choose_array(
    source: str, shapes: Mapping[str, tuple[int, ...]], key: str | None
) -> tuple[str, list[str]]:
    """Among a file's arrays, the data, and those with one value for each of its rows."""
    if key is not None and key not in shapes:
        raise unknown_name(f"array in {source} called", key, shapes)
    tables = [name for name, shape in shapes.items() if len(shape) > 1 and prod(shape[1:]) > 1] or list(
        shapes
    )
    usual = [name for name in tables if name in ("X", "x", "data")]
    if key is None and len(usual or tables) != 1:
        raise InputError(
            f"{source} holds these arrays: {listed(tables) or 'none'}. Choose one with {option('key')}."
        )
    key = key or (usual or tables)[0]
    rows = shapes[key][:1]
    return key, [name for name, shape in shapes.items() if name != key and shape in (rows, (*rows, 1))]


def with_cells(table: Table, beside: Mapping[str, Array]) -> Table:
    """A matrix with columns that describe its rows."""
    if table.matrix is None:
        return table
    return replace(table, cells={name: to_cells(values.ravel()) for name, values in beside.items()})


def read_npz(source: str, stream: IO[bytes], key: str | None) -> Table:
    """An archive of arrays, or SciPy's file for a sparse matrix."""
    with np.load(stream) as archive:
        if {"format", "shape", "data"} <= set(archive):
            from scipy.sparse import load_npz

            stream.seek(0)
            matrix = load_npz(stream).tocsr()
            matrix.check_format()
            return read_object(matrix, source=source)
        headers = {name: _npy_header(archive.zip.open(f"{name}.npy")) for name in archive}
        plain = {name: shape for name, (shape, _, dtype) in headers.items() if shape and not dtype.hasobject}
        key, beside = choose_array(source, plain, key)
        return with_cells(of_array(archive[key], source), {name: archive[name] for name in beside})


def open_npy(source: str, file: Path | IO[bytes]) -> Table | Stored:
    """A .npy file, read with plain reads: a mapping of it would count against a memory cap."""
    if not isinstance(file, Path):
        return of_array(np.load(file), source)
    with file.open("rb") as stream:
        shape, by_column, dtype = _npy_header(stream)
        offset = stream.tell()
    if dtype.hasobject or not shape:
        raise InputError(f"{source} holds Python objects, which could run code. Save an array of numbers.")
    if file.stat().st_size < offset + prod(shape) * dtype.itemsize:
        raise InputError(f"{source} is cut short. Copy or save it again.")
    return stored_array(
        source, shape, dtype, partial(_read_raw, source, file, offset, shape, dtype, by_column)
    )


def open_mapped(array: Any) -> Stored | None:
    """A read-only memory-mapped array, as its file."""
    if not (isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap) and array.filename):
        return None
    file = Path(array.filename)
    if array.mode == "c" or not file.is_file():
        return None
    read = partial(_read_raw, file.name, file, array.offset, array.shape, array.dtype, np.isfortran(array))
    return replace(stored_array(file.name, array.shape, array.dtype, read), whole=lambda: read_object(array))


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, Any]:
    formats = np.lib.format
    first = formats.read_magic(stream) == (1, 0)
    return formats.read_array_header_1_0(stream) if first else formats.read_array_header_2_0(stream)


def _read_raw(
    source: str, file: Path, offset: int, shape: tuple[int, ...], dtype: Any, by_column: bool, rows: slice
) -> Table:
    count, width = rows.stop - rows.start, prod(shape[1:])

    def run(start: int, length: int) -> Array:
        return np.fromfile(file, dtype, length, offset=offset + start * dtype.itemsize)

    if by_column:
        values = np.stack([run(column * shape[0] + rows.start, count) for column in range(width)], axis=1)
        return of_array(values.reshape(count, *shape[1:], order="F"), source)
    return of_array(run(rows.start * width, count * width).reshape(count, *shape[1:]), source)


def open_parquet(source: str, files: Sequence[Path | bytes]) -> Stored:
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
    return Stored(source, rows, size, whole, parts, {name: partial(column, name) for name in names})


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


def open_dask(data: Any) -> Stored:
    """A Dask array or frame."""
    if hasattr(data, "npartitions") and not hasattr(data, "chunks"):
        source, rows = "a Dask frame", len(data)
        size = 8 * rows * len(getattr(data, "columns", [0]))
        parts = [partial(_computed, source, part) for part in data.partitions]
        return Stored(source, rows, size, partial(_computed, source, data), parts)
    data = data.compute_chunk_sizes() if np.isnan(data.shape).any() else data
    return stored_array("a Dask array", data.shape, data.dtype, partial(_computed_rows, data))


def _computed(source: str, data: Any) -> Table:
    return read_object(data.compute(scheduler="synchronous"), source=source)


def _computed_rows(data: Any, rows: slice) -> Table:
    return _computed("a Dask array", data[rows])
