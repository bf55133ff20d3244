"""Laplacian eigenmaps (Belkin and Niyogi, 2003)."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from glyphfold.api import Embedder, Embedding, Range, Space
from glyphfold_plugins.embedders._eigenmap import eigenmap
from glyphfold_plugins.embedders._graph import adjacency, find_neighbors, place_among_neighbors


def laplacian(
    space: Space,
    dims: int,
    seed: int,
    *,
    neighbors: Annotated[
        int, "the size of a row's neighbourhood, counting the row itself", Range(4, 90, log=True)
    ] = 15,
    exact: Annotated[bool, "measure every distance to find the neighbours"] = False,
) -> Embedding:
    """Laplacian eigenmaps: keeps neighbours close, and pays no heed to larger distances."""
    found, notes = find_neighbors(space, neighbors, exact=exact, with_self=True)
    halves = adjacency(found.indices, np.full(found.indices.shape, 0.5))
    drawn = eigenmap(halves + halves.T, dims)
    model = {"positions": drawn.positions}
    return Embedding(drawn.positions, model, found.exact and drawn.exact, notes + drawn.notes, axes=())


PLUGIN = Embedder(
    "laplacian",
    laplacian,
    uses_metric=True,
    place=place_among_neighbors,
    distinct_rows=True,
    fit_rows=100_000,
)
