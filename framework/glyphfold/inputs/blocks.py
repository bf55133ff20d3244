"""Sources that are opened now and read later, whole or a block of rows at a time."""

from __future__ import annotations

import errno
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from glyphfold.errors import GlyphfoldError, InputError
from glyphfold.inputs.limits import check_shape
from glyphfold.inputs.messages import option
from glyphfold.inputs.table import Table
from glyphfold.runtime.threads import blocks

BLOCK_BYTES = 48 << 20
_DAMAGE = (
    *(OSError, EOFError, ValueError, KeyError, RuntimeError, MemoryError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException),
)


@dataclass(frozen=True)
class BlockSource:
    """A source that can be read a block of rows at a time."""

    source: str
    rows: int
    size: int
    """Bytes that its values would take in memory."""
    whole: Callable[[], Table]
    blocks: Sequence[Callable[[], Table]]
    """Picklable."""
    files: Sequence[Path] = ()
    """Those that the blocks are read from."""
    read_columns: Callable[[Sequence[str]], Table] | None = None
    """Reads some of `column_names` and the index, where that is quicker than reading every block."""
    column_names: frozenset[str] = frozenset()


def block_rows(row_bytes: int) -> int:
    """How many rows make one block."""
    return max(1, BLOCK_BYTES // max(1, row_bytes))


def damaged(source: str, error: Exception) -> InputError:
    """The error for a file that its format's library cannot read."""
    if isinstance(error, MemoryError):
        return InputError(
            f"Memory ran out while reading {source}. Use fewer rows, or try {option('sample')}."
        )
    reason = getattr(error, "strerror", None) or str(error).rstrip(".")
    if re.search("unable to lock file|already open for write", str(error)):
        return InputError(
            f"{source} is locked by a program that has it open for writing. Close it there first."
        )
    if re.search("filter .*not registered|can't (open directory|find plugin)", str(error)):
        return InputError(
            f"{source} is compressed by an HDF5 filter that is not installed. Install hdf5plugin and import "
            "it first, or save the file again with gzip."
        )
    denied = getattr(error, "errno", None) in (errno.EACCES, errno.EPERM)
    remedy = "Check its permissions." if denied else "Check that the file is whole, or save it again."
    return InputError(f"{source} cannot be read: {reason}. {remedy}")


@contextmanager
def blamed_on_file(source: str) -> Iterator[None]:
    """Turn what a format's library raises into one message that names the file."""
    try:
        yield
    except GlyphfoldError:
        raise
    except _DAMAGE as error:
        raise damaged(source, error) from error


def array_in_blocks(
    source: str, shape: Sequence[int], dtype: Any, read: Callable[[slice], Table], files: Sequence[Path] = ()
) -> BlockSource:
    """An array on disk, of which `read` gives some rows."""
    row_bytes = (
        prod(shape[1:]) * np.result_type(dtype if dtype.kind in "biuf" else float, np.float32).itemsize
    )
    check_shape(source, shape)
    parts = [partial(read, rows) for rows in blocks(shape[0], block_rows(row_bytes))]
    return BlockSource(
        source, shape[0], shape[0] * row_bytes, partial(read, slice(0, shape[0])), parts, files
    )
