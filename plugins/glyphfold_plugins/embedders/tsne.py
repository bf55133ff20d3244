"""t-SNE (van der Maaten and Hinton, 2008)."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from glyphfold.api import Array, Embedder, Embedding, InputError, Range, Space
from glyphfold_plugins.descent import (
    MOST_ROWS,
    Attraction,
    NeighborGraph,
    Repulsion,
    classical_start,
    descend,
    gaussian_affinities,
    place_by_attraction,
)

Perplexity = Annotated[float, "about how many neighbours each row tries to keep", Range(5, 100, log=True)]
Steps = Annotated[int, "steps of gradient descent after the early, exaggerated ones"]

RATE = 2.0
_EARLY = (12, 70, 0.9), (4, 30, 0.9), (2, 30, 0.9)  # exaggeration, steps and momentum


def tsne(
    space: Space, dims: int, seed: int, *, perplexity: Perplexity = 30.0, steps: Steps = 300
) -> Embedding:
    """t-SNE: draws clusters clearly; their sizes and the gaps between them mean little."""
    check(perplexity, steps)
    graph, attraction = neighbourhoods(space, perplexity, classical_start(space, dims, seed))
    repulsion, positions = Repulsion(), graph.start
    for exaggeration, count, momentum in (*_EARLY, (1, steps, momentum_for(len(space)))):
        positions = descend(
            positions,
            lambda y, times=exaggeration: times * attraction(y) - repulsion(y),  # type: ignore[misc]
            count,
            rate=RATE / exaggeration,
            momentum=momentum,
        )
    return graph.embedding(positions)


def check(perplexity: float, steps: int) -> None:
    if not 1 <= perplexity < np.inf or steps < 1:
        raise InputError("The options perplexity and steps must each be at least 1.")


def neighbourhoods(space: Space, perplexity: float, start: Array) -> tuple[NeighborGraph, Attraction]:
    """The graph of 3·perplexity neighbours, and the attraction along its edges."""
    graph = NeighborGraph.of(space, int(3 * perplexity), start)
    perplexity = min(perplexity, max(1, graph.neighbors.indices.shape[1] / 3))
    return graph, Attraction(gaussian_affinities(graph, perplexity))


def momentum_for(rows: int) -> float:
    """A layout of more rows has further to expand, which takes more momentum; a small one would overshoot."""
    return 1 - float(np.clip(0.1 * (5000 / rows) ** 0.5, 0.02, 0.1))


PLUGIN = Embedder(
    "tsne",
    tsne,
    uses_metric=True,
    stochastic=True,
    place=place_by_attraction,
    distinct_rows=True,
    fit_rows=MOST_ROWS,
)
