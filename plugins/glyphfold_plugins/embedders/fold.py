"""t-SNE on springs to `metric-mds`. The idea is that of DREAMS (Kury, Kobak and Damrich, 2025)."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

import numpy as np

from glyphfold.api import Array, Embedder, Embedding, InputError, Model, Range, Space
from glyphfold_plugins.descent import MOST_ROWS, Repulsion, descend, place_by_attraction, start_from
from glyphfold_plugins.embedders import metric_mds
from glyphfold_plugins.embedders.tsne import RATE, Steps, check, momentum_for, neighbourhoods

_PULL = 0.005  # at a balance of a half, for few rows
_MANY_ROWS = 20_000
_EARLY_STEPS, _EXAGGERATION = 40, 4


def fold(
    space: Space,
    dims: int,
    seed: int,
    *,
    balance: Annotated[
        float, "from 0, which keeps neighbours as tsne does, to 1, which is metric-mds", Range(0, 1)
    ] = 0.5,
    perplexity: Annotated[
        float | None, "as for tsne; by default 30, and 20 beyond 20,000 rows", Range(5, 100, log=True)
    ] = None,
    steps: Steps = 250,
) -> Embedding:
    """Keeps both: t-SNE's neighbourhoods, in the overall arrangement of metric scaling."""
    if not 0 <= balance <= 1:
        raise InputError(f"The option balance must be between 0 and 1, not {balance}.")
    if perplexity is None:
        perplexity = 30 if len(space) <= _MANY_ROWS else 20
    check(perplexity, steps)
    overall = metric_mds.metric_mds(space, dims, seed)
    if balance == 1:
        return overall
    graph, attraction = neighbourhoods(space, perplexity, start_from(overall.positions, seed))
    repulsion, spring = Repulsion(), Spring(start_from(overall.positions)[graph.order])
    # A layout of more rows is wider, so the same spring would be stretched further.
    pull = _PULL * (balance / (1 - balance)) ** 2 / (1 + len(space) / 3000) ** 0.72
    rate = RATE / (1 + 4 * pull)
    positions = descend(
        graph.start,
        lambda y: _EXAGGERATION * (attraction(y) + pull * spring(y)) - repulsion(y),
        _EARLY_STEPS,
        rate=rate / _EXAGGERATION,
        momentum=0.9,
    )
    positions = descend(
        positions,
        lambda y: attraction(y) + pull * spring(y) - repulsion(y),
        steps,
        rate=rate,
        momentum=min(0.96, momentum_for(len(space))),
    )
    return replace(graph.embedding(positions, overall.notes), exact=graph.neighbors.exact and overall.exact)


class Spring:
    """How far each row is from its place in a layout that is moved and scaled to match the present one."""

    def __init__(self, layout: Array) -> None:
        self._layout = np.asarray(layout - layout.mean(axis=0, dtype=float), np.float32)
        self._layout /= np.linalg.norm(self._layout)
        self._shares = np.full(len(layout), 1 / len(layout), np.float32)

    def __call__(self, positions: Array) -> Array:
        stretch = positions - np.tile(self._shares @ positions, len(positions)).reshape(positions.shape)
        stretch -= np.linalg.norm(stretch) * self._layout
        return np.asarray(stretch)


def place(model: Model, fitted: Space, new: Space) -> Array:
    return (place_by_attraction if "anchors" in model else metric_mds.place)(model, fitted, new)


PLUGIN = Embedder(
    "fold", fold, uses_metric=True, stochastic=True, place=place, distinct_rows=True, fit_rows=MOST_ROWS
)
