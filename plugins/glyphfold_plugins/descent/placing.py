"""Placing new rows where their neighbours pull them, while the fitted rows stay."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Model, Space
from glyphfold_plugins.embedders._graph import place_among_neighbors
from glyphfold_plugins.embedders._twins import knowing_twins

_NEIGHBORS = 10
_FULL_WEIGHT = 2  # neighbours; further ones weigh less, by the cube of their distance
_REACH = 1.25  # of the pull, in radii of a neighbourhood in the layout
_STEPS = 8


def place_by_attraction(model: Model, fitted: Space, new: Space) -> Array:
    """Each new row goes to where most of its nearest fitted rows were drawn. A fitted row keeps its place.

    It starts on the neighbour that has most of the others within its own neighbourhood in the layout, and
    moves by mean shift. So it never lands in the empty space between two clusters.
    """
    # A layout of study format 1 has another model, and goes on placing rows as it did when it was saved.
    return (_attracted if "anchors" in model else place_among_neighbors)(model, fitted, new)


@knowing_twins
def _attracted(model: Model, fitted: Space, new: Space) -> Array:
    indices, distances, _ = new.neighbors(_NEIGHBORS, among=fitted)
    near = distances[:, :_FULL_WEIGHT].max(axis=1, keepdims=True)
    weights = np.divide(near, distances, out=np.ones_like(distances), where=distances > near) ** 3
    around = np.moveaxis(model["anchors"][indices], 2, 0).astype(float)
    squared_radii = np.square(_radii(model["anchors"], fitted, indices)) + 1e-12
    gaps = sum(np.square(axis[:, :, None] - axis[:, None]) for axis in around) / squared_radii[:, :, None]
    best = np.arange(len(new)), np.einsum("ijk,ik->ij", 1 / (1 + gaps), weights).argmax(axis=1)
    at, squared_reach = around[:, *best], _REACH**2 * squared_radii[best][:, None]
    for _ in range(_STEPS):
        pulls = weights / np.square(1 + np.square(around - at[:, :, None]).sum(axis=0) / squared_reach)
        at = np.einsum("ik,dik->di", pulls, around) / pulls.sum(axis=1)
    equal = distances[:, 0] <= fitted.tie(0.0) + 1e-6 * near[:, 0]
    return np.where(equal, around[:, :, 0], at).T


def _radii(positions: Array, fitted: Space, rows: Array) -> Array:
    """How far some fitted rows are from their tenth neighbour in the layout."""
    from scipy.spatial import cKDTree

    tree = fitted.shared(("tree", positions[:64].tobytes()), lambda: cKDTree(positions))
    asked, places = np.unique_inverse(rows)
    return np.asarray(tree.query(positions[asked], [min(_NEIGHBORS + 1, len(positions))])[0][places, 0])
