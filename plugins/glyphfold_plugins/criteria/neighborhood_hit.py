"""The neighbourhood hit (Paulovich and others, 2008)."""

import numpy as np

from glyphfold.api import Criterion, Measurement, Pair
from glyphfold_plugins.criteria._voting import ClassK, fitting_classes, neighbor_labels


def neighborhood_hit(pair: Pair, *, k: ClassK = None) -> Measurement:
    """The share of each row's neighbours in the layout that are of its own class."""
    k, note = fitting_classes(pair, k)
    labels, rows = pair.labels, pair.queries
    hits = neighbor_labels(pair, k, rows) == labels[rows, None]
    sizes = np.bincount(labels)
    chance = float(sizes @ (sizes - 1) / (len(pair) * (len(pair) - 1))) if pair.groups is None else np.nan
    return Measurement.of_rows(pair, hits.mean(axis=1), chance=chance, note=note)


PLUGIN = Criterion(
    "neighborhood-hit",
    neighborhood_hit,
    reads_labels=True,
    needs_layout=False,
    bounds=(0, 1),
    aspect="classes",
    priority=61,
    thread_safe=True,
)
