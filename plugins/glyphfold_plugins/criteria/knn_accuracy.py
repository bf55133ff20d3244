"""Balanced leave-one-out accuracy of a nearest-neighbour vote."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Criterion, Measurement, Pair, blocks, grouped
from glyphfold_plugins.criteria._neighbourhoods import ClassK, fitting_classes

_ROWS_OF_A_RARE_CLASS = 60


def knn_accuracy(pair: Pair, *, k: ClassK = None) -> Measurement:
    """How often a row's neighbours in the layout vote for its class, each class counting equally."""
    k, note = fitting_classes(pair, k)
    labels, parts = pair.labels, [pair.queries]
    if len(pair.queries) < len(pair):
        parts.append(_rare_rows(pair))
    rows = np.concatenate(parts)
    voters = np.concatenate([pair.layout.neighbors(k, rows=part, exact=True).indices for part in parts])
    classes = len(pair.classes)
    runs = blocks(len(rows), max(256, (1 << 16) // classes))
    right = np.concatenate([_share_of_win(labels[voters[run]], labels[rows[run]], classes) for run in runs])
    # Class by class, so that every batch of an estimate holds them all. Their names play no part.
    first = np.full(len(pair.classes), len(pair))
    np.minimum.at(first, labels[rows], rows)
    order = np.concatenate(grouped(np.argsort(np.argsort(first))[labels[rows]]))
    rows, right = rows[order], right[order]

    def balanced(chosen: Array) -> float:
        counts = np.bincount(labels[rows[chosen]])
        return float(
            (np.bincount(labels[rows[chosen]], right[chosen])[counts > 0] / counts[counts > 0]).mean()
        )

    return Measurement.of_rows(pair, right, rows=rows, figure=balanced, note=note)


def _share_of_win(votes: Array, own: Array, classes: int) -> Array:
    """1 where the row's class wins the vote, and 1/t where it is among t that tie."""
    rows = np.arange(len(votes))
    tally = np.bincount((votes * np.intp(len(rows)) + rows[:, None]).ravel(), minlength=classes * len(rows))
    tally = tally.reshape(classes, -1)  # a class in each row, since NumPy is slow along short rows
    winners = tally == tally.max(axis=0)
    return np.asarray(winners[own, rows] / np.count_nonzero(winners, axis=0))


def _rare_rows(pair: Pair) -> Array:
    """More rows of the classes that the sample of queries has too few of."""
    labels = pair.labels
    short = _ROWS_OF_A_RARE_CLASS - np.bincount(labels[pair.queries], minlength=len(pair.classes))
    others = np.setdiff1d(np.flatnonzero(short[labels] > 0), pair.queries)
    others = pair.random().permutation(others)
    return np.concatenate(
        [others[:0], *(others[labels[others] == c][: short[c]] for c in np.flatnonzero(short > 0))]
    )


PLUGIN = Criterion(
    "knn-accuracy",
    knn_accuracy,
    reads_labels=True,
    needs_layout=False,
    bounds=(0, 1),
    aspect="classes",
    priority=20,
)
