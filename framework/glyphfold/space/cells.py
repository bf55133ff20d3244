"""Approximate neighbours by an inverted file: each row looks only in the cells of its nearest pivots.

It asks nothing of the metric but blocks of distances, so a plugin's metric gets it too.
"""

from __future__ import annotations

from collections.abc import Callable
from math import isqrt

import numpy as np

from glyphfold.dataset import Array, grouped
from glyphfold.runtime.threads import blocks, in_threads, shares
from glyphfold.space.geometry import Points

Measure = Callable[[Points, Array], Array]
"""`measure(points, rows)`: in single precision, what orders the distances from those rows to some targets."""

_BLOCK_CELLS = 1 << 17  # a block stays in the second cache
_TASK_ROWS = 8192
_TASK_PAIRS = 2e8


class Cells:
    """The targets of a search, each in the cell of its nearest pivot."""

    def __init__(self, targets: Points) -> None:
        self._targets = targets
        self._by_products = targets.is_vector_space and targets.distance.norm == 2
        count = 2 * isqrt(len(targets))
        self._pivots = targets[_evenly(len(targets), count)]
        some = self._pivots[:64]
        apart = some.measurer()(some)
        typical = float(np.median(apart[apart > 0])) if apart.any() else 1.0
        self._unit = typical**0.5 if self._by_products and targets.distance.squared else typical
        self._to_pivots = self._measure(self._pivots, np.arange(count))
        sample = targets[_evenly(len(targets), 24 * count)]
        for _ in range(3 if targets.is_vector_space else 0):  # steps of k-means
            cells = grouped(self._homes(sample))
            means = np.array([sample.points[rows].mean(axis=0) for rows in cells if len(rows)])
            self._pivots = Points(means, targets.distance)
            self._to_pivots = self._measure(self._pivots, np.arange(len(means)))
        self.homes = self._homes(targets)
        self._members = grouped(self.homes, len(self))
        self._measures = in_threads(lambda rows: self._measure(targets, rows), self._members)

    def __len__(self) -> int:
        return len(self._pivots)

    def turns(self, rows: Array, others: Array) -> Array:
        """For each of `rows`, after how many other cells its search would come to each of its `others`."""
        places = np.argsort(np.argsort(self._to_pivots(self._targets, rows), axis=1, kind="stable"), axis=1)
        return np.take_along_axis(places, self.homes[others], axis=1)

    def search(
        self, queries: Points, k: int, probes: int, fewest: int, keep: Callable[[Array, Array, Array], None]
    ) -> None:
        """Call `keep(rows, indices, distances)` with the `k` nearest targets in `probes` cells of each query.

        A query whose cells hold fewer than `fewest` targets gets indices of −1.
        """
        homes = self.homes if queries is self._targets else self._homes(queries)
        # Queries of nearby cells then share a task, and visit the same cells.
        districts = self._to_pivots(self._pivots, _evenly(len(self), isqrt(len(self)))).argmin(axis=0)
        order = np.concatenate(grouped(np.argsort(np.argsort(districts, kind="stable"))[homes]))

        sizes = np.bincount(self.homes, minlength=len(self))

        def task(part: slice) -> None:
            rows = order[part]
            pivots = _Nearest(len(rows), probes)
            pivots.add(self._to_pivots, queries, rows, np.arange(len(rows)), np.arange(len(self)))
            visits, found = pivots.sorted()[0], _Nearest(len(rows), k)
            # The nearest cell first: it sets a bound, which the other cells then seldom beat.
            for cells in (visits[:, :1], visits[:, 1:]):
                for cell, asking in enumerate(grouped(cells.ravel(), len(self))):
                    if len(asking) and len(self._members[cell]):
                        found.add(
                            self._measures[cell], queries, rows, asking // cells.shape[1], self._members[cell]
                        )
                found.cut_down()
            indices, figures = found.sorted()
            few = sizes[visits].sum(axis=1) < fewest
            indices[few], figures[few] = -1, 0
            keep(rows, indices, self._distances(figures))

        most = int(np.clip(_TASK_PAIRS * len(self) / (probes * len(self._targets)), 1024, _TASK_ROWS))
        in_threads(task, shares(len(queries), 1024, most), "Finding neighbours")

    def _homes(self, points: Points) -> Array:
        def task(part: slice) -> Array:
            rows = np.arange(part.start, part.stop)
            runs = blocks(len(rows), max(64, _BLOCK_CELLS // len(self)))
            return np.concatenate([self._to_pivots(points, rows[run]).argmin(axis=1) for run in runs])

        return np.concatenate(in_threads(task, shares(len(points), 1024, _TASK_ROWS)))

    def _measure(self, targets: Points, members: Array) -> Measure:
        from glyphfold.space.cell_kernels import extend, remeasure

        scale = 1 / self._unit
        if not self._by_products or not len(members):
            measure = targets[members].measurer() if len(members) else None

            def rounded(points: Points, rows: Array) -> Array:
                block = measure(points[rows])  # type: ignore[misc]
                return np.asarray(np.abs(np.minimum(block * scale, np.finfo(np.float32).max)), np.float32)

            return rounded
        # With its squared length beside each point, one product gives the squared distances.
        centre = np.sort(targets.points[members[:5]], axis=0)[min(len(members), 5) // 2]
        theirs, width = extend(targets.points, members, centre, scale), len(centre)
        theirs = np.vstack([-2 * theirs[:, :width].T, theirs[:, width + 1], theirs[:, width]])

        def by_products(points: Points, rows: Array) -> Array:
            extended = extend(points.points, rows, centre, scale)
            block: Array = extended @ theirs
            remeasure(block, extended, points.points, rows, targets.points, members, scale)
            return block

        return by_products

    def _distances(self, figures: Array) -> Array:
        if not self._by_products:
            return figures * np.float64(self._unit)
        squared = self._targets.distance.squared
        return figures * np.float64(self._unit**2) if squared else np.sqrt(figures) * np.float64(self._unit)


class _Nearest:
    """For each of some rows, the `k` nearest of the targets that it has met so far."""

    def __init__(self, rows: int, k: int) -> None:
        from glyphfold.space.cell_kernels import RUN

        self._k, self._keys = k, np.empty((rows, 2 * k + RUN + 8), np.int64)
        self._counts, self._bounds = np.zeros(rows, np.int64), np.full(rows, np.iinfo(np.int32).max, np.int32)

    def add(self, measure: Measure, points: Points, rows: Array, asking: Array, members: Array) -> None:
        from glyphfold.space.cell_kernels import collect

        for run in blocks(len(asking), max(64, _BLOCK_CELLS // len(members))):
            bits = measure(points, rows[asking[run]]).view(np.int32)
            collect(bits, asking[run], members, self._k, self._keys, self._counts, self._bounds)

    def cut_down(self) -> None:
        from glyphfold.space.cell_kernels import cut_down

        cut_down(self._k, self._keys, self._counts, self._bounds)

    def sorted(self) -> tuple[Array, Array]:
        self.cut_down()
        keys = np.sort(self._keys[:, : self._k], axis=1)
        return keys.astype(np.int32), (keys >> 32).astype(np.int32).view(np.float32)


def _evenly(total: int, count: int) -> Array:
    return np.linspace(0, total - 1, min(total, count)).astype(np.int64)
