"""A criterion with its options, and the checks on what it returns."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from glyphfold.errors import InputError, PluginError, blamed_on, unknown_name
from glyphfold.pipeline.embedding import recorded
from glyphfold.plugin.contract import Criterion, Measurement
from glyphfold.plugin.options import options_of, resolve
from glyphfold.plugin.registry import registry
from glyphfold.results import Score
from glyphfold.results.names import parse_spec, write_spec
from glyphfold.runtime.arguments import as_list
from glyphfold.space import Pair


@dataclass(frozen=True)
class BoundCriterion:
    """A criterion with a value for each of its options, and the name that its scores carry."""

    name: str
    criterion: Criterion
    options: Mapping[str, Any]

    @property
    def perfect(self) -> float:
        """The best figure that there can be."""
        return float(self.criterion.bounds[self.criterion.higher_is_better])

    def measure(self, pair: Pair) -> Measurement:
        """Call the criterion. A fault of its own is raised as a `PluginError` that names it."""
        blame = f"The criterion {self.criterion.name}"
        pair = pair if self.criterion.reads_labels else pair.relabel(None)
        with blamed_on(blame):
            result = self.criterion.function(pair, **self.options)
        if isinstance(result, np.ndarray) and result.ndim == 0:
            result = result.item()
        if isinstance(result, numbers.Real):
            result = Measurement(float(result))
        elif isinstance(result, np.ndarray) and result.shape in ((len(pair),), (len(pair.queries),)):
            rows = pair.queries if len(result) < len(pair) else np.arange(len(pair))
            result = Measurement.of_rows(pair, result.astype(float), rows=rows)
        if not isinstance(result, Measurement):
            what = (
                f"an array of shape {result.shape}"
                if hasattr(result, "shape")
                else f"a {type(result).__name__}"
            )
            raise PluginError(f"{blame} gave {what}, not a number, a value for each row, or a Measurement.")
        if not np.isfinite(result.value):
            raise PluginError(f"{blame} gave {result.value}, not a finite number.")
        due = len(pair) if result.rows is None else len(result.rows)
        if any(
            array is not None and len(array) != due for array in (result.per_point, *result.per_row.values())
        ):
            raise PluginError(f"{blame} gave values for rows, but not for the {due} that it measured.")
        return result

    def blank(self, layout: str) -> Score:
        """A score with everything but its figures."""
        criterion = self.criterion
        return Score(
            layout,
            self.name,
            summary=criterion.summary,
            higher_is_better=criterion.higher_is_better,
            perfect=self.perfect,
            aspect=criterion.aspect,
            featured=criterion.featured,
            priority=criterion.priority,
            reads_labels=criterion.reads_labels,
            options=recorded(self.options),
            plugin=registry().origin(criterion),
        )


def bind_criteria(
    criteria: Iterable[str | Criterion] | str | None, options: Mapping[str, Any]
) -> list[BoundCriterion]:
    """The named criteria, or all. Each of `options` goes to those that have it."""
    if criteria is None:
        criteria = sorted(registry().all(Criterion), key=lambda criterion: criterion.priority)
    bound: dict[str, BoundCriterion] = {}
    known: set[str] = set()
    for wanted in as_list(criteria):
        if not isinstance(wanted, str | Criterion):
            raise InputError(f"{wanted!r} is not a criterion. Give a name, such as 'trustworthiness'.")
        name, given = parse_spec(wanted) if isinstance(wanted, str) else ("", {})
        criterion = wanted if isinstance(wanted, Criterion) else registry().find(Criterion, name)
        accepted = options_of(criterion).keys()
        known |= accepted
        values = resolve(criterion, {option: options[option] for option in accepted & options.keys()} | given)
        name = write_spec(criterion.name, given)
        bound[name] = BoundCriterion(name, criterion, values)
    for option in options.keys() - known:
        raise unknown_name("option of these criteria called", option, sorted(known))
    return list(bound.values())
