"""Distance consistency (Sips and others, 2009)."""

from __future__ import annotations

import numpy as np

from glyphfold.api import (
    Array,
    Criterion,
    Measurement,
    NotApplicableError,
    Pair,
    blocks,
    in_threads,
    is_sparse,
)


def distance_consistency(pair: Pair) -> Measurement:
    """The share of rows that are nearer to the centre of their own class than to that of any other."""
    points = pair.layout.coordinates
    if is_sparse(points):
        raise NotApplicableError("It needs dense coordinates.")
    present = np.flatnonzero(sizes := np.bincount(pair.labels))
    labels, sizes = (np.cumsum(sizes > 0) - 1)[pair.labels], sizes[present]
    origin = points[0].astype(float)
    parts = blocks(len(points), (1 << 19) // max(len(present), points.shape[1]))
    members = np.arange(len(present))[:, None]
    centres = (
        np.sum([(labels[rows] == members) @ (points[rows] - origin) for rows in parts], axis=0)
        / sizes[:, None]
    )
    halves = (centres**2).sum(axis=1)[:, None] / 2

    def nearest_is_own(rows: slice) -> Array:
        """1, or 1/t where the row's own centre is among t that tie."""
        nearness = centres @ (points[rows] - origin).T - halves
        nearest = nearness >= nearness.max(axis=0) - 1e-13 * halves.max()
        return np.asarray(nearest[labels[rows], np.arange(nearest.shape[1])] / nearest.sum(axis=0))

    return Measurement.of_rows(
        pair, np.concatenate(in_threads(nearest_is_own, parts)), rows=np.arange(len(pair))
    )


PLUGIN = Criterion(
    "distance-consistency",
    distance_consistency,
    reads_labels=True,
    needs_layout=False,
    bounds=(0, 1),
    aspect="classes",
    thread_safe=True,
    priority=62,
)
