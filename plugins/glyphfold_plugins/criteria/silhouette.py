"""The silhouette (Rousseeuw, 1987), with the classes as clusters."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Criterion, Measurement, NotApplicableError, Pair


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
    return Measurement.of_rows(pair, pair.layout.map_distances(widths, pair.queries, to=by_class))


PLUGIN = Criterion(
    "silhouette",
    silhouette,
    reads_labels=True,
    needs_layout=False,
    bounds=(-1, 1),
    aspect="classes",
    priority=63,
)
