"""Graphs of nearest neighbours, and placing new rows among their neighbours."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, InputError, Matrix, Model, Neighbors, Space

_PLACING_NEIGHBORS = 8


def find_neighbors(
    space: Space, asked: int, *, exact: bool = False, with_self: bool = False
) -> tuple[Neighbors, tuple[str, ...]]:
    """Each row's nearest other rows, and notes on how they fall short. `with_self` counts the row as one."""
    if asked < 1 + with_self:
        raise InputError(f"The option neighbors must be at least {1 + with_self}, not {asked}.")
    notes = [] if asked - with_self < len(space) else [f"There are too few rows for {asked} neighbours."]
    # Where every row is joined to every other with equal weight, the graph says nothing about the data.
    found = space.neighbors(
        max(1, len(space) // 2) if notes and with_self else asked - with_self, exact=exact
    )
    if notes:
        notes[0] += f" It took {found.indices.shape[1] + with_self}."
    if not found.exact:
        notes.append("The neighbour search was approximate.")
    return found, tuple(notes)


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


def grouped(labels: Array) -> list[Array]:
    """The positions that hold each label, for labels 0, 1, 2 and so on."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def place_among_neighbors(model: Model, fitted: Space, new: Space) -> Array:
    """The mean of the nearest fitted rows' `positions`, weighted by 1/d², so a fitted row keeps its own."""
    found = new.neighbors(_PLACING_NEIGHBORS, among=fitted)
    around = model["positions"][found.indices]
    offsets = around - around[:, :1]
    gaps = np.vecdot(offsets, offsets)
    nearest = found.distances[:, :1]
    weights = np.square(nearest / np.maximum(found.distances, np.finfo(float).tiny))
    weights[:, 0] = 1
    # A neighbour that was drawn in another cluster would drag the row into the empty space between.
    weights[gaps > 4 * np.median(gaps, axis=1, keepdims=True)] = 0
    return np.asarray(around[:, 0] + np.einsum("ik,ikd->id", weights, offsets) / weights.sum(axis=1)[:, None])
