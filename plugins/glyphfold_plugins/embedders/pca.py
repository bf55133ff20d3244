"""Principal component analysis (Pearson, 1901; Hotelling, 1933)."""

from __future__ import annotations

from glyphfold.api import Embedder, Embedding, Explanation, Model, Space
from glyphfold_plugins.embedders._loadings import explain_linearly
from glyphfold_plugins.embedders._principal import place_linearly, principal_axes, project


def pca(space: Space, dims: int, seed: int) -> Embedding:
    """Principal components: the straight axes along which the rows vary most."""
    mean, found, total = principal_axes(space.coordinates, dims)
    model = {"mean": mean, "axes": found.vectors, "explained": found.values / total}
    positions = project(space.coordinates, mean, found.vectors)
    titles = tuple(f"PC{axis}, {share:.0%}" for axis, share in enumerate(model["explained"], 1))
    return Embedding(positions, model, found.converged, found.notes, axes=titles)


def explain(model: Model, space: Space) -> Explanation:
    shares = ", ".join(f"axis {axis} {share:.1%}" for axis, share in enumerate(model["explained"], 1))
    heading = f"Explained variance: {shares}; together {model['explained'].sum():.1%}."
    return explain_linearly(model, space, [heading])


PLUGIN = Embedder("pca", pca, needs=("features",), place=place_linearly, explain=explain)
