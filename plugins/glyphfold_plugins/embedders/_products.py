"""A matrix as a function of a few vectors at a time, as iterative solvers want it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from glyphfold.api import Array, Matrix, in_threads, is_sparse

Operator = Callable[[Array], Array]
"""From vectors, one in each row, to the matrix's product with each."""

_CACHED_SIZE = 3000
_BANDS = 16


def multiplying(matrix: Matrix) -> Operator:
    """Products with a symmetric matrix, dense or sparse."""
    size = matrix.shape[0]
    if is_sparse(matrix):
        return lambda vectors: (matrix @ vectors.T).T
    if size <= _CACHED_SIZE:
        return lambda vectors: vectors @ matrix
    from glyphfold_plugins.embedders._product_kernels import lower_share

    bands = list(pairwise(np.rint(size * np.sqrt(np.linspace(0, 1, _BANDS + 1))).astype(int)))  # equal areas

    def product(vectors: Array) -> Array:
        total = np.zeros_like(vectors)
        for share in in_threads(lambda band: lower_share(matrix, band[0], band[1], vectors), bands):
            total[:, : share.shape[1]] += share
        return total

    return product
