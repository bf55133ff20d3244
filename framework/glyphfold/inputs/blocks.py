"""Sources that are opened now and read later, whole or a block of rows at a time."""

from __future__ import annotations

import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa

from glyphfold.errors import GlyphfoldError, InputError
from glyphfold.inputs.cells import Cells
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
    columns: Mapping[str, Callable[[], Cells]] = field(default_factory=dict)
    """Readers of whole columns, where that is quicker than reading every block."""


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
    return InputError(f"{source} cannot be read: {reason}. Check that the file is whole, or save it again.")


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
    source: str, shape: Sequence[int], dtype: Any, read: Callable[[slice], Table]
) -> BlockSource:
    """An array on disk, of which `read` gives some rows."""
    row_bytes = (
        prod(shape[1:]) * np.result_type(dtype if dtype.kind in "biuf" else float, np.float32).itemsize
    )
    if shape[0] > 1 << 32 or row_bytes > 1 << 30:
        raise InputError(f"{source} declares an array of shape {tuple(shape)}, which is past any limit.")
    parts = [partial(read, rows) for rows in blocks(shape[0], block_rows(row_bytes))]
    return BlockSource(source, shape[0], shape[0] * row_bytes, partial(read, slice(0, shape[0])), parts)
