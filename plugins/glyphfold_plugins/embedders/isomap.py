"""Isomap (Tenenbaum, de Silva and Langford, 2000)."""

from __future__ import annotations

import threading
from typing import Annotated
from weakref import WeakKeyDictionary

import numpy as np

from glyphfold.api import (
    Array,
    Embedder,
    Embedding,
    Matrix,
    Model,
    Range,
    Space,
    blocks,
    in_threads,
    require_memory,
)
from glyphfold_plugins.embedders._graph import adjacency, components, find_neighbors, nearest_fitted
from glyphfold_plugins.embedders._landmarks import (
    Exact,
    count_landmarks,
    landmark_notes,
    row_by_row,
)
from glyphfold_plugins.embedders._scaling import classical_scaling, numbered, products_of, triangulate
from glyphfold_plugins.embedders._twins import knowing_twins

_SOURCES = 64
_BRIDGES = 12
_MANY_ROWS, _FEW_LANDMARKS = 20_000, 128  # paths cost rows × landmarks, in time and in memory
_SHORTEST = np.finfo(float).tiny  # a sparse matrix would drop an edge of length 0

# The paths that place new rows, found once for all the blocks and kept while the fitted rows are.
_KEPT: WeakKeyDictionary[Space, tuple[Model, Array]] = WeakKeyDictionary()
_FINDING = threading.Lock()


def isomap(
    space: Space,
    dims: int,
    seed: int,
    *,
    neighbors: Annotated[int, "how many nearest rows each row is joined to", Range(4, 60, log=True)] = 10,
    landmarks: Annotated[
        int | None, "rows that the paths are measured to; by default all up to 3,000"
    ] = None,
    exact: Exact = False,
) -> Embedding:
    """Isomap: keeps distances measured along the data, from neighbour to neighbour."""
    if landmarks is None and len(space) > _MANY_ROWS:
        landmarks = _FEW_LANDMARKS
    count = count_landmarks(space, dims, landmarks, exact)
    found, notes = find_neighbors(space, neighbors, exact=exact)
    graph = adjacency(found.indices, np.maximum(found.distances, _SHORTEST))
    graph = graph.maximum(graph.T)
    if len(pieces := components(graph)) > 1:
        notes += (f"The neighbour graph fell into {len(pieces):,} pieces, bridged at their nearest rows.",)
    while len(pieces) > 1:
        graph = graph.maximum(_bridges(space, pieces))
        pieces = components(graph)
    # The graph is kept, not the paths: it is far smaller, and they are quickly found again.
    model = {"starts": graph.indptr, "ends": graph.indices, "lengths": graph.data}
    products = products_of(_paths(model, count))
    scaled = classical_scaling(products[:count], dims, len(space), products.__getitem__)
    return Embedding(
        scaled.positions,
        {**model, **scaled.model, "neighbors": np.array([neighbors])},
        scaled.exact and found.exact,
        notes + scaled.notes + landmark_notes(space, count),
        axes=numbered("Isomap", scaled.positions),
    )


@knowing_twins
def place(model: Model, fitted: Space, new: Space) -> Array:
    from glyphfold_plugins.embedders._path_kernels import extend

    with _FINDING:
        if _KEPT.get(fitted, (None,))[0] is not model:
            _KEPT[fitted] = model, _paths(model, len(model["mean"]))
        paths = _KEPT[fitted][1]
    indices, distances, _ = nearest_fitted(new, fitted, int(model["neighbors"][0]))
    # Rows with the same nearest row read the same paths, which are then still in the cache.
    order = np.argsort(indices[:, 0], kind="stable")

    def placed(part: slice) -> Array:
        return triangulate(model, products_of(extend(paths, indices[order[part]], distances[order[part]])))

    return np.asarray(row_by_row(placed, len(new), paths.shape[1])[np.argsort(order)])


def _paths(model: Model, count: int) -> Array:
    """The length of the shortest path from every row to each of the first `count`."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    from glyphfold_plugins.embedders._path_kernels import relax

    rows = len(model["starts"]) - 1
    require_memory(8.0 * rows * count, f"Paths from {rows:,} rows to {count:,}", "Ask for fewer landmarks.")
    graph = csr_array((model["lengths"], model["ends"], model["starts"]), shape=(rows, rows))
    graph.check_format()  # it may come from a file, and compiled code trusts its indices
    order = reverse_cuthill_mckee(graph, symmetric_mode=True)
    graph, ranks = graph[order][:, order], np.argsort(order)
    edges = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32), graph.data
    paths = np.empty((rows, count))

    def fill(sources: slice) -> None:
        block = np.full((rows, sources.stop - sources.start), np.inf)
        block[ranks[sources], np.arange(block.shape[1])] = 0
        relax(*edges, block)
        paths[order, sources] = block

    in_threads(fill, blocks(count, _SOURCES), "Finding shortest paths")
    return paths


def _bridges(space: Space, pieces: list[Array]) -> Matrix:
    """Edges from each piece to its nearest few, between their closest rows."""
    from scipy.sparse import csr_array

    pieces = sorted(pieces, key=len)
    owner = np.empty(len(space), int)
    owner[np.concatenate(pieces)] = np.repeat(np.arange(len(pieces)), [len(rows) for rows in pieces])

    def from_piece(rows: Array) -> tuple[Array, Array, Array]:
        gaps = np.full(len(space), np.inf)
        for part in blocks(len(rows), 64):
            np.minimum(gaps, space.distances(rows[part]).min(axis=0), out=gaps)
        gaps[rows] = np.inf
        by_gap = np.argsort(gaps, kind="stable")[: -len(rows)]
        ends = by_gap[np.sort(np.unique(owner[by_gap], return_index=True)[1])[:_BRIDGES]]
        starts = rows[space.distances(ends)[:, rows].argmin(axis=1)]
        return np.maximum(gaps[ends], _SHORTEST), starts, ends

    # The largest piece need not look: the others find it.
    lengths, starts, ends = map(
        np.concatenate, zip(*in_threads(from_piece, pieces[:-1], "Bridging pieces"), strict=True)
    )
    bridges = csr_array((lengths, (starts, ends)), shape=(len(space), len(space)))
    return bridges.maximum(bridges.T)


PLUGIN = Embedder("isomap", isomap, uses_metric=True, place=place, distinct_rows=True, fit_rows=100_000)
