"""The Jensen-Shannon distance (Endres and Schindelin, 2003)."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Dataset, Distance, InputError, Matrix, Metric, blocks, dense, one_hot

_TILE_CELLS = 1 << 15
_TINY = 1e-300  # added to every share, so that no logarithm meets zero


def jensen_shannon(data: Dataset) -> Distance:
    """The square root of the Jensen-Shannon divergence, in nats, between rows scaled to sum to 1."""
    columns = data.columns

    def prepare(values: Matrix) -> Array:
        values = dense(one_hot(values, columns)[0]).astype(float)
        totals = values.sum(axis=1, keepdims=True)
        if (values < 0).any() or not totals.all():
            raise InputError(
                "jensen-shannon compares proportions, and a row has a negative value or only zeros. "
                "Use counts or probabilities, or another metric."
            )
        shares = values / totals + _TINY
        return np.column_stack([shares, (shares * np.log(shares)).sum(axis=1)])

    return Distance(_between, prepare=prepare, rounding=1e-12)


def _between(a: Array, b: Array) -> Array:
    """Half of Σp·ln p + Σq·ln q − Σ(p+q)·ln((p+q)/2): one logarithm a term, which NumPy vectorises."""
    out = np.empty((len(a), len(b)))
    for tile in blocks(len(b), _TILE_CELLS // b.shape[1]):
        halves = np.ascontiguousarray(b[tile, :-1].T) / 2
        for rows in blocks(len(a), _TILE_CELLS // halves.size):
            middle = a[rows, :-1, None] / 2 + halves
            out[rows, tile] = np.einsum("ifj,ifj->ij", middle, np.log(middle))
    np.subtract((a[:, -1:] + b[:, -1]) / 2, out, out=out)
    out[out < 1e-14] = 0  # what is left when equal rows cancel
    return np.sqrt(out, out=out)


PLUGIN = Metric("jensen-shannon", jensen_shannon)
