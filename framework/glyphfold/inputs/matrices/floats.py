"""A matrix as floats, in which NaN is the only kind of gap."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from glyphfold.dataset import Array, Matrix, is_sparse
from glyphfold.inputs.messages import option
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.threads import blocks

Where = Callable[[int], str]


def as_floats(matrix: Matrix, where: Where, placeholders: list[float]) -> tuple[Matrix, list[str]]:
    """The matrix as float32 or float64, with infinities as gaps. It is copied only if it must change."""
    dtype = np.float32 if matrix.dtype.itemsize <= 2 or matrix.dtype == np.float32 else np.float64
    if matrix.dtype != dtype:
        require_memory(
            matrix.size * np.dtype(dtype).itemsize, "Converting the data", f"Use {option('sample')}."
        )
    values = matrix.astype(dtype, copy=False)
    if is_sparse(values) and not values.has_canonical_format:
        values = values.copy()
        values.sum_duplicates()
    row = first_row(values, np.isinf) if matrix.dtype.kind == "f" else None
    if row is None and not placeholders:
        return values, []
    notes = [] if row is None else [f"Infinite values are taken as gaps, the first in {where(row)}."]
    values = values.copy()
    stored = entries(values)
    stored[np.isinf(stored) | is_placeholder(stored, placeholders)] = np.nan
    return values, notes


def is_placeholder(values: Array, placeholders: list[float]) -> Array:
    """Which values stand for gaps. They are compared as stored: float32 holds no exact −999.9."""
    with np.errstate(over="ignore"):
        return np.isin(values, np.array(placeholders, values.dtype))


def entries(values: Matrix) -> Array:
    """The values that a matrix stores, without a copy."""
    return np.asarray(values.data if is_sparse(values) else values)


def first_row(values: Matrix, unsound: Callable[[Array], Array]) -> int | None:
    """The first row with a value that is `unsound`."""
    stored = entries(values)
    for part in blocks(len(stored), (1 << 18) // max(1, stored[:1].size)):
        if (found := unsound(stored[part])).any():
            at = part.start + np.nonzero(found)[0][0]
            return int(values.indptr.searchsorted(at, "right") - 1 if is_sparse(values) else at)
    return None
