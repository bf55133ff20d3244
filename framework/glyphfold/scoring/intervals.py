"""From measurements to scores: intervals, chance, and values put back in the input's row order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite, isnan, nan, sqrt
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.results import Score
from glyphfold.results.ranking import critical_value
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.scoring.held_out import HELD_OUT
from glyphfold.scoring.measuring import Outcome

_SINGLE_PRECISION_ROWS = 100_000
_ALWAYS_PER_ROW = 2_000_000
_ENOUGH_SHUFFLES = 6
_LEAST_MARGIN = 0.7  # of the bound on the standard deviation
_LEAST_APART = 0.2  # two classes are then told apart 6 times in 10


def fitted_score(
    criterion: BoundCriterion, layout: str, outcome: Outcome, rows: Array, whole: Dataset
) -> Score:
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
    row_error = nan if found.per_point is None else float(np.std(found.per_point)) / sqrt(len(rows))
    score = replace(
        criterion.blank(layout),
        value=float(found.value),
        fitted=float(found.value),
        row_error=row_error if isfinite(row_error) else 0.0,
        exact=found.exact and not sampled,
        note=f"{found.note} {sampled}".strip(),
        in_words=found.in_words(found.value) if found.in_words else "",
        per_class={name: float(value) for name, value in found.per_class.items()},
        per_point=per_point,
        details=details,
    )
    score = add_chance(score, [outcome], 1.0)
    if found.replicates is None:
        return score
    return add_interval(score, criterion, found.replicates, 1 / len(found.replicates))


def held_out_score(
    score: Score, criterion: BoundCriterion, fitted: Outcome, splits: Sequence[Outcome]
) -> Score:
    """The fitted score, with the mean over the splits as its value."""
    values, in_words = np.array([split.measurement.value for split in splits]), fitted.measurement.in_words
    score = replace(
        score,
        value=float(values.mean()),
        held_out=True,
        exact=score.exact and all(split.measurement.exact for split in splits),
        in_words=in_words(float(values.mean())) if in_words else "",
    )
    if len(splits) == 1:
        score = replace(score, low=nan, high=nan, replicates=None, row_error=score.row_error / sqrt(HELD_OUT))
        return add_chance(score, splits, 1.0)
    # The splits overlap, so they vary less than fresh data would (Nadeau and Bengio, 2003).
    share = 1 / len(splits) + HELD_OUT / (1 - HELD_OUT)
    return add_interval(add_chance(score, splits, share), criterion, values, share)


def not_ranked(score: Score, reason: str) -> Score:
    """A score that may flatter its layout. Only `fitted` keeps a figure."""
    blank: dict[str, Any] = {"value": nan, "low": nan, "high": nan, "in_words": "", "replicates": None}
    return replace(score, ranked=False, note=f"Not ranked on the classes, as {reason}", **blank)


def add_interval(score: Score, criterion: BoundCriterion, replicates: Array, share: float) -> Score:
    """Student's 95% interval of a mean that has `share` of the variance of one of its replicates."""
    margin = _margin(replicates, share)
    low, high = np.clip([score.value - margin, score.value + margin], *criterion.criterion.bounds)
    return replace(score, low=float(low), high=float(high), replicates=np.asarray(replicates, float))


def add_chance(score: Score, outcomes: Sequence[Outcome], share: float) -> Score:
    """Chance and its range, for a mean of the outcomes that has `share` of the variance of one."""
    shuffled = [figure for outcome in outcomes for figure in outcome.shuffled]
    chance = float(np.mean([outcome.measurement.chance for outcome in outcomes]))
    if isnan(chance) and shuffled:
        chance, share = float(np.mean(shuffled)), share + 1 / len(shuffled)  # that mean is uncertain too
    spreads = [outcome.spread for outcome in outcomes if isfinite(outcome.spread)]
    spread = sqrt(np.mean(np.square(spreads)) * share) if spreads else 0.0
    if len(shuffled) < _ENOUGH_SHUFFLES and spreads:
        return replace(score, chance=chance, chance_margin=critical_value(0.025) * spread, chance_shuffles=0)
    # Under shuffled labels many criteria have a long upper tail, which a few shuffles miss.
    margin = max(_margin(shuffled, share), _LEAST_MARGIN * spread * score.reads_labels)
    return replace(score, chance=chance, chance_margin=margin, chance_shuffles=len(shuffled))


def classes_apart(outcomes: Sequence[Outcome], independent: Array) -> Array:
    """The classes whose rows get other guesses than those of every other class, beyond sampling error.

    `independent` is the number of independent rows in each class.
    """
    tables: list[Any] = [(outcome.measurement.confusion, outcome.counts) for outcome in outcomes]
    counts = np.array([np.where(np.isnan(table[:, 0]), 0, count) for table, count in tables])
    present = np.flatnonzero(total := counts.sum(axis=0))
    guessed = sum(np.nan_to_num(table) * n[:, None] for (table, _), n in zip(tables, counts, strict=True))
    shares = np.asarray(guessed)[np.ix_(present, present)] / total[present, None]
    own, inverse = np.diag(shares), 1 / np.minimum(total[present], independent[present])
    gap = (own[:, None] + own - shares - shares.T) / 2
    # Were two classes alike, the gap would be 0 with this variance; doubled, as rows vote for each other.
    variance = 2 * (own[:, None] + own + shares + shares.T) / 8 * (inverse[:, None] + inverse)
    clear = gap > np.maximum(critical_value(0.025) * np.sqrt(variance), _LEAST_APART)
    return np.asarray(present[(clear | np.eye(len(present), dtype=bool)).all(axis=1)])


def _margin(values: Any, share_of_variance: float) -> float:
    """Half of a 95% Student interval."""
    if len(values) < 2:
        return 0.0
    return critical_value(0.025, len(values)) * sqrt(np.var(values, ddof=1) * share_of_variance)
