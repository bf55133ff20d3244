"""What every criterion should satisfy."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset
from glyphfold.pipeline.metrics import named_metric
from glyphfold.plugin.contract import Criterion
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.space import ScoringCache, Space
from glyphfold.testing.specimens import ROWS, alike, expect, shuffled, skip_unless, specimen


def prefers_the_true_layout(criterion: Criterion, options: dict[str, Any]) -> None:
    data, plane = specimen()
    true, random = (_value(criterion, options, data, at) for at in (plane, plane[_order()]))
    direction = "higher" if criterion.higher_is_better else "lower"
    expect(
        true > random if criterion.higher_is_better else true < random,
        f"It declares that {direction} is better, but gave {true:.3g} to the true layout and {random:.3g} "
        "to a shuffled one. Check higher_is_better.",
    )


def ignores_row_order(criterion: Criterion, options: dict[str, Any]) -> None:
    data, layout = _imperfect()
    reordered = _value(criterion, options, data.take(_order()), layout[_order()])
    expect(
        alike(_value(criterion, options, data, layout), reordered), "Shuffling the rows changes the score."
    )


def ignores_class_names(criterion: Criterion, options: dict[str, Any]) -> None:
    data, layout = _imperfect()
    assert data.labels is not None
    renamed = replace(data, labels=Categories("class", (data.labels.codes + 1) % 3, ("x", "y", "z")))
    same = alike(_value(criterion, options, data, layout), _value(criterion, options, renamed, layout))
    expect(same, "Renaming the classes changes the score.")


def uses_no_labels_unless_declared(criterion: Criterion, options: dict[str, Any]) -> None:
    skip_unless(not criterion.reads_labels, "it declares that it reads the labels")
    data, layout = _imperfect()
    relabelled = _value(criterion, options, replace(data, labels=shuffled(data.labels)), layout)
    same = alike(_value(criterion, options, data, layout), relabelled)
    expect(same, "The score changes with the labels. Declare reads_labels=True.")


def _order() -> Array:
    return np.random.default_rng(2).permutation(ROWS)


def _imperfect() -> tuple[Dataset, Array]:
    data, plane = specimen()
    return data, plane + np.random.default_rng(3).standard_normal(plane.shape)


def _value(criterion: Criterion, options: dict[str, Any], data: Dataset, positions: Array) -> float:
    cache = ScoringCache(
        Space.fitted(data), [Space.of_positions(positions, data.labels)], metrics=named_metric
    )
    return BoundCriterion(criterion.name, criterion, options).measure(cache.pair(0)).value


CHECKS = (prefers_the_true_layout, ignores_row_order, ignores_class_names, uses_no_labels_unless_declared)
