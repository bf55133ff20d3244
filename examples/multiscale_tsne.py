"""A variant of t-SNE from the shared parts. Try: glyphfold compare DATA --plugin multiscale_tsne.py"""

from typing import Annotated

import glyphfold as gf
from glyphfold.api import Embedding, Range, Space
from glyphfold_plugins import descent


@gf.embedder(uses_metric=True, distinct_rows=True, stochastic=True, place=descent.place_by_attraction)
def multiscale_tsne(
    space: Space,
    dims: int,
    seed: int,
    *,
    widest: Annotated[int, "the larger perplexity", Range(30, 200)] = 100,
) -> Embedding:
    """t-SNE with two perplexities at once, so that larger groups hold together too."""
    graph = descent.NeighborGraph.of(space, 3 * widest, descent.classical_start(space, dims, seed))
    affinities = (descent.gaussian_affinities(graph, 10) + descent.gaussian_affinities(graph, widest)) / 2
    attraction, repulsion = descent.Attraction(affinities), descent.Repulsion()
    early = descent.descend(graph.start, lambda y: 4 * attraction(y) - repulsion(y), steps=100, rate=0.5)
    final = descent.descend(early, lambda y: attraction(y) - repulsion(y), steps=300, rate=2, momentum=0.9)
    return graph.embedding(final)
