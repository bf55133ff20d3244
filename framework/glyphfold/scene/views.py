"""The scores of a 3D layout as a still picture shows it: from one side."""

from __future__ import annotations

from collections.abc import Mapping

from glyphfold.dataset import Array
from glyphfold.results import Results, Score
from glyphfold.scene.analysed import ScoresViews
from glyphfold.scene.captions import telling_scores
from glyphfold.scene.panel import Panel

_LARGE, _MOST_IF_LARGE = 50_000, 3
"""With more rows, a view gets only the scores that decide the ranking: the others can take seconds."""


class ViewScores:
    """Each view is scored once."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._known: dict[tuple[object, ...], Mapping[str, Score]] = {}

    def of(self, panels: list[Panel]) -> dict[Panel, Mapping[str, Score]]:
        """By criterion, for each panel that hides an axis and whose view could be scored."""
        results = self._results
        most = _MOST_IF_LARGE if len(results.data) > _LARGE else None
        keys = {
            panel: (panel.layout.name, panel.frame.stretched, panel.camera.azimuth, panel.camera.elevation)
            for panel in panels
            if not panel.frame.flat and telling_scores(results, panel.layout.name)
        }
        while isinstance(results, ScoresViews) and (new := [p for p in keys if keys[p] not in self._known]):
            batch = {panel.layout.name: panel for panel in new}
            criteria = {
                score.criterion: None for name in batch for score in telling_scores(results, name)[:most]
            }
            found = results.score_views({name: _flat_view(panel) for name, panel in batch.items()}, criteria)
            self._known |= {keys[panel]: found.get(name, {}) for name, panel in batch.items()}
        return {panel: self._known.get(key, {}) for panel, key in keys.items()}


def _flat_view(panel: Panel) -> Array:
    """In the layout's own units, unless its axes are scaled apart."""
    frame = panel.frame
    basis = frame.basis / (1 if frame.stretched else frame.basis.max())
    view: Array = (frame.positions - frame.centre) @ (basis @ panel.camera.rotation[:2].T)
    return view
