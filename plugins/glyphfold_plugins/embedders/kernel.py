"""Ndaona's kernel embedding (Surendran, 2006): an eigenmap of the graph that a kernel matrix weights."""

from __future__ import annotations

from typing import Annotated, Literal

import numpy as np

from glyphfold.api import (
    Array,
    Embedder,
    Embedding,
    Matrix,
    Model,
    NotApplicableError,
    Range,
    Space,
    blocks,
    dense,
    in_threads,
    is_sparse,
)
from glyphfold_plugins.embedders._eigenmap import eigenmap
from glyphfold_plugins.embedders._landmarks import (
    Exact,
    Landmarks,
    count_landmarks,
    first_rows,
    landmark_notes,
    row_by_row,
)
from glyphfold_plugins.embedders._similarity import (
    Shape,
    Width,
    WidthFactor,
    fit_kernel,
    similarities,
    similarity_matrix,
    unless_kernel,
)
from glyphfold_plugins.embedders._twins import knowing_twins

_NEGLIGIBLE = 1e-9  # beside a row's largest weight
_UNDERFLOWING = 1e-150
_SPARSE_SHARE = 0.2


def kernel_embedding(
    space: Space,
    dims: int,
    seed: int,
    *,
    laplacian: Annotated[
        Literal["normalised", "plain"], "I − D^−½·W·D^−½, or D − W", Range.of("normalised", "plain")
    ] = "normalised",
    kernel: Shape = "rbf",
    width: Width = None,
    width_factor: WidthFactor = 1.0,
    landmarks: Landmarks = None,
    exact: Exact = False,
) -> Embedding:
    """Kernel embedding: keeps similar rows close, by the eigenvectors of the kernel's Laplacian."""
    count = count_landmarks(space, dims, landmarks, exact or (space.kind == "kernel" and landmarks is None))
    marks, model = first_rows(space, count), fit_kernel(space, kernel, width, width_factor)
    graph, own, negative = _graph(model, marks)
    drawn = eigenmap(graph, dims, normalised=laplacian == "normalised")
    if len(drawn.centres) == count:
        raise NotApplicableError(
            "No two rows have a similarity above 0. Widen the kernel, or use kernel-pca."
        )
    # A row is Σ w·y over its neighbours, divided by gain·degree − loss: the eigenvalue equation.
    nothing = np.zeros_like(drawn.eigenvalues)
    gain, loss = (
        (1 - drawn.eigenvalues, nothing) if laplacian == "normalised" else (1 + nothing, drawn.eigenvalues)
    )
    model |= {"positions": drawn.positions, "pieces": drawn.pieces, "centres": drawn.centres}
    model |= {"own": own, "gain": gain, "loss": loss}
    rest = [place(model, space, space.take(slice(count, None)))] if count < len(space) else []
    notes = drawn.notes + landmark_notes(space, count) + ("Negative similarities count as 0.",) * negative
    return Embedding(np.vstack([drawn.positions, *rest]), model, drawn.exact and not rest, notes, axes=())


@knowing_twins
def place(model: Model, fitted: Space, new: Space) -> Array:
    """Nyström's extension within the nearest row's piece.

    The nearest row stands in for the diagonal that the fit left out, so a fitted row keeps its position.
    """
    marks, pieces = first_rows(fitted, len(model["own"])), model["pieces"]
    local = model["positions"] - model["centres"][pieces]
    reach = np.zeros_like(model["centres"])
    np.maximum.at(reach, pieces, 1.25 * np.abs(local))
    halves, own = model["own"] / 2, np.maximum(model["own"], 0)
    with_ones = np.column_stack([local, np.ones(len(local))])

    def placed(rows: slice) -> Array:
        weights = dense(similarities(model, new, rows, marks))
        nearest = (weights - halves if new.kind == "kernel" else weights).argmax(axis=1)
        np.maximum(weights, 0, out=weights)
        piece, itself = pieces[nearest], np.minimum(weights[np.arange(len(weights)), nearest], own[nearest])
        if len(reach) > 1:
            weights *= pieces == piece[:, None]
        sums = weights @ with_ones
        degree = sums[:, -1:]
        divisor = model["gain"][piece] * (degree - itself[:, None]) + itself[:, None] - model["loss"][piece]
        found = np.divide(sums[:, :-1], divisor, out=local[nearest], where=np.abs(divisor) > 1e-6 * degree)
        return np.asarray(np.clip(found, -reach[piece], reach[piece]) + model["centres"][piece])

    return row_by_row(placed, len(new), len(marks), "Placing rows")


def _graph(model: Model, space: Space) -> tuple[Matrix, Array, bool]:
    """The similarities without diagonal or negatives; that diagonal; and whether any was negative."""
    from scipy.sparse import csr_array, diags_array

    matrix = similarity_matrix(model, space)
    own, entries = matrix.diagonal().copy(), matrix.data if is_sparse(matrix) else matrix

    def had_negatives(rows: slice) -> bool:
        if found := bool(entries[rows].min() < 0):
            np.maximum(entries[rows], 0, out=entries[rows])
        return found

    negative = any(in_threads(had_negatives, blocks(len(entries), len(entries) // 32 + 256)))
    if is_sparse(matrix):
        matrix = csr_array(matrix - diags_array(matrix.diagonal()))
    else:
        np.fill_diagonal(matrix, 0)
        matrix = _thinned(matrix)
    if is_sparse(matrix):
        matrix.data[matrix.data < _UNDERFLOWING] = 0
        matrix = matrix.maximum(matrix.T)
    return matrix, own, negative


def _thinned(matrix: Array) -> Matrix:
    """As a sparse matrix, if most entries are negligible beside their row's largest."""
    from scipy.sparse import csr_array, vstack

    def without_negligible(rows: slice) -> Array:
        return np.asarray(
            matrix[rows] * (matrix[rows] > _NEGLIGIBLE * matrix[rows].max(axis=1, keepdims=True))
        )

    if np.mean(without_negligible(slice(64)) > 0) > _SPARSE_SHARE:
        return matrix
    return vstack(in_threads(lambda rows: csr_array(without_negligible(rows)), blocks(len(matrix), 128)))


# No fit_rows: features are sampled as landmarks, and a sample would tear a sparse kernel's graph apart.
PLUGIN = Embedder(
    "kernel",
    kernel_embedding,
    uses_metric=True,
    place=place,
    distinct_rows=True,
    unsuited=unless_kernel,
)
