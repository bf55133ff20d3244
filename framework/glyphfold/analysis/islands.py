"""Which clumps of a picture have no gap between them in the data.

Clumps are joined in order of how many neighbours they share. Before two sets of clumps are joined, their
rows are projected on the line between their means, and a valley in that projection keeps them apart.
Sets are tested as they grow, since a valley too shallow to show in two clumps shows in two topics.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from glyphfold.analysis.sampling import Sample
from glyphfold.dataset import Array, grouped
from glyphfold.space import Space

NEIGHBORS = 10

_LANDMARKS = 60  # rows of each clump that stand for its mean
_LEAST_KEPT = 0.5  # a set that keeps less of its rows' neighbours is part of something larger
_CONTACTS = 3
_DEPTH, _DEVIATIONS = 0.6, 3.3  # a valley is this much lower than both peaks, and by this many errors


class ClumpGraph:
    """How the clumps of a sample of rows relate in the data. Every clump has a row in the sample."""

    def __init__(self, space: Space, sample: Sample, count: int) -> None:
        from scipy.sparse import csr_array

        self._sample = sample
        clumps = sample.sets
        k = min(NEIGHBORS, max(2, len(space) // 6))
        ends = clumps[space.neighbors(k, exact=True).indices]
        both = (ends >= 0) & (clumps >= 0)[:, None]
        pairs = (clumps[:, None] * count + ends)[both]
        self.edges: Array = np.bincount(pairs, minlength=count**2).reshape(count, count).astype(float)
        """How many rows' neighbours lead from each clump to each."""
        self.sizes: Array = np.bincount(clumps + 1, sample.weights, count + 1)[1:]

        marks = np.concatenate([members[:_LANDMARKS] for members in grouped(clumps + 1)[1:]])
        of_marks = csr_array((np.ones(len(marks)), (clumps[marks], np.arange(len(marks)))))
        power = 1 if space.distance is not None and space.distance.squared else 2
        sums = space.map_distances(
            lambda _, distances: (of_marks @ (distances**power).T).T, np.arange(len(space)), space.take(marks)
        )
        others = np.tile(of_marks.sum(axis=1), (len(space), 1))
        others[marks, clumps[marks]] -= 1  # a row has no part in the mean that it is held against
        self._squares = sums / np.maximum(others, 1)

    def remoteness(self, chosen: Array, rows: Array) -> Array:
        """Some rows' mean squared distance to the rows of the `chosen` clumps."""
        shares = self.sizes[chosen] / self.sizes[chosen].sum()
        return np.asarray(self._squares[np.ix_(rows, chosen)] @ shares)

    def rows_of(self, chosen: Array) -> Array:
        """The rows of the sample that lie in the `chosen` clumps."""
        return np.flatnonzero(np.isin(self._sample.sets, chosen))

    def islands(self) -> Array:
        """Each clump's island."""
        return join(self.edges, np.arange(len(self.sizes)), accept=lambda a, b: not self._has_gap(a, b))

    def _has_gap(self, first: Array, second: Array) -> bool:
        """Whether there is a valley wherever two sets of clumps meet.

        Only clumps around a point of contact count, since the means of curved sets say little.
        """
        if any(self.edges[np.ix_(c, c)].sum() < _LEAST_KEPT * self.edges[c].sum() for c in (first, second)):
            return False
        across = self.edges[np.ix_(first, second)] + self.edges[np.ix_(second, first)].T
        for contact in np.argsort(-across, axis=None, kind="stable")[: min(_CONTACTS, (across > 0).sum())]:
            i, j = np.unravel_index(contact, across.shape)
            if not self._has_valley(first[across[:, j] > 0], second[across[i] > 0]):
                return False
        return True

    def _has_valley(self, first: Array, second: Array) -> bool:
        near, far = self.rows_of(first), self.rows_of(second)
        rows = np.concatenate([near, far])
        # Between Euclidean points, this difference is linear along the line through the two means.
        along = self.remoteness(first, rows) - self.remoteness(second, rows)
        start, end = np.median(along[: len(near)]), np.median(along[len(near) :])
        return end > start and has_valley((along - start) / (end - start), self._sample.weights[rows])


def has_valley(along: Array, weights: Array) -> bool:
    """Whether weighted values, with one clump about 0 and one about 1, thin out between the two."""
    order = np.argsort(along)
    totals, squares = (np.concatenate([[0], np.cumsum(w[order])]) for w in (weights, weights**2))
    centres = np.linspace(-0.3, 1.3, 33)
    for width in (0.4, 0.2):
        low, high = np.searchsorted(along[order], [centres - width / 2, centres + width / 2])
        counts, variances = totals[high] - totals[low], squares[high] - squares[low]
        for valley in np.flatnonzero((centres > 0.1) & (centres < 0.9)):
            peaks = [np.argmax(counts[:valley]), valley + np.argmax(counts[valley:])]
            errors = np.sqrt(variances[peaks] + variances[valley])
            if (
                counts[valley] < np.minimum(_DEPTH * counts[peaks], counts[peaks] - _DEVIATIONS * errors)
            ).all():
                return True
    return False


def join(
    edges: Array,
    sets: Array,
    *,
    allowed: Array | None = None,
    accept: Callable[[Array, Array], bool] = lambda first, second: True,
    least: float = 0.0,
    fewest: int = 1,
) -> Array:
    """Join `sets` of clumps two at a time, the most closely linked first, and return each clump's new set.

    Two sets' link is the number of `edges` between them, over what chance would give. Joining stops at
    a link of `least`, or at `fewest` sets. It needs an `allowed` pair of clumps, and `accept`'s consent.
    """
    member = np.eye(sets.max() + 1)[sets]
    between = member.T @ (edges + edges.T) @ member
    may = np.ones(between.shape, bool) if allowed is None else member.T @ allowed @ member > 0
    refused, degrees, sets = np.eye(len(may), dtype=bool), between.sum(axis=1), sets.copy()
    left = len(may)
    while left > fewest:
        links = between * (may & ~refused) * degrees.sum() / np.maximum(1, np.outer(degrees, degrees))
        a, b = np.unravel_index(np.argmax(links), links.shape)
        if links[a, b] <= least:
            break
        if not accept(np.flatnonzero(sets == a), np.flatnonzero(sets == b)):
            refused[a, b] = refused[b, a] = True
            continue
        sets[sets == b], left = a, left - 1
        degrees[a], degrees[b] = degrees[a] + degrees[b], 0
        between[a] = between[:, a] = between[a] + between[b]
        may[a] = may[:, a] = may[a] | may[b]
        between[b] = between[:, b] = 0
        refused[a] = refused[:, a] = np.arange(len(may)) == a
    return np.unique_inverse(sets).inverse_indices
