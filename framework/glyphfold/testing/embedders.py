"""What every embedder should satisfy."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.pipeline.embedding import fit
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.workspace import DistanceSpec
from glyphfold.plugin.contract import Embedder, Embedding
from glyphfold.space import ScoringCache, Space
from glyphfold.testing.specimens import ROWS, alike, expect, shuffled, skip_unless, specimen

_NEIGHBORS = 10


def gives_a_position_for_each_row(embedder: Embedder, options: dict[str, Any]) -> None:
    for dims in (2, 3):
        shape = np.shape(_positions(embedder, options, dims=dims))
        fits = len(shape) == 2 and shape[0] == ROWS and 1 <= shape[1] <= dims
        expect(fits, f"It gave the shape {shape} where {(ROWS, dims)} was due.")


def gives_finite_positions(embedder: Embedder, options: dict[str, Any]) -> None:
    expect(np.isfinite(_positions(embedder, options)).all(), "Some positions are NaN or infinite.")


def is_repeatable_by_seed(embedder: Embedder, options: dict[str, Any]) -> None:
    same = alike(_positions(embedder, options), _positions(embedder, options))
    expect(same, "Two runs with one seed differ. Draw from np.random.default_rng(seed).")


def is_better_than_a_random_layout(embedder: Embedder, options: dict[str, Any]) -> None:
    layout = Space.of_positions(_positions(embedder, options), None)
    ranks = ScoringCache(Space.fitted(specimen()[0]), [layout]).pair(0).ranks(_NEIGHBORS).in_data
    expect(
        ranks.mean() < 0.8 * ROWS / 2,
        f"A row's neighbours in the layout rank {ranks.mean():.0f}th of {ROWS} in the data, as at random. "
        "Are the positions in the order of the rows?",
    )


def uses_no_labels_unless_declared(embedder: Embedder, options: dict[str, Any]) -> None:
    skip_unless(not embedder.reads_labels, "it declares that it reads the labels")
    data = specimen()[0]
    others = (replace(data, labels=shuffled(data.labels)), replace(data, labels=None))
    usual = _positions(embedder, options)
    same = all(alike(usual, _positions(embedder, options, other)) for other in others)
    expect(same, "The layout changes with the labels. Declare reads_labels=True.")


def places_fitted_rows_near_their_positions(embedder: Embedder, options: dict[str, Any]) -> None:
    skip_unless(embedder.place is not None, "it does not place new rows")
    space = Space.fitted(specimen()[0])
    fitted, result, _ = fit(Recipe(embedder.name, embedder, options, DistanceSpec("", ""), 2, 0), space, None)
    gaps = fitted.place(space.admit(specimen()[0])) - result.positions
    near = np.linalg.norm(gaps) < 0.25 * np.linalg.norm(result.positions - result.positions.mean(axis=0))
    expect(near, "`place` puts the fitted rows far from where the layout has them.")


def _positions(
    embedder: Embedder, options: dict[str, Any], data: Dataset | None = None, dims: int = 2
) -> Array:
    result = embedder.function(Space.fitted(data or specimen()[0]), dims, 0, **options)
    return np.asarray(result.positions if isinstance(result, Embedding) else result, float)


CHECKS = (
    gives_a_position_for_each_row,
    gives_finite_positions,
    is_repeatable_by_seed,
    is_better_than_a_random_layout,
    uses_no_labels_unless_declared,
    places_fitted_rows_near_their_positions,
)
