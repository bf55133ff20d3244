"""UMAP (McInnes, Healy and Melville, 2018)."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from glyphfold.api import Embedder, Embedding, InputError, Range, Space
from glyphfold_plugins.descent import (
    MOST_ROWS,
    Attraction,
    NeighborGraph,
    SampledRepulsion,
    adam,
    classical_start,
    fuzzy_affinities,
    place_by_attraction,
)

_START_SPREAD, _RATE = 2, 0.35
_EXAGGERATION = 10
_REGROWTH = 3.2  # more would tear large clusters
_SAMPLES_AN_EDGE = 7


def umap(
    space: Space,
    dims: int,
    seed: int,
    *,
    neighbors: Annotated[
        int, "the size of a row's neighbourhood, counting the row itself", Range(5, 90, log=True)
    ] = 15,
    min_dist: Annotated[float, "how closely rows may pack, from 0 to 1", Range(0, 1)] = 0.1,
) -> Embedding:
    """UMAP: draws clusters and how they touch; their sizes and the gaps between them mean little."""
    if not 0 <= min_dist <= 1:
        raise InputError(f"The option min_dist must be between 0 and 1, not {min_dist}.")
    if neighbors < 2:
        raise InputError(f"The option neighbors must be at least 2, not {neighbors}.")
    graph = NeighborGraph.of(space, neighbors - 1, classical_start(space, dims, seed))
    affinities, (a, b) = fuzzy_affinities(graph), similarity_curve(min_dist)
    attraction = Attraction(affinities, a, b)
    repulsion = SampledRepulsion(affinities, a, b, seed, _SAMPLES_AN_EDGE)
    steps = int(np.clip(400 * (7000 / len(space)) ** 0.5, 200, 700))
    width = a ** (-0.5 / b)  # where the similarity is a half
    # Exaggerated attraction unfolds the start, as a spectral one would be unfolded, and shrinks it.
    early = adam(
        _START_SPREAD * width * graph.start,
        lambda y: _EXAGGERATION * 2 * attraction(y) - repulsion(y),
        steps // 4,
        rate=2 * _RATE * width,
    )
    # An edge is met from both its ends, and pulls on both each time.
    positions = adam(_REGROWTH * early, lambda y: 2 * attraction(y) - repulsion(y), steps, rate=_RATE * width)
    return graph.embedding(positions)


def similarity_curve(min_dist: float) -> tuple[float, float]:
    """The a and b that bring 1/(1 + a·d^2b) nearest to `exp(min_dist − d)`, capped at 1, by Gauss-Newton."""
    distances = np.linspace(0, 3, 300)[1:]
    wanted, logs = np.minimum(np.exp(min_dist - distances), 1), np.log(distances)
    terms, fitted = np.column_stack([np.ones_like(logs), 2 * logs]), np.array([0.0, 1.0])
    for _ in range(30):
        curve = 1 / (1 + np.exp(terms @ fitted))
        fitted += np.linalg.lstsq(terms * (curve * (1 - curve))[:, None], curve - wanted)[0]
    return float(np.exp(fitted[0])), float(fitted[1])


PLUGIN = Embedder(
    "umap",
    umap,
    uses_metric=True,
    stochastic=True,
    place=place_by_attraction,
    distinct_rows=True,
    fit_rows=MOST_ROWS,
)
