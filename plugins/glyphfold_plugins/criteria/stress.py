"""Scale-normalised stress (Smelser, Miller and Kobourov, 2024)."""

from __future__ import annotations

from typing import Any

import numpy as np

from glyphfold.api import Array, Criterion, Measurement, NotApplicableError, Pair


def stress(pair: Pair) -> Measurement:
    """How far the layout's distances are from the data's, once the layout is scaled to fit them best."""
    d, e, dd, ee, de = pair.sums()
    if not dd.any():
        raise NotApplicableError("All rows are equal, so there are no distances to keep.")

    def at_best_scale(rows: Array) -> float:
        return float(
            _left(dd[rows].sum(), ee[rows].sum(), de[rows].sum(), _scale(ee[rows].sum(), de[rows].sum()))
        )

    # Shuffling makes the two distances independent, so their products average to the product of their means.
    unrelated = d.sum() * e.sum() / (len(d) * (len(pair) - 1))
    chance = float(_left(dd.sum(), ee.sum(), unrelated, _scale(ee.sum(), unrelated)))
    shepard = np.column_stack([side.ravel() for side in pair.distances(sampled=True)]).astype(np.float32)
    per_row = _left(dd, ee, de, _scale(ee.sum(), de.sum()))
    return Measurement.of_rows(
        pair,
        per_row,
        figure=at_best_scale,
        chance=chance,
        details={"shepard": shepard},
        in_words=lambda value: f"has distances off by {value:.0%}, against {chance:.0%} by chance",
    )


def _scale(ee: float, de: float) -> float:
    return de / ee if ee else 0.0


def _left(dd: Any, ee: Any, de: Any, scale: float) -> Any:
    """√(Σ(d − scale·e)² / Σd²)."""
    return np.sqrt(np.maximum(dd - 2 * scale * de + scale**2 * ee, 0) / np.where(dd > 0, dd, 1))


PLUGIN = Criterion(
    "stress", stress, higher_is_better=False, bounds=(0, 1), aspect="distances", priority=40, uses=("sums",)
)
