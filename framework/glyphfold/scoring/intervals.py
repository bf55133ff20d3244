"""From measurements to scores: intervals, chance, and values put back in the input's row order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import isnan, nan
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.errors import GlyphfoldError
from glyphfold.results import Score
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.scoring.measuring import Outcome
from glyphfold.scoring.splits import HELD_OUT

_SINGLE_PRECISION_ROWS = 100_000
_ALWAYS_PER_ROW = 2_000_000


def fitted_score(judge: BoundCriterion, layout: str, outcome: Outcome, rows: Array, whole: Dataset) -> Score:
    """The score on all rows. `rows` gives the resident row behind each one that the criterion saw."""
    found, size = outcome.measurement, len(whole)
    rows = rows if whole.sample is None else whole.sample[rows]
    measured = rows if found.rows is None else rows[found.rows]

    def spread(values: Array, blank: float, dtype: Any) -> Array:
        full = np.full(size, blank, dtype)
        full[measured] = values
        return full

    per_point, details = None, dict(found.details)
    if size <= _ALWAYS_PER_ROW or 10 * len(measured) > size:  # else nearly all of it would be blank
        if found.per_point is not None:
            per_point = spread(found.per_point, nan, np.float32 if size > _SINGLE_PRECISION_ROWS else float)
        details |= {name: spread(values, -1, np.int32) for name, values in found.per_row.items()}
    if found.links is not None:
        details["links"] = rows[found.links].astype(np.int32)
    sampled = "" if whole.sample is None else f"Measured among the {len(whole.sample):,} rows held in memory."
    score = replace(
        judge.blank(layout),
        value=float(found.value),
        fitted=float(found.value),
        chance=float(found.chance),
        exact=found.exact and not sampled,
        note=f"{found.note} {sampled}".strip(),
        per_class={name: float(value) for name, value in found.per_class.items()},
        per_point=per_point,
        details=details,
    )
    return add_intervals(score, judge, found.replicates, 0.0, outcome.chances, 1.0)


def held_out_score(
    score: Score, judge: BoundCriterion, splits: Sequence[Outcome | GlyphfoldError], flattered: bool
) -> Score:
    """The fitted score, with the mean over the splits as its value."""
    outcomes = [outcome for outcome in splits if isinstance(outcome, Outcome)]
    if len(outcomes) < len(splits):
        reason = next(outcome for outcome in splits if isinstance(outcome, GlyphfoldError))
        return not_ranked(score, str(reason)) if flattered else score
    values = np.array([outcome.measurement.value for outcome in outcomes])
    exact = score.exact and all(outcome.measurement.exact for outcome in outcomes)
    chance = float(np.mean([outcome.measurement.chance for outcome in outcomes]))
    score = replace(score, value=float(values.mean()), chance=chance, held_out=True, exact=exact)
    # The splits overlap, so they vary less than fresh data would (Nadeau and Bengio, 2003).
    overlap = HELD_OUT / (1 - HELD_OUT)
    chances = [chance for outcome in outcomes for chance in outcome.chances]
    return add_intervals(score, judge, values, overlap, chances, 1 / len(values) + overlap)


def not_ranked(score: Score, reason: str) -> Score:
    """A supervised layout's score where no held-out figure can be had. Only `fitted` has a figure."""
    note = f"Not ranked where labels are read, as it read them and could not be refitted. {reason}"
    return replace(score, value=nan, low=nan, high=nan, ranked=False, note=note)


def add_intervals(
    score: Score,
    judge: BoundCriterion,
    replicates: Array | None,
    overlap: float,
    chances: Sequence[float],
    luck: float,
) -> Score:
    if chances:
        by_formula = not isnan(score.chance)
        chance = score.chance if by_formula else float(np.mean(chances))
        # A mean of shuffles is itself in doubt.
        score = replace(
            score, chance=chance, chance_margin=_margin(chances, luck + (not by_formula) / len(chances))
        )
    if replicates is None:
        return score
    margin = _margin(replicates, 1 / len(replicates) + overlap)
    low, high = np.clip([score.value - margin, score.value + margin], *judge.criterion.bounds)
    return replace(score, low=float(low), high=float(high), replicates=np.asarray(replicates, float))


def _margin(values: Any, share_of_variance: float) -> float:
    """Half of a 95% Student interval."""
    if len(values) < 2:
        return 0.0
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, 0.975) * np.sqrt(np.var(values, ddof=1) * share_of_variance))
