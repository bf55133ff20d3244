"""What a space learns from its fitted rows, and applies to any others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from glyphfold.dataset import Array, Dataset
from glyphfold.errors import NotApplicableError
from glyphfold.space.coordinates import Coordinates
from glyphfold.space.distance import Distance
from glyphfold.space.features import Features

FitMetric = Callable[[Dataset], Distance]

LARGE_CELLS = 4_000_000
"""Beyond this many values, copying the data costs enough to be avoided."""


def euclidean(data: Dataset) -> Distance:
    return Distance.of_columns(data, 2)


class Fit:
    """What is learnt from the fitted rows, each part when it is first needed."""

    def __init__(self, source: Dataset, rows: Array | None, metric: FitMetric) -> None:
        self.source, self._rows, self.metric = source, rows, metric

    @cached_property
    def _fitted(self) -> Dataset:
        large = self.source.values.size > LARGE_CELLS
        if self._rows is None or (large and len(self._rows) == len(self.source)):
            return self.source
        return self.source.take(self._rows)

    @cached_property
    def features(self) -> Features:
        if self.source.pairwise:
            raise NotApplicableError(
                f"It needs features, and the data is a matrix of the kind {self.source.kind}."
            )
        return Features(self._fitted, self.source.gaps > 0)

    @cached_property
    def coordinates(self) -> Coordinates:
        return Coordinates(self._fitted_features())

    @cached_property
    def distance(self) -> Distance:
        return self.metric(replace(self._fitted_features(), labels=None))

    def _fitted_features(self) -> Dataset:
        return self.features(self._fitted, gapless=not self.source.gaps.any())
