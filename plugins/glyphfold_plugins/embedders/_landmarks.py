"""Landmarks: the first rows of a space, against which all its rows are measured a block at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

import numpy as np

from glyphfold.api import (
    Array,
    InputError,
    Space,
    blocks,
    in_threads,
    is_sparse,
    one_blas_thread,
    require_memory,
    shares,
)

Landmarks = Annotated[int | None, "rows to fit on; by default all up to 3,000, and 1,000 beyond that"]
Exact = Annotated[bool, "fit on every row, not on landmarks; memory grows with the square of the rows"]

_SMALL = 3000
_USUAL = 1000
_BLOCK_CELLS = 1 << 17  # a block of float64 stays in the second cache
_TASK_BLOCKS = 16


def count_landmarks(space: Space, dims: int, landmarks: int | None, exact: bool) -> int:
    """How many of the first rows to fit on. They are a fair sample, as the order is pseudo-random."""
    if landmarks is not None and landmarks <= dims:
        raise InputError(f"{dims} axes need at least {dims + 1} landmarks, not {landmarks}.")
    count = len(space) if exact else min(len(space), landmarks or (_USUAL if len(space) > _SMALL else _SMALL))
    if not (space.kind == "kernel" and is_sparse(space.given(slice(1)))):
        require_memory(8.0 * count**2, f"Relating all pairs of {count:,} rows", "Ask for fewer landmarks.")
    return count


def landmark_notes(space: Space, count: int) -> tuple[str, ...]:
    """What marks a layout as fitted on landmarks; nothing if every row was one."""
    note = f"Fitted on {count:,} landmarks of {len(space):,} rows; exact=true fits on all."
    return (note,) if count < len(space) else ()


def first_rows(space: Space, count: int) -> Space:
    return space if count == len(space) else space.take(slice(count))


def row_by_row(function: Callable[[slice], Array], rows: int, targets: int, title: str = "") -> Array:
    """`function` of small blocks of rows, stacked. Each row is measured against `targets` others."""
    parts = blocks(rows, max(16, _BLOCK_CELLS // targets))
    with one_blas_thread():
        first = function(parts[0])  # alone, so that the spaces have every core to prepare themselves
    out = np.empty((rows, *first.shape[1:]), first.dtype)
    out[parts[0]] = first

    def fill(task: slice) -> None:
        for part in parts[1:][task]:
            out[part] = function(part)

    in_threads(fill, shares(len(parts) - 1, 1, _TASK_BLOCKS), title)
    return out
