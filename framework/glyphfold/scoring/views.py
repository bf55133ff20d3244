"""Scores of what a still picture shows: a 3D layout seen from one side."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import GlyphfoldError
from glyphfold.pipeline.workspace import Workspace
from glyphfold.results import Layout, Results, Score
from glyphfold.scoring.criteria import bind_criteria
from glyphfold.scoring.measuring import ScoringSettings
from glyphfold.scoring.scoring import score_as_given


def score_views(
    results: Results, views: Mapping[str, Array], criteria: Iterable[str]
) -> dict[str, dict[str, Score]]:
    """Each layout's flat view, given as a position for every row, by those of the study's `criteria`.

    A score that cannot be had is left out. So is one that reads the labels of a layout that read them too.
    """
    wanted = {}
    for name in views:
        stored = results.scores_of(name)
        wanted[name] = []
        for criterion in criteria:
            if criterion in stored and not (
                stored[criterion].reads_labels and results.layouts[name].supervised
            ):
                try:
                    wanted[name] += bind_criteria([criterion], stored[criterion].options)
                except GlyphfoldError:
                    continue
    subjects = {name: Layout(name, np.asarray(view, float)) for name, view in views.items()}
    found = score_as_given(Workspace(results.data), subjects, wanted, ScoringSettings(results.seed, False))
    return {
        name: {c: score for (n, c), score in found.items() if n == name and isinstance(score, Score)}
        for name in views
    }
