"""Nearest neighbours under any metric: exactly while that is quick, else in the nearest cells."""

from __future__ import annotations

import threading
from collections.abc import Callable
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from glyphfold.dataset import Array, grouped
from glyphfold.parallel import blocks, in_threads
from glyphfold.space.distance import RELATIVE_TIE
from glyphfold.space.geometry import Geometry, Points

_EXACT_WORK = 1.5e10  # about a fifth of a second
_SELECTING = 50  # the work of looking at one distance, in the units of `Geometry.cost`
_TREE_DIMENSIONS = 8
_PROBES = 10


class Neighbors(NamedTuple):
    """Each row's nearest other rows, nearest first."""

    indices: Array
    distances: Array
    exact: bool = True


def block_rows(targets: int, cost: float = 1) -> int:
    """Query rows in a block of distances: enough to repay reading the targets, few enough to stay small."""
    in_cache = max(64 if cost > 8 else 1, (1 << 18) // max(1, targets))
    return max(1, min(in_cache, (1 << 25) // max(1, targets)))


def nearest(queries: Geometry, targets: Geometry, k: int, own: Array | None, *, exact: bool) -> Neighbors:
    """The `k` nearest targets of each query. `own` gives each query's place among the targets, to skip.

    With `exact`, every distance is measured and ties go to the lower position.
    """
    own = np.full(len(queries), -1) if own is None else own.astype(np.int64)
    work = len(queries) * len(targets) * (targets.cost + _SELECTING)
    if exact or not isinstance(targets, Points) or not isinstance(queries, Points):
        return _by_blocks(queries, targets, k, own)
    if targets.is_vector_space and targets.points.shape[1] <= _TREE_DIMENSIONS and work > _EXACT_WORK / 20:
        return _by_tree(queries, targets, k, own)
    if work <= _EXACT_WORK or len(targets) < max(2000, 50 * k):
        return _by_blocks(queries, targets, k, own)
    return _by_cells(queries, targets, k, own)


def each_block(
    queries: Geometry, targets: Geometry, use: Callable[[slice, Array], Any], title: str
) -> list[Any]:
    """`use(queries, distances)` for each block of the queries, in order, on all cores."""
    measure, step = targets.measurer(), block_rows(len(targets), targets.cost)
    buffers = threading.local()  # fresh pages for each block would cost a third more

    def run(part: slice) -> list[Any]:
        if not hasattr(buffers, "block"):
            buffers.block = np.empty((min(step, len(queries)), len(targets)))
        runs = [slice(start, min(start + step, part.stop)) for start in range(part.start, part.stop, step)]
        return [use(rows, measure(queries[rows], buffers.block[: rows.stop - rows.start])) for rows in runs]

    parts = blocks(len(queries), step * max(1, (1 << 22) // (step * len(targets))))
    return [result for results in in_threads(run, parts, title) for result in results]


def _by_blocks(queries: Geometry, targets: Geometry, k: int, own: Array) -> Neighbors:
    from glyphfold.space.rank_kernels import select

    found = Neighbors(np.empty((len(queries), k), np.int64), np.empty((len(queries), k)))

    def search(rows: slice, block: Array) -> None:
        select(block, own[rows], RELATIVE_TIE, targets.rounding, found.indices[rows], found.distances[rows])

    each_block(queries, targets, search, "Finding neighbours")
    return found


def _by_tree(queries: Points, targets: Points, k: int, own: Array) -> Neighbors:
    from scipy.spatial import cKDTree

    tree = cKDTree(targets.points, balanced_tree=False)

    def search(part: slice) -> tuple[Array, Array]:
        distances, indices = tree.query(queries.points[part], k + 1, p=targets.distance.norm)
        skipped = indices == own[part, None]
        skipped[:, -1] |= ~skipped.any(axis=1)
        return indices[~skipped].reshape(-1, k), distances[~skipped].reshape(-1, k)

    found = in_threads(search, blocks(len(queries), 4096), "Finding neighbours")
    indices, distances = map(np.concatenate, zip(*found, strict=True))
    return Neighbors(indices, distances**2 if targets.distance.squared else distances)


def _by_cells(queries: Points, targets: Points, k: int, own: Array) -> Neighbors:
    """An inverted file: each query looks only in the cells of its nearest pivots.

    It asks nothing of the metric but blocks of distances, so a plugin's metric gets it too.
    """
    from glyphfold.space.rank_kernels import merge

    pivots = _pivots(targets)
    probes = min(_PROBES, len(pivots))
    probed = _by_blocks(queries, pivots, probes, np.full(len(queries), -1)).indices
    homes = (
        probed if queries is targets else _by_blocks(targets, pivots, 1, np.full(len(targets), -1)).indices
    )
    members = grouped(homes[:, 0], len(pivots))
    measures = [targets[rows].measurer() if len(rows) else None for rows in members]
    found = Neighbors(np.full((len(queries), k), -1), np.full((len(queries), k), np.inf), exact=False)
    by_home = np.argsort(probed[:, 0], kind="stable")

    def search(part: slice) -> None:
        rows = by_home[part]
        # The home cell first: it sets a tight bound, which the other cells then seldom beat.
        for cells in (probed[rows, :1], probed[rows, 1:]):
            for cell, visits in enumerate(grouped(cells.ravel(), len(pivots))):
                measure: Any = measures[cell]
                for run in blocks(len(visits) if measure else 0, block_rows(len(members[cell]), 99)):
                    asking = rows[visits[run] // cells.shape[1]]
                    merge(
                        measure(queries[asking]), asking, members[cell], own, found.indices, found.distances
                    )

    in_threads(search, blocks(len(queries), 8192), "Finding neighbours")
    if len(short := np.flatnonzero(found.indices[:, -1] < 0)):
        found.indices[short], found.distances[short], _ = _by_blocks(queries[short], targets, k, own[short])
    return found


def _pivots(targets: Points) -> Points:
    """About √N rows, evenly spaced; where points can be averaged, moved by a few steps of k-means."""
    count = isqrt(len(targets)) * 3 // 2
    pivots = targets[np.linspace(0, len(targets) - 1, count).astype(int)]
    if targets.is_vector_space:
        sample = targets[np.linspace(0, len(targets) - 1, min(len(targets), 40 * count)).astype(int)]
        for _ in range(4):
            homes = _by_blocks(sample, pivots, 1, np.full(len(sample), -1)).indices[:, 0]
            means = [sample.points[rows].mean(axis=0) for rows in grouped(homes, len(pivots)) if len(rows)]
            pivots = Points(np.array(means), targets.distance)
    return pivots
