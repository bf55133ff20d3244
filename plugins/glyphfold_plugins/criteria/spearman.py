"""Spearman's correlation of pairwise distances."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Criterion, Measurement, Pair, Space
from glyphfold_plugins.criteria._correlation import correlation, correlation_in_words


def spearman(pair: Pair) -> Measurement:
    """How closely the layout keeps the order of all distances, short and long alike."""
    in_data, in_layout = pair.distances()
    d, e = pair.shared("spearman", lambda: _ranks(in_data, pair.data)), _ranks(in_layout, pair.layout)
    sums = [
        d.sum(axis=-1),
        e.sum(axis=-1),
        *(np.einsum("...i,...i", a, b) for a, b in ((d, d), (e, e), (d, e))),
    ]
    value = float(correlation(d.size, *map(np.sum, sums)))
    if d.ndim == 1:
        return Measurement(value, chance=0, in_words=correlation_in_words)
    batches = correlation(d.shape[1], *sums)
    return Measurement(value, chance=0, exact=False, replicates=batches, in_words=correlation_in_words)


def _ranks(distances: Array, space: Space) -> Array:
    """Ranks about zero. Distances that differ only by rounding share the mean of theirs."""
    order = np.argsort(distances, axis=None)
    ascending = distances.ravel()[order]
    starts = np.flatnonzero(np.diff(ascending, prepend=-np.inf) > space.tie(ascending))
    sizes = np.diff(starts, append=len(order))
    ranks = np.empty(len(order))
    ranks[order] = np.repeat(starts + (sizes - len(order)) / 2, sizes)
    return ranks.reshape(distances.shape)


PLUGIN = Criterion("spearman", spearman, bounds=(-1, 1), aspect="distances", priority=56, thread_safe=True)
