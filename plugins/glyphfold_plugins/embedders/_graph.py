"""Graphs of nearest neighbours, and placing new rows among their neighbours."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, InputError, Matrix, Model, Neighbors, Space, grouped, is_sparse
from glyphfold_plugins.embedders._twins import knowing_twins

_PLACING_NEIGHBORS = 8
_SHARED_DEPTH = 10
_SEARCHED_ROWS = 2000
_FEWEST_KNOWN = 4


def find_neighbors(
    space: Space, asked: int, *, exact: bool = False, with_self: bool = False
) -> tuple[Neighbors, tuple[str, ...]]:
    """Each row's nearest other rows, and notes on how they fall short. `with_self` counts the row as one."""
    if asked < 1 + with_self:
        raise InputError(f"The option neighbors must be at least {1 + with_self}, not {asked}.")
    if not exact and (known := _among_known(space, asked - with_self)):
        taken = known.indices.shape[1] + with_self
        return known, (f"Each row's neighbours are the {taken} nearest whose distances were given.",)
    notes = [] if asked - with_self < len(space) else [f"There are too few rows for {asked} neighbours."]
    # Where every row is joined to every other with equal weight, the graph says nothing about the data.
    found = space.neighbors(
        max(1, len(space) // 2) if notes and with_self else asked - with_self, exact=exact
    )
    if notes:
        notes[0] += f" It took {found.indices.shape[1] + with_self}."
    if not found.exact:
        notes.append(
            f"The neighbour search was approximate: it found {found.recall:.0%} of a sample's neighbours."
        )
    return found, tuple(notes)


def _among_known(space: Space, k: int) -> Neighbors | None:
    """A large sparse matrix of distances is a neighbour graph already: no paths need be searched."""
    if space.kind != "distances" or len(space) <= _SEARCHED_ROWS or not is_sparse(space.given(slice(1))):
        return None
    known = space.given()
    known.eliminate_zeros()
    counts = np.diff(known.indptr)
    if counts.min() < min(k, _FEWEST_KNOWN):
        return None
    by_distance = np.lexsort((known.indices, known.data, np.repeat(np.arange(len(space)), counts)))
    nearest = by_distance[known.indptr[:-1, None] + np.arange(min(k, counts.min()))]
    return Neighbors(known.indices[nearest], known.data[nearest].astype(float), exact=False)


def adjacency(indices: Array, weights: Array) -> Matrix:
    """A sparse matrix with a weight from each row to each of its neighbours."""
    from scipy.sparse import csr_array

    rows, k = indices.shape
    starts = np.arange(rows + 1, dtype=np.int32) * k
    return csr_array((weights.flatten(), indices.astype(np.int32).ravel(), starts), shape=(rows, rows))


def components(graph: Matrix) -> list[Array]:
    """The rows of each connected piece of a sparse graph."""
    from scipy.sparse.csgraph import connected_components

    return grouped(connected_components(graph, directed=False)[1])


def nearest_fitted(new: Space, fitted: Space, k: int) -> Neighbors:
    """Each new row's `k` nearest fitted rows. Methods that place the same rows share one search."""
    depth, which = max(k, _SHARED_DEPTH), fitted.shared("identity", object)
    return new.shared(("nearest", which, depth), lambda: new.neighbors(depth, among=fitted)).first(k)


@knowing_twins
def place_among_neighbors(model: Model, fitted: Space, new: Space) -> Array:
    """The mean of the nearest fitted rows' `positions`, weighted by 1/d², so a fitted row keeps its own."""
    found = nearest_fitted(new, fitted, _PLACING_NEIGHBORS)
    around = model["positions"][found.indices]
    weights = np.square(found.distances[:, :1] / np.maximum(found.distances, np.finfo(float).tiny))
    weights[:, 0] = 1
    # Neighbours that were drawn in another cluster would drag the row into the empty space between,
    # so only those near the most central one count.
    gaps = np.sqrt(sum(np.square(axis[:, :, None] - axis[:, None]) for axis in around.transpose(2, 0, 1)))
    central = np.arange(len(new)), np.einsum("ijk,ik->ij", gaps, weights).argmin(axis=1)
    weights[gaps[central] > 2.5 * np.quantile(gaps[central], 0.5, axis=1, method="lower", keepdims=True)] = 0
    return np.asarray(np.einsum("ik,ikd->id", weights / weights.sum(axis=1, keepdims=True), around))
