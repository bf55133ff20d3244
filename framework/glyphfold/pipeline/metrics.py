"""From a metric's name to the function that fits it to data."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from glyphfold.dataset import Dataset
from glyphfold.errors import PluginError, blamed_on
from glyphfold.plugin.contract import Metric
from glyphfold.plugin.options import resolve
from glyphfold.plugin.registry import registry
from glyphfold.results.names import parse_spec
from glyphfold.space import Distance
from glyphfold.space.fit import FitMetric


def named_metric(spec: str) -> FitMetric:
    """What fits the metric `name:option=value` to data."""
    name, given = parse_spec(spec)
    metric = registry().find(Metric, name)
    return partial(fit_metric, metric, resolve(metric, given))


def deferred_metric(spec: str) -> FitMetric:
    """`named_metric`, looked up only when a distance is needed.

    A study made with a plugin's metric must still place rows by the methods that never measure with it.
    """
    return partial(_find_and_fit, spec)


def _find_and_fit(spec: str, data: Dataset) -> Distance:
    return named_metric(spec)(data)


def fit_metric(metric: Metric, options: dict[str, Any], data: Dataset) -> Distance:
    with blamed_on(f"The metric {metric.name}"):
        fitted = metric.function(data, **options)
    if not isinstance(fitted, Distance) and not callable(fitted):
        raise PluginError(
            f"The metric {metric.name} gave a {type(fitted).__name__}, not a function or a Distance."
        )
    return replace(fitted if isinstance(fitted, Distance) else Distance(fitted), name=metric.name)
