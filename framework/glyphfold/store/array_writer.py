"""Writing a study's arrays. Each is an HDF5 dataset, and an entry in the manifest that points to it.

h5py's low-level calls are used because a study holds hundreds of small arrays, and they cost a third as much.
"""

from __future__ import annotations

import json
import zlib
from functools import cache
from threading import Event
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t

from glyphfold.dataset import Array, Matrix, is_sparse
from glyphfold.runtime.threads import blocks
from glyphfold.store.deferred import Scattered

Entry = dict[str, Any]

_SLICE = 8 << 20
_STRINGS_PER_LINE = 1 << 16
_MANY_STRINGS, _SHORT_STRING = 100_000, 40
CSR_PARTS = ("data", "indices", "indptr")


def compacted(per_row: Array | Scattered) -> Array | Scattered:
    """The values for each row in their smaller form."""
    if isinstance(per_row, Scattered) or per_row.dtype.kind != "f" or per_row.ndim != 1:
        return per_row
    missing = np.isnan(per_row)
    if np.count_nonzero(missing) <= 0.75 * len(per_row):
        return per_row
    rows = np.flatnonzero(~missing)
    return Scattered(len(per_row), rows, per_row[rows])


class ArrayWriter:
    """Puts arrays in an open file and returns their entries. It gives up soon after `stop` is set."""

    def __init__(self, file: h5py.File, stop: Event) -> None:
        self._file, self._stop = file.id, stop
        self._links = h5p.create(h5p.LINK_CREATE)
        self._links.set_create_intermediate_group(True)
        self._layout = h5p.create(h5p.DATASET_CREATE)
        self._layout.set_obj_track_times(False)
        self._written: dict[int, tuple[Matrix, Entry]] = {}

    def write(self, array: Matrix | Scattered, path: str) -> Entry:
        """Write an array of any form at `path`, unless that very array is in the file already."""
        if id(array) not in self._written:
            self._written[id(array)] = (array, self._write(array, path))  # kept, so its id is not reused
        return self._written[id(array)][1]

    def _write(self, array: Matrix | Scattered, path: str) -> Entry:
        if isinstance(array, Scattered):
            parts = {
                name: self._numbers(getattr(array, name), f"{path}/{name}") for name in ("rows", "values")
            }
            return {"form": "scattered", "length": array.length, **parts}
        if is_sparse(array) and hasattr(array, "indptr"):
            parts = {name: self._numbers(getattr(array, name), f"{path}/{name}") for name in CSR_PARTS}
            return {"form": "csr", "shape": list(array.shape), **parts}
        array = np.asarray(array)
        if array.dtype.kind not in "OUT":
            return self._numbers(array, path)
        if (letters := _letters(array)) is not None:
            return self._numbers(letters, path) | {"form": "letters"}
        text, flat = bytearray(), array.reshape(-1)
        for block in blocks(array.size, _STRINGS_PER_LINE):
            text += json.dumps(flat[block].tolist(), separators=(",", ":"), default=str).encode() + b"\n"
        entry = {"form": "text", "shape": list(array.shape)}
        return self._numbers(np.frombuffer(text, np.uint8), path) | entry

    def _numbers(self, array: Array, path: str) -> Entry:
        space, kind = h5s.create_simple(array.shape), _hdf5_type(array.dtype)
        dataset = h5d.create(self._file, path.encode(), kind, space, self._layout, self._links)
        checksum = 0
        for rows in [None] if array.nbytes <= _SLICE else blocks(len(array), _SLICE // array[:1].nbytes):
            if self._stop.is_set():
                raise InterruptedError
            piece = np.asarray(array if rows is None else array[rows], order="C")
            if rows is None:
                dataset.write(h5s.ALL, h5s.ALL, piece, kind)
            else:
                h5py.Dataset(dataset)[rows] = piece
            checksum = zlib.crc32(piece.data, checksum)
        return {"form": "dense", "path": path, "crc32": checksum}


def _letters(strings: Array) -> Array | None:
    """Many short strings as code points, since as Python objects they would be slow to read."""
    if strings.ndim != 1 or len(strings) < _MANY_STRINGS:
        return None
    plain = strings.dtype.kind == "U"
    lengths = np.strings.str_len(strings) if plain else np.fromiter(map(len, map(str, strings)), np.int32)
    if (width := max(1, lengths.max())) > _SHORT_STRING:
        return None
    padded = np.ascontiguousarray(strings, f"<U{width}")
    whole = plain or np.array_equal(np.strings.str_len(padded), lengths)  # padding swallows a final NUL
    return padded.view("<u4").reshape(-1, width) if whole else None


@cache
def _hdf5_type(dtype: np.dtype[Any]) -> Any:
    return h5t.py_create(dtype, logical=True)
