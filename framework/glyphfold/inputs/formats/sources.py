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
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from glyphfold.errors import InputError, listed
from glyphfold.inputs.blocks import BlockSource, blamed_on_file
from glyphfold.inputs.formats import annotated_text, arrow_files, distance_text, number_text
from glyphfold.inputs.formats.anndata_tables import InMemory, anndata_table
from glyphfold.inputs.formats.dask_collections import open_dask
from glyphfold.inputs.formats.delimited import read_delimited
from glyphfold.inputs.formats.file import START_BYTES, File, read_within_limits
from glyphfold.inputs.formats.numpy_files import open_mapped, open_npy, read_npz
from glyphfold.inputs.formats.objects import library, read_object
from glyphfold.inputs.formats.parquet import open_parquet_file, open_parquet_folder
from glyphfold.inputs.formats.tenx import matrix_in, named_by_neighbours
from glyphfold.inputs.formats.workbook import read_workbook
from glyphfold.inputs.limits import check_unpacked
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import encodable
from glyphfold.runtime.files import as_path
from glyphfold.runtime.memory import require_memory

Reader = Callable[[File], Table | BlockSource | None]


class Format(NamedTuple):
    """A kind of file. It is told by how the contents start, since names and extensions lie."""

    start: bytes
    """A regular expression."""
    read: Reader
    """Returns None if, on a closer look, the file is of another kind."""
    is_text: bool = False
    """`start` is matched against the decoded text. `separator` or `header` makes a plain table of it."""


def is_path(source: object) -> bool:
    """Whether a source names a file."""
    return isinstance(source, str | os.PathLike)


def is_anndata(source: Any) -> bool:
    """Whether a source is an AnnData, or a file that is named as one."""
    if is_path(source):
        return as_path(source).suffix.lower() == ".h5ad"
    return "anndata" in library(source) and hasattr(source, "obs")


def exists(path: Path) -> bool:
    """Whether there is such a file. `Path.exists` fails on what is too long for a name."""
    return os.path.exists(path)  # noqa: PTH110


def open_source(source: Any, options: Options, text_reader: Reader | None = None) -> Table | BlockSource:
    """A source's table, or the means to read it in blocks. `text_reader` is tried first on a text file."""
    if isinstance(source, Table):
        return source
    if is_path(source) or hasattr(source, "read"):
        at = next(at for at, known in enumerate(FORMATS) if known.is_text)
        extra = [Format(b"", text_reader, is_text=True)] if text_reader else []
        return _open_file(source, options, [*FORMATS[:at], *extra, *FORMATS[at:]])
    if "dask" in library(source):
        return open_dask(source)
    if is_anndata(source):
        return anndata_table(InMemory(source), options.key)
    return open_mapped(source) or read_object(source)


def read_table(source: Any, options: Options, text_reader: Reader | None = None) -> Table:
    """A source's table, whole."""
    return whole(open_source(source, options, text_reader))


def whole(opened: Table | BlockSource) -> Table:
    """All the rows, in memory."""
    if isinstance(opened, BlockSource):
        require_memory(2 * opened.size, f"Reading all of {opened.source}", "Use fewer rows or columns.")
        with blamed_on_file(opened.source):
            opened = opened.whole()
    if not len(opened):
        raise InputError(f"{opened.source} has no rows.")
    return opened


def _open_file(source: Any, options: Options, formats: Sequence[Format]) -> Table | BlockSource:
    path = as_path(source).absolute() if is_path(source) and source != "-" else None
    name = path.name if path else "standard input" if is_path(source) else "a stream"
    name = encodable(name)
    if path and not exists(path):
        raise InputError(f"There is no file {str(source)[:200]!r}. Check its name and folder.")
    with blamed_on_file(name):
        if path and path.is_dir():
            if not (matrix := matrix_in(path)):
                return arrow_files.read_saved_dataset(name, path) or open_parquet_folder(name, path)
            path = matrix
        if path and path.is_file():
            with path.open("rb") as stream:
                return _read(File(name, stream, path.stat().st_size, options, path), formats)
        piped = path.read_bytes() if path else (sys.stdin.buffer if is_path(source) else source).read()
        piped = piped.encode() if isinstance(piped, str) else piped
        return _read(File(name, io.BytesIO(piped), len(piped), options), formats)


def _read(file: File, formats: Sequence[Format]) -> Table | BlockSource:
    for start, unpack in _COMPRESSIONS.items():
        if not file.unpacked and re.match(start, file.start):
            file = _unpacked(file, unpack(file.rewound()))
    plain = file.options.separator is not None or file.options.header is not None
    for start, read, is_text in formats:
        if is_text and plain:
            break
        likely = re.match(start, file.text[:START_BYTES] if is_text else file.start)
        if likely and (opened := read(file)) is not None:
            return opened
    return read_delimited(file)


def _unpacked(file: File, stream: IO[bytes]) -> File:
    return replace(file, stream=io.BytesIO(read_within_limits(file.name, stream, file.size)), unpacked=True)


def _open_archive(file: File) -> Table | BlockSource | None:
    if file.unpacked:
        return None
    archive, key = zipfile.ZipFile(file.stream), file.options.key
    members = [m.filename for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
    size = sum(member.file_size for member in archive.infolist())
    check_unpacked(file.name, size, file.size)
    require_memory(2 * size, f"Unpacking {file.name}", "Save the data as Parquet, HDF5 or .npy.")
    if "[Content_Types].xml" in members or "mimetype" in members:
        return read_workbook(file, merges="mimetype" not in members)
    if all(member.endswith(".npy") for member in members):
        return read_npz(file, archive)
    if key in members:
        member = replace(_unpacked(file, archive.open(key)), options=replace(file.options, key=None))
        return replace(whole(_read(member, FORMATS)), key_used=True)
    if len(members) > 1:
        raise InputError(
            f"{file.name} holds several files: {listed(members)}. Choose one with {option('key')}."
        )
    return _read(_unpacked(file, archive.open(members[0])), FORMATS)


def _open_hdf5(file: File) -> Table | BlockSource:
    from glyphfold.inputs.formats.h5ad import open_h5ad
    from glyphfold.inputs.formats.hdf5 import Hdf5, open_dataset
    from glyphfold.inputs.formats.single_cell_hdf5 import open_loom, open_tenx

    opened, readers = (
        Hdf5(file.name, file.in_place or file.stream),
        (open_h5ad, open_tenx, open_loom, open_dataset),
    )
    with opened.nodes() as nodes:
        return next(filter(None, (read(opened, nodes, file.options.key) for read in readers)))


def _read_matrix_market(file: File) -> Table:
    read_list = partial(read_table, options=Options(separator="\t", header=0, encoding=file.options.encoding))
    return named_by_neighbours(number_text.read_matrix_market(file), file, read_list)


_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}

FORMATS = (
    Format(rb"PK\x03\x04", _open_archive),
    Format(rb"\xd0\xcf\x11\xe0", read_workbook),
    Format(rb"PAR1", open_parquet_file),
    Format(rb"ARROW1|\xff\xff\xff\xff", arrow_files.read_arrow),
    Format(rb"\x93NUMPY", open_npy),
    Format(rb"(?s)(.{512})?\x89HDF\r\n\x1a\n", _open_hdf5),
    Format(rb'(\xef\xbb\xbf)?\s*\{[ \t]*"', arrow_files.read_json_lines),
    Format(rb"\s*%%MatrixMarket", _read_matrix_market, is_text=True),
    Format(number_text.LIBSVM, number_text.read_libsvm, is_text=True),
    Format(number_text.WORD_VECTORS, number_text.read_word_vectors, is_text=True),
    Format(number_text.JSON_VECTORS, number_text.read_json_vectors, is_text=True),
    Format(distance_text.PHYLIP, distance_text.read_phylip, is_text=True),
    Format(distance_text.TRIANGLE, distance_text.read_triangle, is_text=True),
    Format(annotated_text.ORANGE, annotated_text.read_orange, is_text=True),
    Format(annotated_text.ORANGE_FLAGS, annotated_text.read_orange_flags, is_text=True),
    Format(annotated_text.QIIME, annotated_text.read_qiime, is_text=True),
)
"""Tried in this order. Any other file is delimited text."""
