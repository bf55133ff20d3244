"""Reading a study's arrays, from nowhere but the file itself, and each against its checksum."""

from __future__ import annotations

import json
import mmap
import os
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import prod
from typing import Any, BinaryIO, NamedTuple

import h5py
import numpy as np
from h5py import h5d, h5l

from glyphfold.dataset import Array, Matrix
from glyphfold.errors import StudyError
from glyphfold.runtime.memory import available_memory
from glyphfold.runtime.threads import blocks
from glyphfold.store.array_writer import CSR_PARTS, Entry
from glyphfold.store.deferred import Deferred, Scattered

LARGE_FILE = 128 << 20
LARGE_ARRAY = 1 << 20
REMEDY = "Copy it again from its source, or make the study again."
SYMPTOMS = (OSError, RuntimeError, LookupError, ValueError, TypeError, AttributeError, ArithmeticError)
"""What HDF5, JSON and NumPy raise when the contents are not what they should be."""

_PIECE = 1 << 20  # small enough to be in the processor's cache for its checksum


class DamageError(ValueError):
    """The file is not as Glyphfold wrote it."""


class _Extent(NamedTuple):
    """Where a dataset's bytes lie in the file."""

    path: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int
    checksum: int

    @property
    def size(self) -> int:
        return prod(self.shape) * self.dtype.itemsize


class ArrayReader:
    """Fetches the arrays that entries point to. In a large file, large ones are `Deferred`.

    They are not mapped from the file, since a mapped file that is copied over kills the process.
    """

    def __init__(self, file: h5py.File, stream: BinaryIO, name: str, *, verify: bool) -> None:
        self._file, self._verify = file.id, verify
        self._bytes = _Bytes(stream, name)
        self._size = self._unclaimed = os.fstat(stream.fileno()).st_size
        self._read: dict[str, Any] = {}
        self._defers = os.name == "posix" and self._size > LARGE_FILE  # on Windows an open file blocks a save
        if file.id.links.visit(lambda _, link: link.type != h5l.TYPE_HARD or None, info=True):
            raise DamageError("it holds a link, which could lead to another file")

    def manifest(self, checksum: int) -> bytes:
        """The manifest's JSON."""
        return self._bytes.array(self._locate({"path": "/manifest", "crc32": checksum}, "S")).tobytes()

    def read(self, entry: Entry) -> Matrix | Scattered | Deferred:
        """The array of an entry, in any form."""
        key = repr(entry)  # an array that serves twice is one object again
        if key not in self._read:
            self._read[key] = self._build(entry)
        return self._read[key]

    def _build(self, entry: Entry) -> Matrix | Scattered | Deferred:
        match entry["form"]:
            case "dense":
                extent = self._locate(entry)
                return self._assembled(extent.shape, lambda numbers: numbers, extent)
            case "text":
                shape = tuple(entry["shape"])
                return self._assembled(shape, partial(_from_lines, shape), self._locate(entry))
            case "letters":
                extent = self._locate(entry)
                return self._assembled(extent.shape[:1], _from_letters, extent)
            case "csr":
                shape, parts = tuple(entry["shape"]), [self._locate(entry[part]) for part in CSR_PARTS]
                return self._assembled(shape, partial(_from_csr, shape), *parts)
            case "scattered":
                rows, values = (self._bytes.array(self._locate(entry[part])) for part in ("rows", "values"))
                if rows.shape != values.shape or not within(rows, 0, entry["length"]):
                    raise DamageError("a score names rows that do not exist")
                return Scattered(entry["length"], rows, values)
        raise DamageError("an array has an unknown form")

    def _assembled(self, shape: tuple[int, ...], assemble: Callable[..., Matrix], *parts: _Extent) -> Any:
        if not self._defers or sum(part.size for part in parts) <= LARGE_ARRAY:
            return assemble(*map(self._bytes.array, parts))
        for part in parts if self._verify else ():
            self._bytes.verify(part)
        return Deferred(shape, partial(self._bytes.later, assemble, parts))

    def _locate(self, entry: Entry, kinds: str = "biufc") -> _Extent:
        """The dataset's type must be of one of NumPy's `kinds`."""
        path = entry["path"]
        dataset = h5d.open(self._file, path.encode())
        if dataset.dtype.kind not in kinds:
            raise DamageError(f"{path} has the wrong type")
        offset = dataset.get_offset()  # None for external, virtual, chunked, unwritten and empty datasets
        extent = _Extent(path, dataset.shape, dataset.dtype, offset or 0, entry["crc32"])
        if offset is None and extent.size:
            raise DamageError(f"{path} is not stored plainly in the file itself")
        self._unclaimed -= extent.size
        if extent.offset + extent.size > self._size or self._unclaimed < 0:
            raise DamageError(f"{path} declares more data than the file holds")
        return extent


class _Bytes:
    """The version of the file that was opened, which stays readable when a save replaces it."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream, self._name = stream, name
        self._opened = self._written()
        if os.name == "posix":
            self._stream = os.fdopen(os.dup(stream.fileno()), "rb", buffering=0)
            weakref.finalize(self, self._stream.close)

    def array(self, extent: _Extent) -> Array:
        if extent.size > LARGE_FILE and extent.size > available_memory() / 4:
            with tempfile.TemporaryFile() as copy:  # nobody else can change it
                copy.writelines(piece.data for piece in self._pieces(extent))
                copy.flush()
                mapped = mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)
            return np.ndarray(extent.shape, extent.dtype, mapped)
        array = np.empty(extent.shape, extent.dtype)
        self.verify(extent, array.reshape(-1).view(np.uint8))
        return array

    def verify(self, extent: _Extent, into: Array | None = None) -> None:
        for _ in self._pieces(extent, into):
            pass

    def later(self, assemble: Callable[..., Matrix], parts: Sequence[_Extent], deferred: Deferred) -> Matrix:
        """Read an array after the study was opened."""
        try:
            array = assemble(*map(self.array, parts))
            if deferred.index_range and not within(array, *deferred.index_range):
                raise DamageError(f"{parts[0].path} does not fit its data")
        except OSError as error:
            raise StudyError(
                f"Cannot read {self._name}: {error.strerror}. Open it again, with room to spare in TMPDIR."
            ) from error
        except SYMPTOMS as error:
            if self._written() != self._opened:
                raise StudyError(
                    f"{self._name} was written over after it was opened. Open it again."
                ) from error
            raise StudyError(f"{self._name} is damaged: {error}. {REMEDY}") from error
        return array

    def _pieces(self, extent: _Extent, into: Array | None = None) -> Iterator[Array]:
        """The dataset's bytes, a piece at a time. A wrong checksum is raised after the last."""
        checksum = 0
        for block in blocks(extent.size, _PIECE):
            piece = np.empty(block.stop - block.start, np.uint8) if into is None else into[block]
            if os.name == "posix":  # threads and forked processes would move each other's position
                count = os.preadv(self._stream.fileno(), [piece.data], extent.offset + block.start)
            else:
                self._stream.seek(extent.offset + block.start)
                count = self._stream.readinto(piece)  # type: ignore[attr-defined]
            checksum = zlib.crc32(piece[:count].data, checksum)
            yield piece
        if checksum != extent.checksum:
            raise DamageError(f"{extent.path} does not match its checksum")

    def _written(self) -> tuple[int, int]:
        status = os.fstat(self._stream.fileno())
        return status.st_size, status.st_mtime_ns


def within(indices: Array, least: int, stop: int) -> bool:
    """Whether an array holds only integers from `least` to just before `stop`."""
    return not indices.size or (indices.dtype.kind in "iu" and least <= indices.min() <= indices.max() < stop)


def _from_letters(letters: Array) -> Array:
    return letters.view(f"<U{letters.shape[1]}").reshape(len(letters))


def _from_lines(shape: tuple[int, ...], text: Array) -> Array:
    if (count := prod(shape)) > len(text):
        raise DamageError("a column declares more strings than it holds")
    strings, done = np.empty(count, object), 0
    for line in text.tobytes().splitlines():
        batch = json.loads(line)
        strings[done : done + len(batch)] = batch
        done += len(batch)
    if done != count:
        raise DamageError("a column has the wrong number of strings")
    return strings.reshape(shape)


def _from_csr(shape: tuple[int, ...], *parts: Array) -> Matrix:
    from scipy.sparse import csr_array

    matrix = csr_array(parts, shape)
    matrix.check_format()
    return matrix
