"""How strongly neighbours attract each other: a symmetric sparse matrix, in the graph's order."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from glyphfold.api import Array, Matrix, blocks, in_threads
from glyphfold_plugins.descent.graph import NeighborGraph

_BLOCK_CELLS = 1 << 16
_HALVINGS = 12
_FAINT, _FAINT_AMONG_MANY = 0.06, 0.2  # of an even share among `perplexity` rows
_MANY_ROWS = 8000


def gaussian_affinities(graph: NeighborGraph, perplexity: float) -> Matrix:
    """t-SNE's: each row's Gaussian has the given perplexity. A row sums to 1 on average.

    The faintest are dropped, which saves up to half of the work and does not raise the divergence.
    """
    faint = (_FAINT if len(graph.order) < _MANY_ROWS else _FAINT_AMONG_MANY) / perplexity

    def entropy(weights: Array, exponents: Array) -> Array:
        total = np.einsum("ij->i", weights)
        return np.asarray(np.log(total) - np.einsum("ij,ij->i", weights, exponents) / total)

    def shares(distances: Array) -> Array:
        scaled = distances / np.maximum(distances[:, -1:], np.finfo(float).tiny)
        weights = _decaying(np.square(scaled), perplexity, entropy)
        weights *= weights > faint * weights.sum(axis=1, keepdims=True)
        return np.asarray(weights / (2 * weights.sum(axis=1, keepdims=True)))

    halves = _directed(graph, shares)
    return halves + halves.T


def fuzzy_affinities(graph: NeighborGraph) -> Matrix:
    """UMAP's: the union of fuzzy neighbourhoods, in each of which the nearest row counts fully."""
    size = np.log2(graph.neighbors.indices.shape[1] + 1)
    members = _directed(
        graph, lambda distances: _decaying(distances, size, lambda w, _: np.log(np.einsum("ij->i", w)))
    )
    reverse = members.T.tocsr()
    return members + reverse - members.multiply(reverse)


def _decaying(distances: Array, size: float, log_size: Callable[[Array, Array], Array]) -> Array:
    """`exp(−rate·(distance − nearest))`, with each row's rate bisected until it has about `size` members."""
    gaps = np.maximum(distances - distances[:, :1], 0)
    # The gap to the first row beyond that size is of the order of 1/rate.
    beyond = gaps[:, min(int(size), gaps.shape[1] - 1) :]
    unit = np.where(beyond > 0, beyond, np.inf).min(axis=1, keepdims=True)
    gaps = -np.minimum(gaps / unit, 1e6).astype(np.float32)
    log_rates, step = np.ones((len(gaps), 1), np.float32), 3.0
    for _ in range(_HALVINGS):
        exponents = np.maximum(gaps * np.exp(log_rates), np.float32(-60))
        weights: Array = np.exp(exponents)
        log_rates[:, 0] += np.where(log_size(weights, exponents) > np.log(size), step, -step)
        step /= 2
    return weights


def _directed(graph: NeighborGraph, weigh: Callable[[Array], Array]) -> Matrix:
    """`weigh(distances)` on the edges from each row to its neighbours, without those that it makes 0."""
    from scipy.sparse import csr_array

    (indices, distances, _), size = graph.neighbors, len(graph.order)
    numbers = np.empty(size, np.int32)
    numbers[graph.order] = np.arange(size)

    def edges(part: slice) -> tuple[Array, Array, Array]:
        rows = graph.order[part]
        weights = weigh(distances[rows])
        kept = weights > 0
        return weights[kept], numbers[indices[rows][kept]], np.count_nonzero(kept, axis=1)

    parts = in_threads(edges, blocks(size, _BLOCK_CELLS // indices.shape[1]), "Weighing neighbours")
    weights, ends, counts = map(np.concatenate, zip(*parts, strict=True))
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32 if len(ends) < 1 << 30 else np.int64)
    return csr_array((weights, ends, starts), shape=(size, size))
