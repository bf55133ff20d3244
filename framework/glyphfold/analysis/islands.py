"""Which clumps of a picture have no gap between them in the data.

Clumps are joined in order of how many neighbours they share, unless the data has a gap between them:
empty space, a saddle in its density where they meet, or a valley along the line between their means.
Sets are tested as they grow, since a valley too shallow to show between two clumps shows between two topics.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from glyphfold.analysis.neighborhoods import intrinsic_dimension, is_squared, lengths_of
from glyphfold.analysis.sampling import Sample
from glyphfold.dataset import Array, grouped
from glyphfold.space import Neighbors, Space

_NEIGHBORS = 14
_LANDMARKS = 60  # rows of each clump that stand for its mean
_LEAST_KEPT = 0.5  # a set that keeps less of its rows' neighbours is part of something larger
_DENSER = 0.62  # at least this share of a set's own edges are denser than a saddle
_NARROW = 0.5  # a neck has under this share of the edges that tie one clump to the rest of its set
_CONTACTS, _ROWS_PER_DIMENSION = 3, 15
_EMPTY_BY_CHANCE = 3e-4
_DEPTH, _DEVIATIONS = 0.5, 4.0  # a valley is this much lower than both peaks, and by this many errors


class ClumpGraph:
    """How the clumps of a sample of rows relate in the data. Every clump has a row in the sample."""

    def __init__(self, space: Space, sample: Sample, count: int) -> None:
        from scipy.sparse import csr_array

        self._sample = sample
        clumps = sample.sets
        k = min(_NEIGHBORS, max(2, len(space) // 6))
        near = lengths_of(space, space.neighbors(3 * k // 2, exact=True))
        self._ends = ends = clumps[near.indices[:, :k]]
        self._lengths = near.distances[:, :k]
        self._dimension = intrinsic_dimension(near)
        density = _log_density(near, sample.weights, self._dimension)
        self._heights = np.minimum(density[:, None], density[near.indices[:, :k]])
        """The log density along each edge: that of its sparser end."""
        pairs = (clumps[:, None] * count + ends).ravel()
        self.edges: Array = np.bincount(pairs, minlength=count**2).reshape(count, count).astype(float)
        """How many rows' neighbours lead from each clump to each."""
        self.sizes: Array = np.bincount(clumps, sample.weights, count)

        marks = np.concatenate([members[:_LANDMARKS] for members in grouped(clumps)])
        of_marks = csr_array((np.ones(len(marks)), (clumps[marks], np.arange(len(marks)))))
        power = 1 if is_squared(space) else 2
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
        for chosen in (first, second):
            size = len(self.rows_of(chosen))
            most = size * min(self._ends.shape[1], size - 1)
            if self.edges[np.ix_(chosen, chosen)].sum() <= _LEAST_KEPT * most:
                return False
        sides = np.zeros(len(self.sizes), np.int8)
        sides[first], sides[second] = 1, 2
        rows = np.flatnonzero(sides[self._sample.sets])
        # An edge is of kind 1 within the first set, 4 within the second, and 2 between them.
        kinds = sides[self._sample.sets[rows], None] * sides[self._ends[rows]]
        return (
            self._has_void(self._lengths[rows], kinds)
            or self._has_saddle(first, second, self._heights[rows], kinds)
            or self._thins_out(first, second)
        )

    def _has_void(self, lengths: Array, kinds: Array) -> bool:
        """Whether even the shortest edge between two sets is far longer than those within them."""
        usual = max(np.quantile(lengths[kinds == kind], 0.9) for kind in (1, 4))
        return bool(lengths[kinds == 2].min() > (1.1 + 2 / self._dimension) * usual)

    def _has_saddle(self, first: Array, second: Array, heights: Array, kinds: Array) -> bool:
        """Whether the data is clearly sparser along the edges between two sets than along those in each."""
        across, sizes = heights[kinds == 2], np.array([len(self.rows_of(c)) for c in (first, second)])
        # A saddle is the highest pass. In many dimensions some edge is always dense, so the median counts.
        saddle = np.quantile(across, 0.5 + 0.4 * min(1, 3 / self._dimension) ** 2)
        for side, chosen in enumerate((first, second)):
            # Of the larger set, only as many rows count as the smaller has: its densest.
            within = np.sort(heights[kinds == (side + 1) ** 2])
            within = within[int(len(within) * (1 - sizes.min() / sizes[side])) :]
            # A picture is cut where chance has left the fewest rows, which matters most in few dimensions.
            margin = 0.05 + 1.9 / self._dimension + 1.5 / np.sqrt(sizes.min())
            inner = self.edges[np.ix_(chosen, chosen)] * ~np.eye(len(chosen), dtype=bool)
            if len(across) < _NARROW * (inner + inner.T).sum(axis=1).max():
                margin /= 2
            if np.median(within) < saddle + margin or np.mean(within > saddle) < _DENSER:
                return False
        return True

    def _thins_out(self, first: Array, second: Array) -> bool:
        """Whether the projection has a valley at each of the places where two sets meet most.

        Only the clumps around such a place count, since the means of curved sets say little.
        """
        across = self.edges[np.ix_(first, second)] + self.edges[np.ix_(second, first)].T
        for contact in np.argsort(-across, axis=None, kind="stable")[: min(_CONTACTS, (across > 0).sum())]:
            i, j = np.unravel_index(contact, across.shape)
            if not self._has_valley(self._grown(first, across[:, j] > 0), self._grown(second, across[i] > 0)):
                return False
        return True

    def _grown(self, chosen: Array, around: Array) -> Array:
        """Those of the `chosen` clumps that are `around`, and the next ones until they have enough rows.

        In more dimensions it takes more rows before a set can curve.
        """
        sizes, around = np.bincount(self._sample.sets)[chosen], around.copy()
        links = self.edges[np.ix_(chosen, chosen)] + self.edges[np.ix_(chosen, chosen)].T
        while sizes[around].sum() < _ROWS_PER_DIMENSION * self._dimension and not around.all():
            around[np.argmax(np.where(around, -1, links @ around / sizes))] = True
        return np.asarray(chosen[around])

    def _has_valley(self, first: Array, second: Array) -> bool:
        near, far = self.rows_of(first), self.rows_of(second)
        rows = np.concatenate([near, far])
        # Between Euclidean points, this difference is linear along the line through the two means.
        along = self.remoteness(first, rows) - self.remoteness(second, rows)
        start, end = np.median(along[: len(near)]), np.median(along[len(near) :])
        if end <= start:
            return False
        # Few rows show no significant valley, but may leave a stretch empty that even rows would not.
        empty = np.clip((along[len(near) :].min() - along[: len(near)].max()) / (2 * (end - start)), 0, 1)
        if len(rows) * (1 - empty) ** (2 * min(len(near), len(far))) < _EMPTY_BY_CHANCE:
            return True
        return _has_dip((along - start) / (end - start), self._sample.weights[rows])


def _log_density(near: Neighbors, weights: Array, dimension: float) -> Array:
    """Up to a constant: the rows in each row's neighbourhood, over its volume in the intrinsic dimension."""
    radii = near.distances[:, -1]
    radii = np.maximum(radii, np.min(radii[radii > 0], initial=np.inf) if radii.any() else 1)
    return np.asarray(np.log(weights[near.indices].sum(axis=1)) - dimension * np.log(radii))


def _has_dip(along: Array, weights: Array) -> bool:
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
