"""Nearest neighbours under any metric: exactly while that is quick, else in the nearest cells."""

from __future__ import annotations

from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from glyphfold.dataset import Array, grouped
from glyphfold.runtime.threads import blocks, in_threads, shares
from glyphfold.space.blockwise import block_rows, each_block, work_of
from glyphfold.space.distance import RELATIVE_TIE
from glyphfold.space.geometry import Geometry, Points

_EXACT_WORK = 1.5e10  # about a fifth of a second
_TILED_ROWS, _TILED_QUERIES = 500, 100
_TREE_DIMENSIONS = 8
_PROBES = 10


class Neighbors(NamedTuple):
    """Each row's nearest other rows, nearest first."""

    indices: Array
    distances: Array
    exact: bool = True


def nearest(queries: Geometry, targets: Geometry, k: int, own: Array | None, *, exact: bool) -> Neighbors:
    """The `k` nearest targets of each query. `own` gives each query's place among the targets, to skip.

    With `exact`, none is missed and ties go to the lower position.
    """
    own = np.full(len(queries), -1) if own is None else own.astype(np.int64)
    work = work_of(len(queries), len(targets), targets.cost)
    if not isinstance(targets, Points) or not isinstance(queries, Points):
        return _by_blocks(queries, targets, k, own)
    if targets.is_spatial and len(targets) > max(_TILED_ROWS, 10 * k) and len(queries) > _TILED_QUERIES:
        return _by_tiles(queries, targets, k, own)
    if exact:
        return _by_blocks(queries, targets, k, own)
    if targets.is_vector_space and targets.points.shape[1] <= _TREE_DIMENSIONS and work > _EXACT_WORK / 20:
        return _by_tree(queries, targets, k, own)
    if work <= _EXACT_WORK or len(targets) < max(2000, 50 * k):
        return _by_blocks(queries, targets, k, own)
    return _by_cells(queries, targets, k, own)


def _blank(queries: int, k: int) -> tuple[Array, Array]:
    return np.empty((queries, k), np.int64), np.empty((queries, k))


def _by_blocks(queries: Geometry, targets: Geometry, k: int, own: Array) -> Neighbors:
    rounding = targets.rounding

    def search(rows: slice, block: Array) -> tuple[Array, Array]:
        from glyphfold.space.rank_kernels import select

        found = _blank(len(block), k)
        select(block, own[rows], RELATIVE_TIE, rounding, *found)
        return found

    found = [_blank(0, k), *each_block(queries, targets, search, "Finding neighbours")]
    return Neighbors(*map(np.concatenate, zip(*found, strict=True)))  # type: ignore[arg-type]


def _by_tiles(queries: Points, targets: Points, k: int, own: Array) -> Neighbors:
    """Exactly, in a layout: only the tiles of rows that lie near a query are measured."""
    from glyphfold.space.tile_kernels import Room, Tiles, search

    tiles, found = targets.indexes.once("tiles", lambda: Tiles.of(targets.points)), _blank(len(queries), k)
    points, homes = tiles.locate(queries.points)
    order = np.argsort(homes)  # successive queries then find their tiles in the cache

    def fill(part: slice) -> None:
        search(tiles, points, homes, own, order[part], (RELATIVE_TIE, targets.rounding), Room.of(k), *found)

    in_threads(fill, shares(len(queries), 200, 4096), "Finding neighbours")
    return Neighbors(*found)


def _by_tree(queries: Points, targets: Points, k: int, own: Array) -> Neighbors:
    from scipy.spatial import cKDTree

    tree = targets.indexes.once("tree", lambda: cKDTree(targets.points, balanced_tree=False))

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

    pivots = targets.indexes.once("pivots", lambda: _pivots(targets))
    probed = _cells_near(queries, pivots, min(_PROBES, len(pivots)))

    def sort_into_cells() -> tuple[list[Array], list[Any]]:
        homes = probed if queries is targets else _cells_near(targets, pivots, 1)
        members = grouped(homes[:, 0], len(pivots))
        return members, [targets[rows].measurer() if len(rows) else None for rows in members]

    members, measures = targets.indexes.once("cells", sort_into_cells)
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

    in_threads(search, shares(len(queries), 2048, 8192), "Finding neighbours")
    if len(short := np.flatnonzero(found.indices[:, -1] < 0)):
        found.indices[short], found.distances[short], _ = _by_blocks(queries[short], targets, k, own[short])
    return found


def _cells_near(rows: Points, pivots: Points, count: int) -> Array:
    return _by_blocks(rows, pivots, count, np.full(len(rows), -1)).indices


def _pivots(targets: Points) -> Points:
    """About √N rows, evenly spaced; where points can be averaged, moved by a few steps of k-means."""
    count = isqrt(len(targets)) * 3 // 2
    pivots = targets[np.linspace(0, len(targets) - 1, count).astype(int)]
    if targets.is_vector_space:
        sample = targets[np.linspace(0, len(targets) - 1, min(len(targets), 40 * count)).astype(int)]
        for _ in range(4):
            homes = _cells_near(sample, pivots, 1)[:, 0]
            means = [sample.points[rows].mean(axis=0) for rows in grouped(homes, len(pivots)) if len(rows)]
            pivots = Points(np.array(means), targets.distance)
    return pivots
