"""Distances that depend only on a row's direction."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Dataset, Distance, Matrix, dense, is_sparse, one_hot, require_memory


def angular(data: Dataset, *, centred: bool) -> Distance:
    """1 − cos θ, which is the squared distance between the two rows scaled to a length of √½.

    A row with no direction gets an axis of its own: it is at 1 from every other, and at 0 from its like.
    """
    columns = data.columns

    def prepare(values: Matrix) -> Matrix:
        values = one_hot(values, columns)[0].astype(float, copy=False)
        if centred:
            require_memory(16.0 * values.shape[0] * values.shape[1], "Centring sparse rows", "Use cosine.")
            values = dense(values)
            values = values - values[:, :1]  # so that a constant row becomes exactly 0
            values -= np.einsum("ij->i", values)[:, None] / values.shape[1]
        squares = values.power(2).sum(axis=1) if is_sparse(values) else np.einsum("ij,ij->i", values, values)
        factors, aimless = np.where(squares > 0, 2 * squares, 1) ** -0.5, (squares == 0) * np.sqrt(0.5)
        if is_sparse(values):
            from scipy.sparse import csr_array, hstack

            return hstack([(values * factors[:, None]).tocsr(), csr_array(aimless[:, None])], format="csr")
        points = np.empty((len(values), values.shape[1] + 1))
        np.multiply(values, factors[:, None], out=points[:, :-1])
        points[:, -1] = aimless
        return points

    return Distance(prepare=prepare, norm=2, squared=True, rounding=1e-28)
