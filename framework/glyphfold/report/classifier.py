"""A classifier's accuracy and confusion matrix."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from glyphfold.dataset import Dataset

_MOST_CLASSES = 30


@dataclass(frozen=True)
class Confusion:
    rows: int
    """Those that have both a label and a prediction."""
    right: int
    balanced: float
    """The mean, over the classes, of the share that is predicted rightly."""
    commonest: float
    """The share of the largest class: the accuracy of always predicting that."""
    classes: list[str]
    counts: list[list[int]]
    """By label and then prediction. Of many classes, the last stands for all the smaller ones."""
    recalls: list[float]
    """The share of each label's rows that is predicted rightly; NaN where it has none."""


def confusion(data: Dataset) -> Confusion | None:
    """None unless some rows have both a label and a prediction."""
    if data.labels is None or data.predictions is None:
        return None
    both = (data.labels.codes >= 0) & (data.predictions.codes >= 0)
    if not both.any():
        return None
    labels, predicted, names = data.labels.codes[both], data.predictions.codes[both], data.predictions.names
    sizes, hits = (np.bincount(labels, weights, len(names)) for weights in (None, labels == predicted))
    used = np.flatnonzero(sizes + np.bincount(predicted, minlength=len(names)))
    shown = np.sort(used[np.argsort(-sizes[used], kind="stable")[:_MOST_CLASSES]])
    classes = [names[code] for code in shown] + ["all others"] * (len(shown) < len(used))
    places, side = np.full(len(names), len(classes) - 1), len(classes)
    places[shown] = np.arange(len(shown))
    counts = np.bincount(places[labels] * side + places[predicted], minlength=side**2).reshape(side, side)
    with np.errstate(invalid="ignore"):
        recalls = np.bincount(places, hits, side) / counts.sum(axis=1)
    balanced = float(np.mean(hits[sizes > 0] / sizes[sizes > 0]))
    commonest = float(sizes.max() / len(labels))
    return Confusion(
        len(labels), int(hits.sum()), balanced, commonest, classes, counts.tolist(), recalls.tolist()
    )
