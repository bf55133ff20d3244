"""A data set with everything that is worked out once for a whole comparison."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, get_args

import numpy as np

from glyphfold.dataset import Array, Dataset, FeatureSpace
from glyphfold.errors import InputError, NotApplicableError, PluginError, blamed_on, unknown_name
from glyphfold.plugin.contract import Descriptor, Metric
from glyphfold.plugin.options import resolve
from glyphfold.plugin.registry import registry
from glyphfold.results.names import parse_spec
from glyphfold.space import Distance, Space
from glyphfold.space.fit import FitMetric
from glyphfold.space.order import Order, canonical_order

FEWEST_ROWS = 3


class DistanceSpec(NamedTuple):
    """A way to look at the data: a metric in a feature space."""

    metric: str
    space: str

    def differences(self, usual: DistanceSpec) -> dict[str, str]:
        return {field: mine for field, mine in self._asdict().items() if mine != getattr(usual, field)}


def named_metric(spec: str) -> FitMetric:
    """What fits the metric `name:option=value` to data."""
    name, given = parse_spec(spec)
    metric = registry().find(Metric, name)
    return partial(fit_metric, metric, resolve(metric, given))


def fit_metric(metric: Metric, options: dict[str, Any], data: Dataset) -> Distance:
    with blamed_on(f"The metric {metric.name}"):
        fitted = metric.function(data, **options)
    if not isinstance(fitted, Distance) and not callable(fitted):
        raise PluginError(
            f"The metric {metric.name} gave a {type(fitted).__name__}, not a function or a Distance."
        )
    return replace(fitted if isinstance(fitted, Distance) else Distance(fitted), name=metric.name)


def _fit_when_needed(spec: str, data: Dataset) -> Distance:
    return named_metric(spec)(data)


class Workspace:
    """Here a *slot* is a place in the canonical order, and a *row* is a place in the input."""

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

    @cached_property
    def slots(self) -> Array:
        """Each row's slot."""
        slots = np.empty(len(self), np.int64)
        slots[self.order.rows] = np.arange(len(self))
        return slots

    @property
    def first_copy(self) -> Array:
        """For each slot, the first slot whose row has the same values."""
        return self.order.first_copy

    @cached_property
    def labels(self) -> Array:
        """Each slot's class, or −1."""
        return np.full(len(self), -1) if self.data.labels is None else self.data.labels.codes[self.order.rows]

    def space(self, spec: DistanceSpec) -> Space:
        """Every row, in the canonical order."""
        if spec not in self._spaces:
            self._spaces[spec] = self.fitted_on(spec, self.order.rows)
        return self._spaces[spec]

    def fitted_on(self, spec: DistanceSpec, rows: Array | None) -> Space:
        """A space that knows nothing of the other rows."""
        data: Any = self.data if spec == self.spec else replace(self.data, **spec._asdict())
        # A study made with a plugin's metric must still place rows by methods that never measure with it.
        return Space.fitted(
            data, rows, self._metrics.get(spec.metric) or partial(_fit_when_needed, spec.metric)
        )

    def require(self, spec: DistanceSpec) -> None:
        """Look the metric up now: a misspelling is caught early, and a cluster gets the function."""
        self._metrics[spec.metric] = named_metric(spec.metric)
        if spec.space not in get_args(FeatureSpace):
            raise unknown_name("feature space", spec.space, get_args(FeatureSpace))
        if self.reads_labels(spec):
            self.space(spec).take(slice(1)).data  # noqa: B018 - raises where there are no classes

    def reads_labels(self, spec: DistanceSpec) -> bool:
        return spec.space == "reduced" and len(self.data.nominal) > 0

    def check_needs(self, descriptor: Descriptor) -> None:
        """Refuse a plugin that the data does not suit, with the reason."""
        labels, needs = self.data.labels, set(descriptor.needs)
        if "labels" in needs or getattr(descriptor, "reads_labels", False):
            if labels is None or np.count_nonzero(labels.counts) < 2:
                raise NotApplicableError("It needs a label with two classes or more.")
            if labels.counts.max() < 2:
                raise NotApplicableError("It needs classes, and no two rows have the same label.")
        if "features" in needs and self.data.pairwise:
            raise NotApplicableError("It needs features, and the data is a matrix of rows against rows.")
        if "probabilities" in needs and self.data.probabilities is None:
            raise NotApplicableError("It needs class probabilities.")

    def rows_for(self, positions: Array) -> Array:
        """The row in each slot. Rows that differ only in their `positions` take their slots by those."""
        rows = self.order.rows
        if self.order.all_distinct:
            return rows
        if np.array_equal(in_slots := positions.take(rows, axis=0), in_slots.take(self.first_copy, axis=0)):
            return rows
        slots = np.lexsort((self.labels, self.first_copy))
        settled = np.empty_like(rows)
        settled[slots] = rows[np.lexsort((*in_slots.T, self.labels, self.first_copy))]
        return settled

    def resident(self, positions: Array) -> Array:
        """Of positions for every row, those of the rows that are in memory."""
        return positions if self.whole.sample is None else np.asarray(positions[self.whole.sample])
