"""The interval criterion of Saidov (2017), applied to a layout's axes."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Criterion, Measurement, NotApplicableError, Pair
from glyphfold_plugins.saidov.classes import first_classes
from glyphfold_plugins.saidov.weights import weigh


def interval_weight(pair: Pair) -> Measurement:
    """How well one cut across one axis tells each class from the rest."""
    if pair.layout.kind in ("kernel", "distances"):
        raise NotApplicableError(
            f"It cuts along features, and the data is a matrix of the kind {pair.layout.kind}."
        )
    data, sizes = pair.layout.data, np.bincount(pair.labels)
    present = np.flatnonzero(sizes)
    weights = weigh(data.values, data.columns, pair.labels, first_classes(pair.labels, pair.classes)).weight
    best = np.broadcast_to(weights.max(axis=1), len(present))  # two classes share one cut
    per_class = {pair.classes[k]: float(weight) for k, weight in zip(present, best, strict=True)}
    return Measurement(float(best @ sizes[present] / len(pair)), per_class=per_class)


PLUGIN = Criterion(
    "interval-weight",
    interval_weight,
    needs=("labels",),
    reads_labels=True,
    bounds=(0, 1),
    needs_layout=False,
    aspect="classes",
    thread_safe=True,
    priority=64,
)
