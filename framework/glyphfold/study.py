"""A study, with everything that can be done to it."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glyphfold.dataset import Array
from glyphfold.pipeline.cluster import on_cluster
from glyphfold.pipeline.lookup import Lookup
from glyphfold.pipeline.placing import placeable
from glyphfold.pipeline.workspace import Workspace
from glyphfold.plugin.contract import Criterion
from glyphfold.results import Results, Score
from glyphfold.results.ranking import verdict
from glyphfold.runtime.files import PathLike
from glyphfold.scoring.criteria import bind_criteria
from glyphfold.scoring.updating import ViewScorer, add_scores, complete_scores

if TYPE_CHECKING:
    import pandas as pd

    from glyphfold.analysis import Analysis
    from glyphfold.results.regions import Regions


class Study(Results):
    """Data, its layouts and their scores. `table` has the figures, and `verdict` what they come to."""

    path: Path | None = None
    """Where it was last opened or saved."""

    def __repr__(self) -> str:
        return f"<Study of {len(self.data):,} rows; layouts: {', '.join(self.layouts)}. {self.verdict}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("analysis", "_view_scorer")}

    def _repr_html_(self) -> str:
        from glyphfold.report import ranking_html

        return ranking_html(self)

    @property
    def verdict(self) -> str:
        """One sentence: which layout to trust for what."""
        return verdict(self)

    def score(
        self, criteria: Iterable[str | Criterion] | None = None, *, exact: bool = False, client: Any = None
    ) -> int:
        """Add the scores that are missing, by default of every criterion that applies. Returns how many."""
        from glyphfold.analysis.cautions import cautions

        workspace, bound = Workspace(self.data), bind_criteria(criteria, {})
        with on_cluster(client, [each.criterion for each in bound]):
            added = add_scores(self, workspace, bound, named=criteria is not None, exact=exact)
        self.cautions = cautions(workspace)
        return added

    def score_views(self, views: Mapping[str, Array], criteria: Iterable[str]) -> dict[str, dict[str, Score]]:
        """Scores of flat views of 3D layouts, by layout and criterion, for the captions of stills."""
        criteria = list(criteria)
        return {
            name: {score.criterion: score for score in self._view_scorer(name, positions, criteria)}
            for name, positions in views.items()
        }

    @cached_property
    def _view_scorer(self) -> ViewScorer:
        return ViewScorer(self)

    @cached_property
    def analysis(self) -> Analysis:
        """What `regions`, `describe` and `doubts` have worked out so far."""
        from glyphfold.analysis import Analysis

        return Analysis(self)

    def regions(self, layout: str | None = None, level: int = 0) -> Regions:
        """A layout's named clumps and their islands, by default the best one's. Level 0 is the coarsest."""
        return self.analysis.regions(layout, level)

    def describe(self, rows: Any) -> pd.DataFrame:
        """What sets some rows apart from the rest, strongest first. Give their numbers from 0, or a mask."""
        return self.analysis.describe(self.data.aligned(rows))

    def doubts(self, kind: str = "label") -> pd.DataFrame:
        """Rows with a doubtful "label", with a "twin", or that are an "outlier" in the data, worst first."""
        return self.analysis.doubts(kind)

    def save(self, path: PathLike, *, overwrite: bool = False) -> Study:
        """Write an HDF5 file atomically, and return the study that it now holds.

        A study of the same data at `path` is added to. Any other file is kept, unless `overwrite`.
        """
        from glyphfold import store

        merged = store.save(self, Path(path), overwrite=overwrite)
        grown = len(merged.layouts) > len(self.layouts) or len(merged.scores) > len(self.scores)
        if self.scores and grown and complete_scores(merged):  # so that old and new layouts compare
            merged = store.save(merged, Path(path))
        written = _opened(merged, path)
        self.path = written.path if list(written.layouts) == list(self.layouts) else None
        return written

    def render(self, path: PathLike, **choices: Any) -> None:
        """Draw one layout, or a panel for each, to a picture file. It needs no display."""
        from glyphfold.render import render

        render(self, Path(path), **self._aligned(choices))

    def plot(self, ax: Any = None, **choices: Any) -> Any:
        """Draw one layout onto Matplotlib axes, and return them."""
        from glyphfold.render import plot

        return plot(self, ax, **self._aligned(choices))

    def view(self, **choices: Any) -> Any:
        """Open the interactive viewer: a window, or a widget in a notebook."""
        from glyphfold.viewer import view

        return view(self, neighbors=Lookup(self.data), study_path=self.path, **self._aligned(choices))

    def report(self, path: PathLike, **options: Any) -> None:
        """Write one HTML file that needs no network. Only `glyph` and `rows` make it show single rows."""
        from glyphfold.report import report

        if remark := report(self, path, **options):
            warnings.warn(remark, stacklevel=2)

    def export(self, path: PathLike, **options: Any) -> Path:
        """Write the layouts in another format, named by `to` or the suffix, and return the file to open."""
        from glyphfold.export import export

        return export(self, path, **self._aligned(options))

    def _aligned(self, choices: dict[str, Any]) -> dict[str, Any]:
        """Colours and masks that are given as series, matched to the rows by name."""
        return {
            name: [*map(self.data.aligned, given)] if isinstance(given, list) else self.data.aligned(given)
            for name, given in choices.items()
        }


def open(path: PathLike) -> Study:
    """Read a saved study. It runs no code and reads no other file."""
    from glyphfold import store

    return _opened(store.read(Path(path)), path)


def _opened(results: Results, path: PathLike) -> Study:
    fields = {name: getattr(results, name) for name in Results.__dataclass_fields__}
    study = Study(**fields)
    study.layouts = {
        name: layout if layout.placer else placeable(layout, results.data)
        for name, layout in results.layouts.items()
    }
    study.path = Path(path)
    return study
