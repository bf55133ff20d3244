"""Nearest neighbours under any metric: exactly while that is quick, else approximately, with their recall."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from glyphfold.dataset import Array, dense
from glyphfold.runtime.threads import in_threads, one_blas_thread, shares
from glyphfold.space.blockwise import each_block, work_of
from glyphfold.space.cells import Cells
from glyphfold.space.distance import RELATIVE_TIE
from glyphfold.space.geometry import Geometry, Points

USUAL_DEPTH = 90
"""One search for this many neighbours serves every built-in method at its default options."""

_EXACT_WORK = 2.5e10  # about a fifth of a second
_TREE_DIMENSIONS = 4
_TREE_ROWS, _TREE_QUERIES = 1500, 100
_MOST_TIED = 1024
_CHECKED_ROWS = 300
_RECALLS = {1: 0.95, 10: 0.97, USUAL_DEPTH: 0.93}  # well clear of 90%, as they are measured on a sample
_MOST_PROBED = 0.5  # of the cells; an exact search is then about as quick


class Neighbors(NamedTuple):
    """Each row's nearest other rows, nearest first."""

    indices: Array
    distances: Array
    exact: bool = True

    @property
    def recall(self) -> float:
        """The share of the true neighbours that are among them, measured on a sample of the rows."""
        return 1.0

    def first(self, k: int) -> Neighbors:
        """Only the `k` nearest."""
        return Neighbors(self.indices[:, :k], self.distances[:, :k], self.exact)


class _Approximate(Neighbors):
    found: Array
    """For each rank, the share of the sample's true neighbours that the search reached."""

    @classmethod
    def of(cls, indices: Array, distances: Array, found: Array) -> _Approximate:
        neighbors = cls(indices, distances, exact=False)
        neighbors.found = found
        return neighbors

    @property
    def recall(self) -> float:
        return float(self.found[: self.indices.shape[1]].mean())

    def first(self, k: int) -> Neighbors:
        return self.of(self.indices[:, :k], self.distances[:, :k], self.found)


def nearest(queries: Geometry, targets: Geometry, k: int, own: Array | None, *, exact: bool) -> Neighbors:
    """The `k` nearest targets of each query. `own` gives each query's place among the targets, to skip.

    With `exact`, none is missed and ties go to the lower position. Up to `USUAL_DEPTH`, the first neighbours
    are the same however many are asked for.
    """
    own = np.full(len(queries), -1) if own is None else own.astype(np.int64)
    if isinstance(targets, Points) and isinstance(queries, Points):
        narrow = targets.is_vector_space and targets.points.shape[1] <= _TREE_DIMENSIONS
        if narrow and len(targets) > max(_TREE_ROWS, 10 * k) and len(queries) > _TREE_QUERIES:
            return _by_tree(queries, targets, k, own)
        quick = work_of(len(queries), len(targets), targets.cost) <= _EXACT_WORK
        if not exact and not quick and len(targets) >= 40 * max(k, USUAL_DEPTH):
            with one_blas_thread():  # its rounding would depend on the threads
                return _by_cells(queries, targets, k, own)
    return _by_blocks(queries, targets, k, own)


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


def _by_tree(queries: Points, targets: Points, k: int, own: Array) -> Neighbors:
    """A tree breaks ties as it likes, so it is asked for more rows until the last tie is seen whole."""
    from scipy.spatial import cKDTree

    tree = targets.indexes.once("tree", lambda: cKDTree(targets.points, balanced_tree=False))
    found, points = Neighbors(*_blank(len(queries), k)), dense(queries.points)

    def search(rows: Array) -> Array:
        depth = k + 2
        while len(rows) and depth <= min(max(_MOST_TIED, k + 2), len(targets)):
            distances, indices = tree.query(points[rows], depth, p=targets.distance.norm)
            indices, distances = _without_own(indices, distances, own[rows])
            distances = distances**2 if targets.distance.squared else distances
            apart = np.diff(distances, axis=1) > distances[:, 1:] * RELATIVE_TIE + targets.rounding
            if len(tied := np.flatnonzero(~apart.all(axis=1))):
                ties = np.pad(apart[tied].cumsum(axis=1), ((0, 0), (1, 0)))
                indices[tied] = np.sort(ties * len(targets) + indices[tied], axis=1) % len(targets)
            found.indices[rows], found.distances[rows] = indices[:, :k], distances[:, :k]
            rows, depth = rows[~apart[:, k - 1 :].any(axis=1)], 2 * depth
        return rows

    order = tree.indices if queries is targets else np.arange(len(queries))  # nearby queries share the cache
    parts = [order[part] for part in shares(len(queries), 500, 4096)]
    if len(crowded := np.concatenate(in_threads(search, parts, "Finding neighbours"))):
        found.indices[crowded], found.distances[crowded], _ = _by_blocks(
            queries[crowded], targets, k, own[crowded]
        )
    return found


def _by_cells(queries: Points, targets: Points, k: int, own: Array) -> Neighbors:
    """It searches as many cells as it takes to find nearly all true neighbours of a sample of rows."""
    cells, depth = targets.indexes.once("cells", lambda: Cells(targets)), max(k, USUAL_DEPTH)

    def sampled_turns() -> Array:
        rows = np.arange(_CHECKED_ROWS) * len(targets) // _CHECKED_ROWS
        return cells.turns(rows, _by_blocks(targets[rows], targets, depth, rows).indices)

    turns = targets.indexes.once(("turns", depth), sampled_turns)
    goals = _RECALLS | {depth: _RECALLS[USUAL_DEPTH]}
    probes = 1 + max(
        1, *(int(np.quantile(turns[:, :n], share, method="higher")) for n, share in goals.items())
    )
    if probes > _MOST_PROBED * len(cells):
        return _by_blocks(queries, targets, k, own)
    indices, distances = np.empty((len(queries), k), np.int32), np.empty((len(queries), k))

    def keep(rows: Array, found: Array, at: Array) -> None:
        indices[rows], distances[rows] = _without_own(found, at, own[rows])

    cells.search(queries, k + 1, probes, depth + 1, keep)
    if len(short := np.flatnonzero(indices[:, -1] < 0)):
        indices[short], distances[short], _ = _by_blocks(queries[short], targets, k, own[short])
    return _Approximate.of(indices, distances, (turns < probes).mean(axis=0))


def _without_own(indices: Array, distances: Array, own: Array) -> tuple[Array, Array]:
    """Each list without its own row or, where that is not in it, without its last."""
    if np.array_equal(indices[:, 0], own):
        return indices[:, 1:], distances[:, 1:]
    skipped = (indices == own[:, None]) & (indices >= 0)
    skipped[:, -1] |= ~skipped.any(axis=1)
    return indices[~skipped].reshape(len(own), -1), distances[~skipped].reshape(len(own), -1)
