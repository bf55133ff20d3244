"""What every metric should satisfy."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.pipeline.metrics import fit_metric
from glyphfold.plugin.contract import Metric
from glyphfold.runtime.threads import blocks
from glyphfold.space.geometry import Points
from glyphfold.testing.specimens import ROWS, alike, expect, specimen


def is_symmetric(metric: Metric, options: dict[str, Any]) -> None:
    distances = _distances(metric, options)
    expect(alike(distances, distances.T), "The distance from a to b is not that from b to a.")


def has_a_zero_diagonal(metric: Metric, options: dict[str, Any]) -> None:
    distances = _distances(metric, options)
    expect(distances.diagonal().max() <= 1e-6 * distances.max(), "A row is not at distance 0 from itself.")


def is_the_same_in_any_blocks(metric: Metric, options: dict[str, Any]) -> None:
    expect(
        alike(_distances(metric, options), _distances(metric, options, 17)),
        "A distance depends on the other rows of its block. Learn scales when fitting, not from a block.",
    )


def leaves_its_input_unchanged(metric: Metric, options: dict[str, Any]) -> None:
    data = replace(specimen()[0], labels=None)
    distance = fit_metric(metric, options, data)
    points = distance.points(data.values)
    before = points.copy()
    Points(points, distance).measurer()(Points(points[:10], distance))
    unchanged = np.array_equal(data.values, specimen()[0].values) and np.array_equal(points, before)
    expect(unchanged, "It wrote into the rows that it was given. Work on a copy.")


def _distances(metric: Metric, options: dict[str, Any], block: int = ROWS) -> Array:
    distance = fit_metric(metric, options, replace(specimen()[0], labels=None))
    values = specimen()[0].values

    def prepared() -> list[Points]:
        return [Points(distance.points(values[rows].copy()), distance) for rows in blocks(ROWS, block)]

    return np.block([[targets.measurer()(rows) for targets in prepared()] for rows in prepared()])


CHECKS = (is_symmetric, has_a_zero_diagonal, is_the_same_in_any_blocks, leaves_its_input_unchanged)
