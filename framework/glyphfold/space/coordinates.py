"""Features as Euclidean coordinates: categories as 0/1 columns, and named columns standardised."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array, Dataset, Matrix, dense, is_sparse
from glyphfold.runtime.threads import blocks, in_threads
from glyphfold.space.distance import extremes_and_mean
from glyphfold.space.features import expanded, one_hot

_BLOCK_CELLS = 1 << 17


class Coordinates:
    """`(x − centre) · scale` for each of `columns`."""

    def __init__(self, fitted: Dataset) -> None:
        self.columns = expanded(fitted.columns, len(fitted))
        self.centre, self.scale = np.zeros(len(self.columns)), np.ones(len(self.columns))
        self._standardise = fitted.named and fitted.kind == "features"
        if self._standardise:
            self.centre, variance = (_of_sparse if is_sparse(fitted.values) else self._of_dense)(fitted)
            self.scale = np.where(variance > 0, variance, np.inf) ** -0.5

    def __call__(self, data: Dataset) -> Matrix:
        if not self._standardise:
            return one_hot(data.values, data.columns)[0]
        if is_sparse(data.values) and not self.centre.any():
            return data.values.multiply(self.scale).tocsr()
        out = np.empty((len(data), len(expanded(data.columns, len(data)))))

        def fill(rows: slice) -> None:
            np.subtract(one_hot(dense(data.values[rows]), data.columns)[0], self.centre, out=out[rows])
            out[rows] *= self.scale

        in_threads(fill, self._blocks(data))
        return out

    def _blocks(self, data: Dataset) -> list[slice]:
        rows = max(1024 * bool(len(data.nominal)), _BLOCK_CELLS // len(self.columns), 1)
        return blocks(len(data), rows)

    def _of_dense(self, data: Dataset) -> tuple[Array, Array]:
        """Means and variances. They are summed about the first row, so a constant column's is exactly 0."""
        first = one_hot(data.values[:1], data.columns)[0][0].astype(float)

        def sums(rows: slice) -> Array:
            block = one_hot(data.values[rows], data.columns)[0] - first
            return np.array([np.ones(len(block)) @ block, np.einsum("ij,ij->j", block, block)])

        shift, squares = np.sum(in_threads(sums, self._blocks(data)), axis=0) / len(data)
        return first + shift, squares - shift**2


def _of_sparse(data: Dataset) -> tuple[Array, Array]:
    """Zeros, since centring would make it dense, and the variances."""
    values, (low, high, _) = data.values, extremes_and_mean(data.values)
    return np.zeros(len(low)), (high > low) * (values.power(2).mean(axis=0) - values.mean(axis=0) ** 2)
