"""A data set with everything that is worked out once for a whole comparison."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, get_args

import numpy as np

from glyphfold.dataset import Array, Dataset, FeatureSpace
from glyphfold.errors import InputError, unknown_name
from glyphfold.pipeline.metrics import deferred_metric, named_metric
from glyphfold.runtime.memory import MANY_ROWS, release_memory
from glyphfold.space import Space
from glyphfold.space.fit import FitMetric
from glyphfold.space.order import Order, canonical_order

FEWEST_ROWS = 3


class DistanceSpec(NamedTuple):
    """A way to look at the data: a metric in a feature space."""

    metric: str
    space: str

    def differences(self, usual: DistanceSpec) -> dict[str, str]:
        return {field: mine for field, mine in self._asdict().items() if mine != getattr(usual, field)}


class Workspace:
    """The data, its canonical order, and its `Space` under each metric.

    Methods and criteria see the rows in the canonical order, which does not depend on the input's.
    `order.rows` gives the input's row number at each position of it.
    """

    def __init__(self, whole: Dataset) -> None:
        if len(whole) < FEWEST_ROWS:
            raise InputError(f"The data has {len(whole)} rows. A layout needs at least {FEWEST_ROWS}.")
        self.whole, self.data = whole, whole.resident()
        self.spec = DistanceSpec(whole.metric, whole.space)
        self._spaces: dict[DistanceSpec, Space] = {}
        self._metrics: dict[str, FitMetric] = {}

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def order(self) -> Order:
        return canonical_order(self.data)

    @property
    def first_copy(self) -> Array:
        """For each row in the canonical order, the position of the first row with the same values."""
        return self.order.first_copy

    @cached_property
    def labels(self) -> Array:
        """Each row's class, or −1, in the canonical order."""
        return np.full(len(self), -1) if self.data.labels is None else self.data.labels.codes[self.order.rows]

    def space(self, spec: DistanceSpec) -> Space:
        """Every row, in the canonical order."""
        if spec not in self._spaces:
            self._spaces[spec] = self.fitted_on(spec, self.order.rows)
        return self._spaces[spec]

    def free_memory(self) -> None:
        """Drop what methods have shared, such as the neighbour graph, where it is large."""
        if len(self) > MANY_ROWS:
            self._spaces.clear()
            release_memory(len(self))

    def fitted_on(self, spec: DistanceSpec, rows: Array | None) -> Space:
        """Those rows, or all in the input's order, with the scales and metric fitted to them alone."""
        data: Any = self.data if spec == self.spec else replace(self.data, **spec._asdict())
        return Space.fitted(data, rows, self._metrics.get(spec.metric) or deferred_metric(spec.metric))

    def require(self, spec: DistanceSpec) -> None:
        """Look the metric up now: a misspelling is caught early, and a cluster gets the function."""
        self._metrics[spec.metric] = named_metric(spec.metric)
        if spec.space not in get_args(FeatureSpace):
            raise unknown_name("feature space", spec.space, get_args(FeatureSpace))
        if self.reads_labels(spec):
            self.space(spec).take(slice(1)).data  # noqa: B018 - raises where there are no classes

    def reads_labels(self, spec: DistanceSpec) -> bool:
        return spec.space == "reduced" and len(self.data.nominal) > 0

    def rows_for(self, positions: Array) -> Array:
        """The rows in the canonical order, with equal ones sorted by their `positions` in a layout."""
        return self.order.sorted_by(positions, self.labels)

    def resident(self, positions: Array) -> Array:
        """Of positions for every row, those of the rows that are in memory."""
        return positions if self.whole.sample is None else np.asarray(positions[self.whole.sample])
