"""The analysis of one study, which keeps what it has worked out."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from glyphfold.analysis import doubts
from glyphfold.analysis.conditions import Finding, Selection
from glyphfold.analysis.describing import Describer, described, row_mask, rows_to_examine
from glyphfold.analysis.regions import find_regions
from glyphfold.analysis.sampling import stratified
from glyphfold.analysis.words import names_column, text_columns
from glyphfold.dataset import Array, Categories
from glyphfold.errors import InputError, NotApplicableError, unknown_name
from glyphfold.pipeline.workspace import Workspace
from glyphfold.results import Results
from glyphfold.results.records import Layout
from glyphfold.results.regions import Regions
from glyphfold.space import Space

if TYPE_CHECKING:
    import pandas as pd

DOUBTS = ("label", "twin", "outlier")
MOST_FINDINGS = 30


class Analysis:
    """Nothing is worked out until it is asked for. Rows count from 0, in the input's order."""

    def __init__(self, results: Results) -> None:
        self._results, self._data = results, results.data
        self._levels: dict[tuple[Layout, frozenset[str] | None], tuple[Regions, ...]] = {}

    def levels(
        self, layout: str | None = None, columns: Collection[str] | None = None
    ) -> tuple[Regions, ...]:
        """A layout's regions at one to three levels of detail, coarsest first; by default the best layout's.

        With `columns`, the names hold no value of any other column than those, the label and the row names.
        """
        if (name := self._results.best if layout is None else layout) is None:
            raise InputError(
                "The study has no layout to cut into regions. Add one with `embed` or `compare`."
            )
        if not isinstance(name, str):
            raise InputError(
                f"Give the layout by its name, not as {type(name).__name__}; a level is `level=`."
            )
        key = self._results.layout(name), None if columns is None else frozenset(columns)
        if key not in self._levels:
            self._levels[key] = find_regions(self._workspace, *key)
        return self._levels[key]

    def regions(self, layout: str | None = None, level: int = 0) -> Regions:
        """The regions at one level, or at the finest that there is."""
        if not isinstance(level, Integral) or not 0 <= level <= 2:
            raise InputError(f"There is no level {level!r}. Give 0 for the coarsest regions, or 1 or 2.")
        levels = self.levels(layout)
        return levels[min(level, len(levels) - 1)]

    def findings(self, rows: Any) -> list[Finding]:
        """What sets some rows apart from the rest, strongest first."""
        mask = row_mask(rows, len(self._data))
        chosen = mask[self._rows]
        if mask.any() and not chosen.any():
            raise InputError("None of these rows is in the sample that the study holds. Select more rows.")
        if chosen.all() or not chosen.any():
            return []
        data = described(self._workspace.data)
        most = rows_to_examine(data)
        sample = stratified(chosen.astype(np.int8), most, most // 4)
        describer = Describer(data, self._workspace.order.rows[sample.places], sample.weights)
        found = describer.findings(Selection(np.flatnonzero(sample.sets), sample.weights), MOST_FINDINGS)
        return [replace(finding, exact=len(sample.places) == len(self._data)) for finding in found]

    def describe(self, rows: Any) -> pd.DataFrame:
        """`findings` as a table: column, effect, summary."""
        import pandas as pd

        lines = [(finding.column, finding.effect, finding.summary) for finding in self.findings(rows)]
        return pd.DataFrame(lines, columns=["column", "effect", "summary"]).astype({"effect": float})

    def doubts(self, kind: str = "label") -> pd.DataFrame:
        """Doubtful rows of one kind, worst first."""
        import pandas as pd

        if kind not in DOUBTS:
            raise unknown_name("kind of doubt", str(kind), DOUBTS)
        columns = {"label": self._labels, "twin": self._twins, "outlier": self._outliers}[kind]()
        if self._texts is not None:
            columns["text"] = self._texts[columns["row"]].tolist()
        return pd.DataFrame(columns)

    def text(self, row: int) -> str:
        """A row's text, if it has one besides its name."""
        return "" if self._texts is None else str(self._texts[row] or "")

    def captions(self, rows: Iterable[int]) -> list[str]:
        """Each row's number, with its name and its text where it has them."""
        shown = [column for column in (self._data.row_names, self._texts) if column is not None]
        return [": ".join(filter(None, [f"row {row}", *(c[row] for c in shown)])) for row in rows]

    @cached_property
    def neighbors(self) -> Array:
        """Each row's 15 nearest rows in the data, nearest first; −1 for a row that is not in memory."""
        near = self._space.neighbors(doubts.NEIGHBORS).indices
        found = np.full((len(self._data), near.shape[1]), -1)
        found[self._rows] = self._rows[near]
        return found

    @cached_property
    def _workspace(self) -> Workspace:
        return Workspace(self._data)

    @property
    def _space(self) -> Space:
        return self._workspace.space(self._workspace.spec)

    @cached_property
    def _rows(self) -> Array:
        """The row of the input at each place in the canonical order."""
        rows = self._workspace.order.rows
        return rows if self._data.sample is None else np.asarray(self._data.sample[rows])

    @cached_property
    def _texts(self) -> Array | None:
        """The longest texts, unless they are the rows' names."""
        name, longest = next(iter(text_columns(self._data, self._rows).items()), ("", None))
        return None if self._data.row_names is not None and name == names_column(self._data) else longest

    def _names(self, rows: Array) -> list[str]:
        names = self._data.row_names
        return [""] * len(rows) if names is None else list(names[rows].tolist())

    def _labels(self) -> dict[str, Any]:
        data, labels = self._data, self._workspace.data.labels
        if labels is None or np.count_nonzero(labels.counts) < 2:
            raise NotApplicableError(
                "Doubtful labels need a label with two classes or more. Load the data with one, "
                'or look for doubts of the kind "twin" or "outlier".'
            )
        classes = tuple(dict.fromkeys([*labels.names, *data.probability_names]))
        space = self._space.relabel(Categories(labels.name, self._space.labels, classes))
        places, suggested, doubt = doubts.label_doubts(
            space, doubts.class_probabilities(data, self._rows, classes)
        )
        worst = np.argsort(-doubt, kind="stable")
        rows, names = self._rows[places[worst]], np.array(classes, object)
        return {
            "row": rows,
            "name": self._names(rows),
            "label": names[space.labels[places[worst]]],
            "suggested": names[suggested[worst]],
            "doubt": doubt[worst],
        }

    def _twins(self) -> dict[str, Any]:
        workspace, rows = self._workspace, self._rows
        sets = doubts.twin_sets(self._space, workspace.first_copy)
        by_row = np.argsort(rows)
        first = by_row[np.unique(sets[by_row], return_index=True)[1]][sets]
        places = np.flatnonzero(first != np.arange(len(rows)))
        distances = np.zeros(len(places))
        near = workspace.first_copy[places] != workspace.first_copy[first[places]]
        distances[near] = doubts.pair_distances(self._space, places[near], first[places[near]])
        known = workspace.labels >= 0
        pairs = np.unique(
            np.column_stack([sets, workspace.labels])[known & (np.bincount(sets)[sets] > 1)], axis=0
        )
        conflict = (np.bincount(pairs[:, 0], minlength=len(rows)) > 1)[sets[places]]
        worst = np.lexsort((rows[places], rows[first[places]], distances, ~conflict))
        return {
            "row": rows[places[worst]],
            "twin": rows[first[places[worst]]],
            "distance": distances[worst],
            "conflict": conflict[worst],
            "name": self._names(rows[places[worst]]),
        }

    def _outliers(self) -> dict[str, Any]:
        places, doubt = doubts.outliers(self._space, self._workspace.first_copy)
        worst = np.argsort(-doubt, kind="stable")
        rows = self._rows[places[worst]]
        return {"row": rows, "name": self._names(rows), "doubt": doubt[worst]}
