"""Classical multidimensional scaling."""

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
from glyphfold_plugins.embedders._principal import principal_axes, project
from glyphfold_plugins.embedders._scaling import classical_scaling, numbered, products_of, triangulate
from glyphfold_plugins.embedders._twins import knowing_twins


def mds(
    space: Space, dims: int, seed: int, *, landmarks: Landmarks = None, exact: Exact = False
) -> Embedding:
    """Classical scaling: positions whose distances match the data's, under any metric."""
    if _is_euclidean(space):  # then it is PCA of the metric's own points, and needs no distances at all
        mean, found, _ = principal_axes(space.points, dims)
        model = {"mean": mean, "axes": found.vectors}
        positions = project(space.points, mean, found.vectors)
        return Embedding(positions, model, found.converged, found.notes, axes=numbered("MDS", positions))
    count = count_landmarks(space, dims, landmarks, exact)
    marks = first_rows(space, count)
    products = row_by_row(lambda rows: products_of(marks.distances(rows)), count, count, "Relating rows")
    scaled = classical_scaling(
        products, dims, len(space), lambda rows: products_of(space.distances(rows, marks))
    )
    return replace(
        scaled, notes=scaled.notes + landmark_notes(space, count), axes=numbered("MDS", scaled.positions)
    )


@knowing_twins
def place(model: Model, fitted: Space, new: Space) -> Array:
    if _is_euclidean(fitted):
        return project(new.points, model["mean"], model["axes"])
    marks = first_rows(fitted, len(model["mean"]))
    return row_by_row(
        lambda rows: triangulate(model, products_of(new.distances(rows, marks))), len(new), len(marks)
    )


def unsuited(space: Space) -> str | None:
    if space.kind == "kernel":
        return "On a kernel matrix it gives the same layout as kernel-pca."
    data = space.take(slice(1)).data
    standardised = data.named and data.kind == "features"  # by pca, but not by the metric
    if _is_euclidean(space) and data.metric == "euclidean" and not standardised:
        return "Under the Euclidean metric it gives the same layout as pca."
    return None


def _is_euclidean(space: Space) -> bool:
    distance = space.distance
    return distance is not None and distance.norm == 2 and not distance.nominal and not distance.squared


PLUGIN = Embedder("mds", mds, uses_metric=True, place=place, fit_rows=100_000, unsuited=unsuited)
