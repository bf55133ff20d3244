"""A rough inverse of a sparse graph's Laplacian, by aggregation multigrid.

Without it, an eigensolver needs about as many steps as the graph is long, which on a curve or a sheet
is thousands.
"""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Matrix
from glyphfold_plugins.embedders._products import Operator

_COARSEST = 200
_DAMPING = 0.8


def rough_inverse(weights: Matrix) -> Operator:
    """From vectors b, one in each row, to x with (D − W)·x ≈ b. The graph must be connected."""
    cycle = _cycle(weights, np.random.default_rng(0))
    return lambda vectors: np.ascontiguousarray(cycle(np.ascontiguousarray(vectors.T)).T)


def _cycle(weights: Matrix, rng: np.random.Generator) -> Operator:
    """One V-cycle on vectors in columns: smooth, correct on the graph of aggregates, smooth again."""
    from scipy.sparse import csr_array, diags_array

    size, degrees = weights.shape[0], weights.sum(axis=1)
    if size == 1:
        return np.zeros_like
    if size <= _COARSEST:
        roots = np.sqrt(degrees)
        normalised = (1 + 1e-12) * np.eye(size) - weights.toarray() / roots / roots[:, None]
        inverse = np.linalg.inv(normalised + np.outer(roots, roots) / degrees.sum()) / roots / roots[:, None]
        return lambda wanted: inverse @ wanted
    groups = _aggregates(weights, rng)
    gather = csr_array((np.ones(size), (groups, np.arange(size))))
    laplacian, step = csr_array(diags_array(degrees) - weights), (_DAMPING / degrees)[:, None]
    gathered = gather @ laplacian
    joined = gathered @ gather.T.tocsr()  # off its diagonal, minus the weights between aggregates
    coarse = _cycle(csr_array(diags_array(joined.diagonal()) - joined), rng)

    def cycle(wanted: Array) -> Array:
        guess = step * wanted
        guess += coarse(gather @ wanted - gathered @ guess).take(groups, axis=0)
        return np.asarray(guess + step * (wanted - laplacian @ guess))

    return cycle


def _aggregates(weights: Matrix, rng: np.random.Generator) -> Array:
    """Each node gets a random number, and joins the highest among itself and its strong neighbours."""
    starts, tickets = weights.indptr, rng.permutation(weights.shape[0])
    strongest = np.repeat(np.maximum.reduceat(weights.data, starts[:-1]), np.diff(starts))
    offers = np.where(weights.data >= 0.4 * strongest, tickets[weights.indices], 0)
    return np.unique_inverse(np.maximum(tickets, np.maximum.reduceat(offers, starts[:-1]))).inverse_indices
