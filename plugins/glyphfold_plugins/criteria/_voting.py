"""What the criteria share in which a row's neighbours vote for its class."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

import numpy as np

from glyphfold.api import Array, NotApplicableError, Pair, Space, grouped
from glyphfold_plugins.criteria._neighbourhoods import fitting

ClassK = Annotated[int | None, "How many neighbours count. By default 20, or fewer where classes are small."]

USUAL_K = 20
_FEWEST = 5
_FOLDS = 10
_ROWS_OF_A_RARE_CLASS = 60


def fitting_classes(pair: Pair, k: int | None) -> tuple[int, str]:
    """By default a neighbourhood as wide as 20 of all rows, unless that would outvote the smallest class."""
    training = None if pair.groups is None else pair.training
    labels, share = (pair.labels, pair.share) if training is None else (training.labels, 1 - pair.share)
    if k is not None:
        return fitting(k, len(labels) - 1)
    mates = np.bincount(labels) - 1
    if not len(mates := mates[mates > 0]):
        raise NotApplicableError("Every class has only one row.")
    if mates.min() >= (usual := round(USUAL_K * share)):
        return usual, ""
    k = int(max((mates.min() + 1) // 2, min(_FEWEST, (np.median(mates) + 1) // 2)))
    return k, f"k is {k}, as a class has too few rows for {usual}."


def neighbor_labels(pair: Pair, k: int, rows: Array) -> Array:
    """The labels of each row's `k` nearest other rows. Rows of one group never count for each other."""
    if pair.groups is None:
        return np.asarray(pair.labels[pair.layout.neighbors(k, rows=rows, exact=True).indices])
    if pair.training is not None:
        return np.asarray(pair.training.labels[nearest(pair.layout, k, rows, pair.training)])
    return np.asarray(pair.labels[nearest_of_other_groups(pair, k, rows, np.arange(len(pair)))])


def nearest_of_other_groups(pair: Pair, k: int, rows: Array, voters: Array) -> Array:
    """The groups are dealt into ten folds, and each row gets its nearest `voters` outside its own fold."""
    assert pair.groups is not None
    fold = np.unique(pair.groups, return_inverse=True)[1] % _FOLDS
    sides = [(asked, voters[fold[voters] != n]) for n, asked in enumerate(grouped(fold[rows])) if len(asked)]
    if not (k := min(k, *(len(others) for _, others in sides))):
        raise NotApplicableError("All rows are of one group.")
    found = np.empty((len(rows), k), np.intp)
    for asked, others in sides:
        found[asked] = others[nearest(pair.layout, k, rows[asked], pair.layout, others)]
    return found


def nearest(space: Space, k: int, rows: Array, among: Space, voters: Array | None = None) -> Array:
    """The positions in `among`, or in its `voters`, nearest to each row. It is kept for shuffled labels."""

    def search() -> Array:
        return space.neighbors(
            k, rows=rows, among=among if voters is None else among.take(voters), exact=True
        )[0]

    return space.shared(("voters", k, rows.tobytes(), None if voters is None else voters.tobytes()), search)


def rare_rows(pair: Pair) -> Array:
    """More rows of the classes that the sample of queries has too few of."""
    labels = pair.labels
    short = _ROWS_OF_A_RARE_CLASS - np.bincount(labels[pair.queries], minlength=len(pair.classes))
    if len(pair.queries) == len(pair) or short.max() <= 0:
        return pair.queries[:0]
    others = np.setdiff1d(np.flatnonzero(short[labels] > 0), pair.queries)
    others = pair.random().permutation(others)
    members = grouped(labels[others], len(short))
    return np.asarray(
        others[np.concatenate([own[:count] for own, count in zip(members, short, strict=True)])]
    )


def class_by_class(pair: Pair, rows: Array) -> Array:
    """An order of `rows` in which every batch of an estimate holds every class. Names play no part in it."""
    first = np.full(len(pair.classes), len(pair))
    np.minimum.at(first, pair.labels[rows], rows)
    return np.concatenate(grouped(np.argsort(np.argsort(first))[pair.labels[rows]]))


def tally(votes: Array, classes: int) -> Array:
    """Each class's votes for each row. A class is a row of the result, as NumPy is slow along short rows."""
    cells = votes * np.intp(len(votes)) + np.arange(len(votes))[:, None]
    return np.bincount(cells.ravel(), minlength=classes * len(votes)).reshape(classes, -1)


def shares_of_win(tallies: Array) -> Array:
    """1 for the class that wins each row's vote, and 1/t for each of t that tie."""
    winners = tallies >= tallies.max(axis=0) * (1 - 1e-9)
    return np.asarray(winners / np.count_nonzero(winners, axis=0))


def balanced(labels: Array, right: Array) -> Callable[[Array], float]:
    """The mean over the classes of `right`, as a function of the positions that are counted."""

    def figure(chosen: Array) -> float:
        counts = np.bincount(labels[chosen])
        return float((np.bincount(labels[chosen], right[chosen])[counts > 0] / counts[counts > 0]).mean())

    return figure


def right_in_words(classes: int) -> Callable[[float], str]:
    chance = f"{1 / classes:.0%}" if classes <= 100 else "under 1%"
    return lambda value: f"puts {value:.0%} of rows among their own class, against {chance} by chance"
