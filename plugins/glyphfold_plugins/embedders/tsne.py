"""t-SNE (van der Maaten and Hinton, 2008), by openTSNE."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from glyphfold.api import Embedder, Embedding, InputError, Space, missing_extra, stage
from glyphfold_plugins.embedders._graph import find_neighbors, place_among_neighbors
from glyphfold_plugins.embedders._refining import first_layout, too_slow

_EARLY_STEPS = 250
_ONE_CORE_ROWS = 500


def tsne(
    space: Space,
    dims: int,
    seed: int,
    *,
    perplexity: Annotated[float, "about how many neighbours each row tries to keep"] = 30.0,
    steps: Annotated[int, "steps of gradient descent after the early, exaggerated ones"] = 500,
) -> Embedding:
    """t-SNE: draws clusters clearly; their sizes and the gaps between them mean little."""
    try:
        from openTSNE import TSNE
        from openTSNE.affinity import PerplexityBasedNN
        from openTSNE.nearest_neighbors import PrecomputedNeighbors
    except ImportError:
        raise missing_extra("The method tsne", "tsne") from None
    if not 1 <= perplexity < np.inf or steps < 1:
        raise InputError("The options perplexity and steps must each be at least 1.")
    start = 1e-4 * first_layout(space, dims, seed)
    found, notes = find_neighbors(space, int(3 * perplexity))
    # Its search for each row's bandwidth starts at 1, whatever the unit of distance.
    distances = found.distances / (found.distances.mean() or 1)
    affinities = PerplexityBasedNN(
        knn_index=PrecomputedNeighbors(np.ascontiguousarray(found.indices), distances),
        perplexity=min(perplexity, found.indices.shape[1] / 3),
    )
    with stage("Running t-SNE", _EARLY_STEPS + steps) as advance:
        method = TSNE(
            dims,
            early_exaggeration_iter=_EARLY_STEPS,
            n_iter=steps,
            negative_gradient_method="auto" if dims <= 2 else "bh",
            callbacks=lambda *_: advance(),
            callbacks_every_iters=1,
            n_jobs=-1 if len(space) > _ONE_CORE_ROWS else 1,
            random_state=seed,
        )
        positions = np.array(method.fit(affinities=affinities, initialization=start))
    return Embedding(positions, {"positions": positions}, found.exact, notes)


PLUGIN = Embedder(
    "tsne",
    tsne,
    uses_metric=True,
    place=place_among_neighbors,
    distinct_rows=True,
    fit_rows=20_000,
    unsuited=too_slow,
)
