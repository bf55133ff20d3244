"""Kernel principal component analysis (Schölkopf, Smola and Müller, 1998)."""

from __future__ import annotations

from dataclasses import replace

from glyphfold.api import Array, Embedder, Embedding, Model, Space
from glyphfold_plugins.embedders._landmarks import (
    Exact,
    Landmarks,
    count_landmarks,
    first_rows,
    landmark_notes,
    row_by_row,
)
from glyphfold_plugins.embedders._scaling import classical_scaling, numbered, triangulate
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


def kernel_pca(
    space: Space,
    dims: int,
    seed: int,
    *,
    kernel: Shape = "rbf",
    width: Width = None,
    width_factor: WidthFactor = 1.0,
    landmarks: Landmarks = None,
    exact: Exact = False,
) -> Embedding:
    """Kernel PCA: principal components in the space where similarities are inner products."""
    count = count_landmarks(space, dims, landmarks, exact or (space.kind == "kernel" and landmarks is None))
    marks, model = first_rows(space, count), fit_kernel(space, kernel, width, width_factor)
    scaled = classical_scaling(
        similarity_matrix(model, marks),
        dims,
        len(space),
        lambda rows: similarities(model, space, rows, marks),
    )
    return replace(
        scaled,
        model={**model, **scaled.model},
        notes=scaled.notes + landmark_notes(space, count),
        axes=numbered("Kernel PC", scaled.positions),
    )


@knowing_twins
def place(model: Model, fitted: Space, new: Space) -> Array:
    marks = first_rows(fitted, len(model["mean"]))
    return row_by_row(
        lambda rows: triangulate(model, similarities(model, new, rows, marks)), len(new), len(marks)
    )


PLUGIN = Embedder(
    "kernel-pca",
    kernel_pca,
    uses_metric=True,
    place=place,
    fit_rows=100_000,
    unsuited=unless_kernel,
)
