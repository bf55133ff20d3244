"""Doubtful labels, duplicates and outliers, all found among the data's own nearest neighbours.

Here a row is known by its place in the canonical order.
"""

from __future__ import annotations

import numpy as np

from glyphfold.analysis.neighborhoods import intrinsic_dimension, lengths_of
from glyphfold.dataset import Array, Dataset
from glyphfold.runtime.threads import blocks
from glyphfold.space import Neighbors, Space

NEIGHBORS = 15

_VOTERS = 25
_LISTED_DOUBT = 0.2
_TWIN_RATIO, _CROWDED_TWIN_RATIO = 1 / 3, 0.03


def label_doubts(space: Space, probabilities: Array | None) -> tuple[Array, Array, Array]:
    """The rows whose label is in some doubt, the class suggested for each, and the doubt, from 0 to 1.

    The doubt is 0.5 where the likeliest other class is as likely as the row's own. `probabilities`
    has a column for each class. It is averaged with the neighbours' vote unless it is the data itself.
    """
    from scipy.sparse import csr_array

    rows = np.flatnonzero(space.labels >= 0)
    labels, shape = space.labels[rows], (len(rows), len(space.classes))
    if space.kind == "probabilities" and probabilities is not None:
        votes = csr_array(probabilities[rows])
    else:
        near = (space if len(rows) == len(space) else space.take(rows)).neighbors(_VOTERS)
        weights, voted = _vote_weights(lengths_of(space, near).distances), labels[near.indices]
        # A neighbour whose own label is outvoted counts for less.
        weights *= (0.25 + (weights * (voted == labels[:, None])).sum(axis=1))[near.indices]
        weights /= weights.sum(axis=1, keepdims=True)
        votes = csr_array(
            (weights.ravel(), (np.arange(len(rows)).repeat(voted.shape[1]), voted.ravel())), shape
        )
        if probabilities is not None:
            votes = (votes + csr_array(probabilities[rows])) / 2
    suggested, doubt = np.empty(len(rows), np.int64), np.empty(len(rows))
    for part in blocks(len(rows), (1 << 22) // shape[1]):
        shares, own = votes[part].toarray(), (np.arange(part.stop - part.start), labels[part])
        support, shares[own] = shares[own], -1
        suggested[part], doubt[part] = shares.argmax(axis=1), (1 + shares.max(axis=1) - support) / 2
    listed = doubt > _LISTED_DOUBT
    return rows[listed], suggested[listed], np.minimum(doubt[listed], 1)


def class_probabilities(data: Dataset, rows: Array, classes: tuple[str, ...]) -> Array | None:
    """The probabilities of some rows, with a column for each of `classes`."""
    if data.probabilities is None:
        return None
    found = np.zeros((len(rows), len(classes)))
    for column, name in enumerate(data.probability_names):
        found[:, classes.index(name)] = np.nan_to_num(data.probabilities[rows, column])
    return found


def _vote_weights(distances: Array) -> Array:
    """`exp(−4·d/m)`, where m is the mean distance of a row's voters. A row's weights sum to 1."""
    unit = distances.mean(axis=1, keepdims=True)
    weights = np.exp(-4 * distances / np.where(unit > 0, unit, 1))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _among_distinct(space: Space, first_copy: Array) -> tuple[Array, Neighbors]:
    """The first of each set of equal rows, and their neighbours among each other."""
    distinct = np.flatnonzero(first_copy == np.arange(len(space)))
    if len(distinct) < 2:
        return distinct, Neighbors(np.zeros((1, 1), np.int64), np.zeros((1, 1)))
    near = (space if len(distinct) == len(space) else space.take(distinct)).neighbors(NEIGHBORS)
    return distinct, lengths_of(space, near)


def twin_sets(space: Space, first_copy: Array) -> Array:
    """A number for each row, which it shares with its exact and near duplicates.

    Near duplicates are far nearer to each other than to the next row, and than rows usually are: by a
    ratio that chance is unlikely to give any pair, in data of this size and intrinsic dimension.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    distinct, near = _among_distinct(space, first_copy)
    indices, distances = near.indices, near.distances
    close = distances <= space.tie(0.0)
    if distances.shape[1] >= 4:
        ratio = min(_TWIN_RATIO, (0.01 / len(distinct)) ** (1 / intrinsic_dimension(near)))
        usual = np.median(distances[:, -1])
        before_gap = distances[:, :-1] < np.minimum(ratio * distances[:, 1:], _TWIN_RATIO * usual)
        close[:, :-1] |= np.logical_or.accumulate(before_gap[:, ::-1], axis=1)[:, ::-1]
        # A set with more members than there are neighbours shows no gap.
        close |= distances[:, -1:] < min(ratio, _CROWDED_TWIN_RATIO) * usual
    links = csr_array((close[close], (np.nonzero(close)[0], indices[close])), (len(distinct),) * 2)
    sets = np.empty(len(space), np.int64)
    sets[distinct] = connected_components(links, directed=False)[1]
    return np.asarray(sets[first_copy])


def pair_distances(space: Space, first: Array, second: Array) -> Array:
    """The distance from each of some rows to its partner."""
    parts = [space.distances(first[p], space.take(second[p])).diagonal() for p in blocks(len(first), 128)]
    return np.concatenate([np.zeros(0), *parts])


def outliers(space: Space, first_copy: Array) -> tuple[Array, Array]:
    """The rows that lie unusually far from their neighbours, and how many times as far as is usual.

    What is usual is the geometric mean of the median over a row's neighbours and that over all rows.
    A row is listed beyond Tukey's fence, on the logarithm of that ratio.
    """
    distinct, near = _among_distinct(space, first_copy)
    indices, reach = near.indices, near.distances.mean(axis=1)
    if not reach.any():
        return np.zeros(0, np.int64), np.zeros(0)
    overall = np.median(reach[reach > 0])
    ratios = np.empty(len(space))
    ratios[distinct] = reach / np.sqrt(overall * np.maximum(np.median(reach[indices], axis=1), overall / 10))
    low, high = np.quantile(ratios[distinct], [0.25, 0.75])
    listed = np.flatnonzero(ratios[first_copy] > max(1.05, high * (high / max(low, high / 4)) ** 1.5))
    return listed, ratios[first_copy[listed]]
