"""The silhouette (Rousseeuw, 1987), with the classes as clusters."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Criterion, Measurement, NotApplicableError, Pair

_AMPLE = 10_000  # rows in each class, beyond which shuffled labels score 0 to within 0.01


def silhouette(pair: Pair) -> Measurement:
    """How much nearer each row is, on average, to its own class than to the nearest other class."""
    _, labels, sizes = np.unique(pair.labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise NotApplicableError("It needs two classes or more.")
    starts = np.cumsum(sizes) - sizes

    def widths(rows: Array, distances: Array) -> Array:
        totals, own = np.add.reduceat(distances, starts, axis=1), (np.arange(len(rows)), labels[rows])
        within = totals[own] / np.maximum(sizes[labels[rows]] - 1, 1)
        totals[own] = np.inf
        between = (totals / sizes).min(axis=1)
        larger = np.maximum(within, between)
        return np.asarray((sizes[labels[rows]] > 1) * (between - within) / np.where(larger > 0, larger, 1))

    by_class = pair.layout.take(np.argsort(labels, kind="stable"))
    chance = 0.0 if sizes.min() >= _AMPLE else np.nan
    per_row = pair.layout.map_distances(widths, pair.queries, to=by_class)
    return Measurement.of_rows(pair, per_row, chance=chance)


PLUGIN = Criterion(
    "silhouette",
    silhouette,
    reads_labels=True,
    needs_layout=False,
    bounds=(-1, 1),
    aspect="classes",
    priority=63,
)
