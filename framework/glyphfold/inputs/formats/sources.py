"""Telling what a source is, and handing it to its reader."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from glyphfold.errors import InputError, listed
from glyphfold.inputs.blocks import BlockSource, blamed_on_file
from glyphfold.inputs.formats.delimited import read_delimited
from glyphfold.inputs.formats.numpy_files import open_mapped, open_npy, read_npz
from glyphfold.inputs.formats.objects import library, open_dask, read_object
from glyphfold.inputs.formats.parquet import open_parquet
from glyphfold.inputs.formats.workbook import read_workbook
from glyphfold.inputs.limits import check_unpacked
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import natural
from glyphfold.runtime.files import as_path
from glyphfold.runtime.memory import require_memory

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


def is_path(source: object) -> bool:
    """Whether a source names a file."""
    return isinstance(source, str | os.PathLike)


def exists(path: Path) -> bool:
    """Whether there is such a file. `Path.exists` fails on what is too long for a name."""
    return os.path.exists(path)  # noqa: PTH110


def open_source(source: Any, options: Options) -> Table | BlockSource:
    """A source's table, or the means to read it in blocks."""
    if isinstance(source, Table):
        return source
    if is_path(source) or hasattr(source, "read"):
        return _open_file(source, options)
    if "dask" in library(source):
        return open_dask(source)
    return open_mapped(source) or read_object(source, options.key)


def read_table(source: Any, options: Options) -> Table:
    """A source's table, whole."""
    return whole(open_source(source, options))


def whole(opened: Table | BlockSource) -> Table:
    """All the rows, in memory."""
    if isinstance(opened, BlockSource):
        require_memory(2 * opened.size, f"Reading all of {opened.source}", "Use fewer rows or columns.")
        with blamed_on_file(opened.source):
            opened = opened.whole()
    if not len(opened):
        raise InputError(f"{opened.source} has no rows.")
    return opened


def _open_file(source: Any, options: Options) -> Table | BlockSource:
    path = as_path(source) if is_path(source) and source != "-" else None
    name = path.name if path else "standard input" if is_path(source) else "a stream"
    if path and not exists(path):
        raise InputError(f"There is no file {str(source)[:200]!r}. Check its name and folder.")
    with blamed_on_file(name):
        if path and path.is_file():
            with path.open("rb") as file:
                return _open_stream(name, file, path.absolute(), options)
        if path and path.is_dir():
            files = [file for file in path.resolve().rglob("*.parquet") if file.is_file()]
            return open_parquet(name, sorted(files, key=natural))
        piped = path.read_bytes() if path else (sys.stdin.buffer if is_path(source) else source).read()
        return _open_stream(
            name, io.BytesIO(piped.encode() if isinstance(piped, str) else piped), None, options
        )


def _open_stream(name: str, stream: IO[bytes], path: Path | None, options: Options) -> Table | BlockSource:
    """The format is told by the first bytes, since names and extensions lie."""
    start = stream.read(520)
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    if start.startswith(b"PK\x03\x04"):
        return _open_archive(name, stream, size, options)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(name, stream, options)
    if start.startswith(b"PAR1"):
        return open_parquet(name, [path or stream.read()])
    if start.startswith(b"ARROW1"):
        return read_object(pa.ipc.open_file(stream).read_all(), source=name)
    if start.startswith(b"\x93NUMPY"):
        return open_npy(name, stream, path, size)
    if b"\x89HDF\r\n\x1a\n" in (start[:8], start[512:]):
        from glyphfold.inputs.formats.hdf5 import open_hdf5

        return open_hdf5(name, path or stream, options.key)
    unpack = next((opener for magic, opener in _UNPACKERS.items() if re.match(magic, start)), None)
    return read_delimited(name, unpack(stream) if unpack else stream, size, options)


def _open_archive(name: str, stream: IO[bytes], packed: int, options: Options) -> Table | BlockSource:
    archive = zipfile.ZipFile(stream)
    members = [m.filename for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
    size = sum(member.file_size for member in archive.infolist())
    check_unpacked(name, size, packed)
    require_memory(2 * size, f"Unpacking {name}", "Save the data as Parquet, HDF5 or .npy.")
    stream.seek(0)
    if "[Content_Types].xml" in members or "mimetype" in members:
        return read_workbook(name, stream, options, merges="mimetype" not in members)
    if all(member.endswith(".npy") for member in members):
        return read_npz(name, stream, archive, options.key)
    if len(members) > 1 and options.key not in members:
        raise InputError(f"{name} holds several files: {listed(members)}. Choose one with {option('key')}.")
    return read_delimited(name, archive.open(options.key or members[0]), packed, options)
