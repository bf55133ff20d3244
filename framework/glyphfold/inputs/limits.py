"""The limits on what is read."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from glyphfold.errors import InputError

MOST_COLUMNS = 100_000
"""Of a table. An array or a sparse matrix may have `MOST_MATRIX_COLUMNS`."""
MOST_MATRIX_COLUMNS = 5_000_000
MOST_CLASSES = 10_000
LONGEST_CELL = 1_000_000
"""In bytes."""
MOST_UNPACKED = 16 << 30
"""Bytes of text, or of a workbook's or an archive's contents."""
MOST_PACKED = 500
"""How many times its packed size a file may unpack to, once that is over 256 MB."""


def check_unpacked(source: str, size: int, packed: int) -> None:
    """Refuse contents that are past the limits."""
    if size > min(MOST_UNPACKED, max(256 << 20, MOST_PACKED * packed)):
        raise InputError(
            f"{source} holds over {size / 1e9:,.1f} GB. The limit is {MOST_UNPACKED >> 30} GB, and "
            f"{MOST_PACKED} times the size of a packed file. Save it as Parquet, HDF5 or .npy, which are "
            "read in blocks."
        )


def check_width(source: str, width: int, most: int = MOST_COLUMNS) -> None:
    """Refuse more columns than the limit."""
    if width > most:
        raise InputError(
            f"{source} has {width:,} columns, and the limit is {most:,}. Each row should be one object: "
            "transpose the data, or keep fewer columns. Arrays and .npy files may be wider than tables."
        )


def check_shape(source: str, shape: Sequence[int]) -> None:
    """Refuse what a file declares before anything is done in proportion to it."""
    if shape[0] > 1 << 32 or prod(shape[1:]) > 1 << 28:
        raise InputError(f"{source} declares an array of shape {tuple(shape)}, which is past any limit.")
