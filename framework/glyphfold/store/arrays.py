"""Arrays in a study file. Each is an HDF5 dataset, and a small JSON object in the manifest that points to it.

h5py's low-level calls are used because a study holds hundreds of small arrays, and they cost a third as much.
"""

from __future__ import annotations

import json
import mmap
import os
import zlib
from dataclasses import dataclass
from functools import cache, lru_cache
from math import prod
from threading import Event
from typing import Any, BinaryIO

import h5py
import numpy as np
from h5py import h5d, h5l, h5p, h5s, h5t

from glyphfold.dataset import Array, Matrix, is_sparse
from glyphfold.runtime.threads import blocks

Entry = dict[str, Any]

LARGE_FILE = 128 << 20
LARGE_ARRAY = 1 << 20
_SLICE = 8 << 20
_STRINGS_PER_LINE = 1 << 16
_MANY_STRINGS, _SHORT_STRING = 100_000, 40
_CSR_PARTS = ("data", "indices", "indptr")
_CAN_MAP = os.name == "posix"  # on Windows a mapped file cannot be replaced


class DamageError(ValueError):
    """The file is not as Glyphfold wrote it."""


@dataclass(frozen=True, eq=False)
class Scattered:
    """A value for each of `length` rows, kept as the few that are not NaN."""

    length: int
    rows: Array
    values: Array

    @lru_cache(maxsize=2)  # noqa: B019
    def spread(self) -> Array:
        whole = np.full(self.length, np.nan, self.values.dtype)
        whole[self.rows] = self.values
        return whole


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
            parts = {name: self._numbers(getattr(array, name), f"{path}/{name}") for name in _CSR_PARTS}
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


class ArrayReader:
    """Fetches the arrays that entries point to, from nowhere but the file itself.

    In a large file, large arrays are mapped rather than read, and their checksums wait for `verify`.
    """

    def __init__(self, file: h5py.File, stream: BinaryIO, *, verify: bool) -> None:
        self._file, self._stream, self._verify = file.id, stream, verify
        self._size = self._unclaimed = os.fstat(stream.fileno()).st_size
        self._read: dict[str, Matrix | Scattered] = {}
        self._map = None
        if _CAN_MAP and self._size > LARGE_FILE:
            self._map = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        if file.id.links.visit(lambda _, link: link.type != h5l.TYPE_HARD or None, info=True):
            raise DamageError("it holds a link, which could lead to another file")

    def read(self, entry: Entry) -> Matrix | Scattered:
        """The array of an entry, in any form."""
        key = repr(entry)  # an array that serves twice is one object again
        if key not in self._read:
            self._read[key] = self._build(entry)
        return self._read[key]

    def _build(self, entry: Entry) -> Matrix | Scattered:
        match entry["form"]:
            case "dense":
                return self._numbers(entry)
            case "text":
                return self._strings(entry)
            case "letters":
                letters = self._numbers(entry)
                return letters.view(f"<U{letters.shape[1]}").reshape(len(letters))
            case "scattered":
                rows, values = self._numbers(entry["rows"]), self._numbers(entry["values"])
                if rows.shape != values.shape or not within(rows, 0, entry["length"]):
                    raise DamageError("a score names rows that do not exist")
                return Scattered(entry["length"], rows, values)
            case "csr":
                from scipy.sparse import csr_array

                matrix = csr_array(tuple(self._numbers(entry[p]) for p in _CSR_PARTS), tuple(entry["shape"]))
                matrix.check_format()
                return matrix
        raise DamageError("an array has an unknown form")

    def _strings(self, entry: Entry) -> Array:
        text, count = self._numbers(entry), prod(entry["shape"])
        if count > len(text):
            raise DamageError(f"{entry['path']} declares more strings than it holds")
        strings, done = np.empty(count, object), 0
        for line in text.tobytes().splitlines():
            batch = json.loads(line)
            strings[done : done + len(batch)] = batch
            done += len(batch)
        if done != count:
            raise DamageError(f"{entry['path']} has the wrong number of strings")
        return strings.reshape(entry["shape"])

    def _numbers(self, entry: Entry) -> Array:
        return self.fetch(entry["path"], entry["crc32"], "biufc")

    def fetch(self, path: str, checksum: int, kinds: str) -> Array:
        """The dataset at `path`, whose type must be of one of NumPy's `kinds`."""
        dataset = h5d.open(self._file, path.encode())
        shape, dtype = dataset.shape, dataset.dtype
        size = prod(shape) * dtype.itemsize
        if dtype.kind not in kinds:
            raise DamageError(f"{path} has the wrong type")
        if not size:
            return np.empty(shape, dtype)
        offset = dataset.get_offset()  # None for external, virtual, chunked and unwritten datasets
        if offset is None:
            raise DamageError(f"{path} is not stored plainly in the file itself")
        self._unclaimed -= size
        if offset + size > self._size or self._unclaimed < 0:
            raise DamageError(f"{path} declares more data than the file holds")
        if self._map is not None and size > LARGE_ARRAY:
            array: Array = np.ndarray(shape, dtype, self._map, offset)
            found = self._checksum(offset, size) if self._verify else checksum
        else:
            array = np.empty(shape, dtype)
            self._stream.seek(offset)
            self._stream.readinto(array)  # type: ignore[attr-defined]
            found = zlib.crc32(array.data)
        if found != checksum:
            raise DamageError(f"{path} does not match its checksum")
        return array

    def _checksum(self, offset: int, size: int) -> int:
        self._stream.seek(offset)
        checksum = 0
        for block in blocks(size, LARGE_ARRAY):
            checksum = zlib.crc32(self._stream.read(block.stop - block.start), checksum)
        return checksum


def within(indices: Array, least: int, stop: int) -> bool:
    """Whether an array holds only integers from `least` to just before `stop`."""
    return not indices.size or (indices.dtype.kind in "iu" and least <= indices.min() <= indices.max() < stop)


def _letters(strings: Array) -> Array | None:
    """Many short strings as code points, which can be mapped. As Python objects they would open slowly."""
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
