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
        values = one_hot(values, columns)[0].astype(float)
        if centred:
            require_memory(16.0 * values.shape[0] * values.shape[1], "Centring sparse rows", "Use cosine.")
            values = dense(values)
            values = (values - values.mean(axis=1, keepdims=True)) * (
                np.ptp(values, axis=1, keepdims=True) > 0
            )
        lengths = np.sqrt(2 * (values * values).sum(axis=1))[:, None]
        scaled, aimless = values * (1 / np.where(lengths > 0, lengths, 1)), (lengths == 0) * np.sqrt(0.5)
        if is_sparse(values):
            from scipy.sparse import csr_array, hstack

            return hstack([scaled, csr_array(aimless)], format="csr")
        return np.hstack([scaled, aimless])

    return Distance(prepare=prepare, norm=2, squared=True, rounding=1e-28)
