"""Balanced leave-one-out accuracy of a nearest-neighbour vote."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Criterion, Measurement, Pair, blocks
from glyphfold_plugins.criteria import _voting as voting
from glyphfold_plugins.criteria._voting import ClassK


def knn_accuracy(pair: Pair, *, k: ClassK = None) -> Measurement:
    """How often a row's neighbours in the layout vote for its class, each class counting equally."""
    k, note = voting.fitting_classes(pair, k)
    parts = [part for part in (pair.queries, voting.rare_rows(pair)) if len(part)]
    rows, votes = np.concatenate(parts), np.vstack([voting.neighbor_labels(pair, k, part) for part in parts])
    order, classes = voting.class_by_class(pair, rows), len(pair.classes)
    rows, votes, labels, right = rows[order], votes[order], pair.labels[rows[order]], np.empty(len(rows))
    for run in blocks(len(rows), max(256, (1 << 16) // classes)):
        right[run] = voting.shares_of_win(voting.tally(votes[run], classes))[
            labels[run], np.arange(len(votes[run]))
        ]
    words = voting.right_in_words(len(np.unique(labels)))
    return Measurement.of_rows(
        pair, right, rows=rows, figure=voting.balanced(labels, right), note=note, in_words=words
    )


PLUGIN = Criterion(
    "knn-accuracy",
    knn_accuracy,
    reads_labels=True,
    needs_layout=False,
    bounds=(0, 1),
    aspect="classes",
    priority=20,
    thread_safe=True,
)
