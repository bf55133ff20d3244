"""Placing new rows where their neighbours pull them, while the fitted rows stay."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Model, Neighbors, Space
from glyphfold_plugins.embedders._graph import place_among_neighbors
from glyphfold_plugins.embedders._twins import knowing_twins

_NEIGHBORS = 12
_FULL_WEIGHT = 3  # neighbours; further ones weigh less, by the square of their distance
_REACH = 1.6  # of the pull, in usual distances between neighbours in the layout
_STEPS = 8
_SAMPLED_ROWS = 5000


def model_of(positions: Array, neighbors: Neighbors) -> Model:
    """What `place_by_attraction` needs of a finished layout."""
    edges = positions[neighbors.indices[:_SAMPLED_ROWS, :10]] - positions[:_SAMPLED_ROWS, None]
    reach = _REACH * float(np.median(np.linalg.norm(edges, axis=2)))
    return {"positions": positions, "reach": np.array([reach or 1.0])}


def place_by_attraction(model: Model, fitted: Space, new: Space) -> Array:
    """Each new row goes to the best optimum of t-SNE's attraction to its nearest fitted rows.

    That lies among most of them, not in the empty space between clusters. A fitted row keeps its position.
    """
    # A layout of study format 1 has no reach, and goes on placing rows as it did when it was saved.
    return (_attracted if "reach" in model else place_among_neighbors)(model, fitted, new)


@knowing_twins
def _attracted(model: Model, fitted: Space, new: Space) -> Array:
    indices, distances, _ = new.neighbors(_NEIGHBORS, among=fitted)
    near = distances[:, :_FULL_WEIGHT].max(axis=1, keepdims=True)
    weights = np.square(np.divide(near, distances, out=np.ones_like(distances), where=distances > near))
    around = np.moveaxis(model["positions"][indices], 2, 0) / model["reach"][0]
    gaps = sum(np.square(axis[:, :, None] - axis[:, None]) for axis in around)
    at = around[:, np.arange(len(new)), np.einsum("ijk,ik->ij", np.log1p(gaps), weights).argmin(axis=1)]
    for _ in range(_STEPS):
        pulls = weights / (1 + np.square(around - at[:, :, None]).sum(axis=0))
        at = np.einsum("ik,dik->di", pulls, around) / pulls.sum(axis=1)
    equal = distances[:, :1] <= fitted.tie(0.0) + 1e-6 * distances[:, -1:]
    return np.where(equal, model["positions"][indices[:, 0]], at.T * model["reach"][0])
