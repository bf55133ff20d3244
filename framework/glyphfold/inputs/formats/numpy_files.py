"""NumPy's files, and choosing among the arrays of a file that has several."""

from __future__ import annotations

import mmap
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError, listed, unknown_name
from glyphfold.inputs.blocks import BlockSource, array_in_blocks
from glyphfold.inputs.cells import to_cells
from glyphfold.inputs.formats.file import File
from glyphfold.inputs.formats.objects import of_array
from glyphfold.inputs.messages import option
from glyphfold.inputs.table import Table, of_matrix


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
    if table.matrix is None or not beside:
        return replace(table, key_used=True)
    cells = {name: to_cells(values.ravel()) for name, values in beside.items()}
    return of_matrix(table.source, table.matrix, cells=cells)


def read_npz(file: File, archive: ZipFile) -> Table:
    """An archive of arrays, or SciPy's file for a sparse matrix."""
    source, key = file.name, file.options.key
    members = {name.removesuffix(".npy"): name for name in archive.namelist() if name.endswith(".npy")}
    if {"format", "shape", "data"} <= members.keys():
        from scipy.sparse import csr_array, load_npz

        matrix = csr_array(load_npz(file.rewound()))
        matrix.check_format()
        return of_matrix(source, matrix)
    headers = {name: _npy_header(archive.open(member)) for name, member in members.items()}
    plain = {name: shape for name, (shape, _, dtype) in headers.items() if shape and not dtype.hasobject}
    key, beside = choose_array(source, plain, key)
    arrays = {name: np.lib.format.read_array(archive.open(members[name])) for name in (key, *beside)}
    return with_cells(of_array(arrays.pop(key), source), arrays)


def open_npy(file: File) -> Table | BlockSource:
    """A .npy file, read with plain reads: a mapping would count against a memory cap."""
    source, stream, path = file.name, file.rewound(), file.in_place
    if path is None:
        return of_array(np.load(stream), source)
    shape, by_column, dtype = _npy_header(stream)
    offset = stream.tell()
    if dtype.hasobject or not shape:
        raise InputError(f"{source} holds Python objects, which could run code. Save an array of numbers.")
    if file.size < offset + prod(shape) * dtype.itemsize:
        raise InputError(f"{source} is cut short. Copy or save it again.")
    return array_in_blocks(
        source, shape, dtype, partial(_read_raw, source, path, offset, shape, dtype, by_column), [path]
    )


def open_mapped(array: Any) -> BlockSource | None:
    """A memory-mapped array, as its file."""
    if not (isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap) and array.filename):
        return None
    file = Path(array.filename)
    if array.mode == "c" or not file.is_file():
        return None
    array.flush()  # so that a later change through it shows in the file's time
    read = partial(_read_raw, file.name, file, array.offset, array.shape, array.dtype, np.isfortran(array))
    return array_in_blocks(file.name, array.shape, array.dtype, read, [file])


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, Any]:
    formats = np.lib.format
    version = formats.read_magic(stream)[0]
    read = formats.read_array_header_1_0 if version == 1 else formats.read_array_header_2_0
    shape, by_column, dtype = read(stream)
    if version == 3 and dtype.names:  # it differs from 2 only in being UTF-8, and has no public reader
        dtype.names = tuple(name.encode("latin-1").decode() for name in dtype.names)
    return shape, by_column, dtype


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
