"""UMAP (McInnes, Healy and Melville, 2018), by umap-learn."""

from __future__ import annotations

import warnings
from importlib import import_module
from typing import Annotated

import numpy as np

from glyphfold.api import Embedder, Embedding, InputError, Space, missing_extra, stage
from glyphfold_plugins.embedders._graph import find_neighbors, place_among_neighbors
from glyphfold_plugins.embedders._refining import first_layout, too_slow


def umap(
    space: Space,
    dims: int,
    seed: int,
    *,
    neighbors: Annotated[int, "the size of a row's neighbourhood, counting the row itself"] = 15,
    min_dist: Annotated[float, "how closely rows may pack, from 0 to 1"] = 0.1,
) -> Embedding:
    """UMAP: draws clusters and how they touch; their sizes and the gaps between them mean little."""
    if not 0 <= min_dist <= 1:
        raise InputError(f"The option min_dist must be between 0 and 1, not {min_dist}.")
    # It warns of its own optional parts, and that a seed makes it use one core.
    with warnings.catch_warnings(action="ignore"), stage("Running UMAP"):
        try:
            library = import_module("umap")
        except ImportError:
            raise missing_extra("The method umap", "umap") from None
        start = first_layout(space, dims, seed)
        found, notes = find_neighbors(space, neighbors, with_self=True)
        indices = np.column_stack([np.arange(len(space)), found.indices]).astype(np.int32)
        distances = np.pad(found.distances / (found.distances.mean() or 1), ((0, 0), (1, 0)))
        method = library.UMAP(
            n_neighbors=indices.shape[1],
            n_components=dims,
            min_dist=min_dist,
            init=start,
            precomputed_knn=(indices, distances.astype(np.float32)),
            force_approximation_algorithm=True,  # or it would measure small data afresh, by its own metric
            random_state=seed,
        )
        positions = np.asarray(method.fit_transform(start), float)
    return Embedding(positions, {"positions": positions}, found.exact, notes)


PLUGIN = Embedder(
    "umap",
    umap,
    uses_metric=True,
    place=place_among_neighbors,
    distinct_rows=True,
    fit_rows=100_000,
    unsuited=too_slow,
)
