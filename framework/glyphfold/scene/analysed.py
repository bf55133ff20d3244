"""What a scene may ask of a `Study`, whose layers it cannot import. Bare `Results` are drawn without."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from glyphfold.dataset import Array
from glyphfold.results import Score
from glyphfold.results.regions import Regions

if TYPE_CHECKING:
    import pandas as pd


@runtime_checkable
class Analysed(Protocol):
    def regions(self, layout: str | None = None, level: int = 0) -> Regions: ...

    def describe(self, rows: Any) -> pd.DataFrame: ...


@runtime_checkable
class ScoresViews(Protocol):
    def score_views(
        self, views: Mapping[str, Array], criteria: Iterable[str]
    ) -> dict[str, dict[str, Score]]: ...
