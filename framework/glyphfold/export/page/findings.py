"""What the analysis adds to a page: regions, nearest rows, doubtful labels, and a classifier's errors."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from glyphfold.analysis import Analysis, conditions, words
from glyphfold.dataset import FEWEST_SHARING, Dataset
from glyphfold.errors import GlyphfoldError
from glyphfold.export.page.packing import Json, Packer
from glyphfold.export.page.rows import HeldRows
from glyphfold.results import Results
from glyphfold.results.regions import Regions

if TYPE_CHECKING:
    import pandas as pd

NEIGHBORS = 10
_MOST_WITH_NEIGHBORS = 80_000
"""A row's neighbours take five times the space of its position."""
_MOST_WITH_DOUBTS = 200_000
_MOST_DOUBTS = 200


class PageStudy(Results):
    """A study whose regions are named only from `columns`, so that no name gives another column away."""

    def __init__(self, results: Results, columns: Collection[str] | None) -> None:
        super().__init__(**{field.name: getattr(results, field.name) for field in fields(Results)})
        self.analysis: Analysis = getattr(results, "analysis", None) or Analysis(results)
        self._columns = columns

    def regions(self, layout: str | None = None, level: int = 0) -> Regions:
        levels = self.analysis.levels(layout, self._columns)
        return levels[min(level, len(levels) - 1)]

    def describe(self, rows: Any) -> pd.DataFrame:
        return self.analysis.describe(rows)


def packed_neighbors(study: PageStudy, held: HeldRows, packer: Packer) -> Json | None:
    """A sample has none, since it lacks most of them."""
    if not 1 < held.count == held.total <= _MOST_WITH_NEIGHBORS:
        return None
    try:
        nearest = study.analysis.neighbors[:, :NEIGHBORS]
    except GlyphfoldError:  # as under a metric whose plugin is not installed
        return None
    return {"count": nearest.shape[1], "indices": packer.codes(held.places(held.take(nearest)))}


def listed_doubts(study: PageStudy, held: HeldRows) -> Json | None:
    """The rows for which another class wins, worst first."""
    if study.data.labels is None or held.total > _MOST_WITH_DOUBTS:
        return None
    try:
        doubts = study.analysis.doubts("label")
    except GlyphfoldError:  # as with a single class
        return None
    doubts = doubts[(doubts["doubt"] > 0.5) & (held.places(doubts["row"].to_numpy()) < held.count)]
    worst = doubts[["row", "label", "suggested", "doubt"]][:_MOST_DOUBTS].round({"doubt": 3})
    return {"rows": worst.to_dict("records"), "found": len(doubts)}


def confusion(data: Dataset, held: HeldRows) -> Json | None:
    """Only the cells that have rows are listed: the true class, the predicted one, and the count."""
    if data.labels is None or data.predictions is None:
        return None
    truth, guess = (held.take(classes.codes).astype(np.int64) for classes in (data.labels, data.predictions))
    judged, width = (truth >= 0) & (guess >= 0), len(data.predictions.names)
    cells, counts = np.unique_counts((truth * width + guess)[judged])
    present = np.union1d(cells // width, cells % width)
    truths, guesses = np.searchsorted(present, np.divmod(cells, width))
    return {
        "classes": [data.predictions.names[code] for code in present],
        "cells": np.column_stack([truths, guesses, counts]).tolist(),
        "errors": int(counts[truths != guesses].sum()),
        "judged": int(counts.sum()),
    }


def describing_rules(with_texts: bool) -> Json:
    """The numbers by which the page describes a selection as `describe` does."""
    return {
        "fewestSharing": FEWEST_SHARING,
        "leastEffect": conditions.LEAST_EFFECT,
        "falseFindings": conditions.FALSE_FINDINGS,
        "stopWords": sorted(words.stop_words()) if with_texts else [],
    }
