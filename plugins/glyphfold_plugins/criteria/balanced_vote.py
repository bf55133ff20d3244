"""A nearest-neighbour vote that a rare class can win, with a formula for how it varies by chance."""

from __future__ import annotations

from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from glyphfold.api import Array, Criterion, Measurement, NotApplicableError, Pair, blocks, grouped
from glyphfold_plugins.criteria import _voting as voting

_FEWEST_ROWS = 5
_MOST_VOTERS = 6000
_MOST_IMBALANCE = 50
_FEW_GROUPS = 4
_MOST_NAMED = 300


class Guesses(NamedTuple):
    """An entry for each class that wins a row's vote, with its share of the win."""

    row: Array
    guess: Array
    share: Array


def balanced_vote(pair: Pair) -> Measurement:
    """How often a row's neighbours vote for its class.

    A vote weighs one over the size of the voter's class, and each class counts equally in the mean. Held-out
    rows are voted on by the rows that were not held out, and no row votes on its own group.
    """
    labels, counted = pair.labels, _counted_classes(pair)
    rows = np.concatenate([pair.queries, voting.rare_rows(pair)])
    rows = rows[counted[labels[rows]]]
    rows = rows[voting.class_by_class(pair, rows)]
    own = labels[rows]
    present = np.flatnonzero(sizes := np.bincount(own, minlength=len(counted)))
    if len(present) < 2:
        raise NotApplicableError("It needs two classes that each have several independent rows.")
    guesses = _guesses(pair, rows, counted)
    right = np.bincount(guesses.row, guesses.share * (guesses.guess == own[guesses.row]), len(rows))
    spread = _spread(guesses, own, sizes, None if pair.groups is None else pair.groups[rows])
    left_out = np.count_nonzero(np.bincount(labels, minlength=len(counted))[~counted])
    figure = voting.balanced(own, right)
    if len(pair.queries) < len(pair):
        found = Measurement.of_rows(pair, right, rows=rows, figure=figure)
    else:  # rows that take no part do not make it an estimate
        means = np.bincount(own, right)[present] / sizes[present]
        per_class = {pair.classes[code]: float(mean) for code, mean in zip(present, means, strict=True)}
        found = Measurement(figure(np.arange(len(rows))), right, rows, per_class)
    return replace(
        found,
        chance=float(guesses.share[sizes[guesses.guess] > 0].sum() / (len(rows) * len(present))),
        # Rows that vote for each other double the variance.
        chance_spread=spread * (sqrt(2) if pair.training is None else 1),
        confusion=_confusion(guesses, own, sizes) if len(sizes) <= _MOST_NAMED else None,
        in_words=voting.right_in_words(len(present)),
        note=f"Classes too small to take part: {left_out:,}." if left_out else "",
    )


def _counted_classes(pair: Pair) -> Array:
    """Whether each class takes part. One of under five rows does not, unless nearly all are so small."""
    sizes = np.bincount(pair.labels, minlength=len(pair.classes))
    if pair.training is not None:
        voters = np.bincount(pair.training.labels, minlength=len(sizes))
        sizes = np.where(voters > 0, np.maximum(sizes + voters, 2), 0)
    elif pair.groups is not None:
        held = np.unique(pair.groups.astype(np.int64) * len(sizes) + pair.labels) % len(sizes)
        sizes = np.where(np.bincount(held, minlength=len(sizes)) > 1, sizes, 0)
    large = sizes >= _FEWEST_ROWS
    return np.asarray(large if large.sum() >= 2 and 2 * sizes[large].sum() > sizes.sum() else sizes >= 2)


def _guesses(pair: Pair, rows: Array, counted: Array) -> Guesses:
    """The outcome of the weighted vote of each row's nearest voters.

    The weights are the same for every row. Any that followed a row's own class would settle ties for it.
    """
    among = pair.layout if pair.training is None else pair.training
    voters, sizes = _voters(among.labels, counted)
    k = _neighbors(sizes)
    if pair.training is not None:
        nearest = voters[voting.nearest(pair.layout, k, rows, among, voters)]
    elif pair.groups is not None:
        nearest = voting.nearest_of_other_groups(pair, k, rows, voters)
    else:  # drop the row itself or, if it is no voter, the farthest
        nearest = voters[voting.nearest(pair.layout, k + 1, rows, among, voters)]
        dropped = nearest == rows[:, None]
        dropped[:, -1] |= ~dropped.any(axis=1)
        nearest = nearest[~dropped].reshape(len(rows), -1)
    found, weights = [], 1 / np.maximum(sizes, 1)[:, None]
    for run in blocks(len(rows), max(256, (1 << 16) // len(sizes))):
        shares = voting.shares_of_win(voting.tally(among.labels[nearest[run]], len(sizes)) * weights)
        guess, row = np.nonzero(shares)
        found.append((row + run.start, guess, shares[guess, row]))
    return Guesses(*map(np.concatenate, zip(*found, strict=True)))


def _voters(labels: Array, counted: Array) -> tuple[Array, Array]:
    """The rows that vote, and how many of each class do. A very large class sends only its first rows."""
    members = grouped(labels, len(counted))
    sizes = np.array([len(own) for own in members]) * counted
    present = sizes[sizes > 0]
    most = min(_MOST_IMBALANCE * int(present.min()), max(100, _MOST_VOTERS // len(present)))
    sizes = np.minimum(sizes, most)
    return np.sort(np.concatenate([own[:size] for own, size in zip(members, sizes, strict=True)])), sizes


def _neighbors(sizes: Array) -> int:
    """20, or the size of the smallest class; but so many that about two of its rows are among them."""
    smallest, total = int(sizes[sizes > 0].min()), int(sizes.sum())
    k = max(min(voting.USUAL_K, smallest - 1), 2 * int(sizes.max()) // smallest - 1)
    return max(1, min(k, total // 3))


def _confusion(guesses: Guesses, labels: Array, sizes: Array) -> Array:
    counts = np.bincount(
        labels[guesses.row].astype(np.intp) * len(sizes) + guesses.guess, guesses.share, len(sizes) ** 2
    )
    return np.asarray(counts.reshape(len(sizes), -1) / np.where(sizes > 0, sizes, np.nan)[:, None])


def _spread(guesses: Guesses, labels: Array, sizes: Array, groups: Array | None) -> float:
    """The figure's standard deviation if the labels were shuffled and the guesses kept (Hoeffding, 1951).

    The rows of one group and class are shuffled as one. Where a few groups each hold every class, as batches
    do, that would leave too little to shuffle, and single rows are.
    """
    width, classes, unit = len(sizes), np.count_nonzero(sizes), np.arange(len(labels))
    if groups is not None:
        cells, cell = np.unique(groups.astype(np.int64) * width + labels, return_inverse=True)
        if (count := len(np.unique(groups))) >= _FEW_GROUPS or len(cells) < count * classes:
            unit = cell
    rows = np.bincount(unit)
    entries, entry = np.unique(unit[guesses.row] * width + guesses.guess, return_inverse=True)
    wins, guess = np.bincount(entry, guesses.share), entries % width
    mean = np.bincount(guess, wins, width) / len(labels)
    squares = np.bincount(guess, wins**2 / rows[entries // width], width) / len(labels)
    variances = np.maximum(squares - mean**2, 0) * len(rows) / (len(rows) - 1)
    return sqrt((rows[unit] / sizes[labels] ** 2 * variances[labels]).sum()) / int(classes)


PLUGIN = Criterion(
    "balanced-vote",
    balanced_vote,
    reads_labels=True,
    needs_layout=False,
    bounds=(0, 1),
    aspect="classes",
    priority=15,
    thread_safe=True,
)
