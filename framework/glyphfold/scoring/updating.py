"""Scoring a study: the scores that it still lacks, and those of a layout seen from one side."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError, NotApplicableError
from glyphfold.pipeline.needs import check_needs
from glyphfold.pipeline.workspace import DistanceSpec, Workspace
from glyphfold.results import ORIGINAL, Layout, Results, Score
from glyphfold.results.names import parse_spec, write_spec
from glyphfold.scoring.criteria import BoundCriterion, bind_criteria
from glyphfold.scoring.scores import Scoring, Subject, each_wanted


def add_scores(
    results: Results,
    workspace: Workspace,
    criteria: Sequence[BoundCriterion],
    specs: Sequence[DistanceSpec] = (),
    *,
    named: bool,
    exact: bool,
    unseen: Array | None = None,
) -> int:
    """Compute the scores that the results lack, and return how many.

    `named` says that the user asked for these criteria, so that one that does not apply is a failure.
    Where `unseen` lists rows, criteria that read labels are measured on those rows alone.
    """
    subjects: dict[str, Subject] = dict(results.layouts)
    for name in sorted({score.layout for score in results.scores} - subjects.keys()):
        subjects[name] = workspace.spec._replace(**parse_spec(name)[1])
    for spec in specs or [workspace.spec]:
        subjects[write_spec(ORIGINAL, spec.differences(workspace.spec))] = spec
    scoring = Scoring(workspace, subjects, results.seed, exact)
    have = {(score.layout, score.criterion): score for score in results.scores}
    wanted: dict[str, list[BoundCriterion]] = {}
    for criterion in (_like_stored(criterion, results) for criterion in criteria):
        try:
            check_needs(criterion.criterion, workspace.data)
        except NotApplicableError as error:
            if not named:
                results.left_out[criterion.name] = str(error)
                continue
        for name, subject in subjects.items():
            applies = isinstance(subject, Layout) or not criterion.criterion.needs_layout
            if applies and _is_lacking(have.get((name, criterion.name)), scoring):
                wanted.setdefault(name, []).append(criterion)
    if not wanted:
        return 0
    workspace.require(workspace.spec)
    found, added = scoring.fairly(wanted, unseen), 0
    for name, criterion in each_wanted(wanted):
        if not isinstance(score := found[name, criterion.name], Score):
            if isinstance(score, NotApplicableError) and name not in results.layouts and results.layouts:
                continue
            score = replace(criterion.blank(name), error=str(score), ranked=False)
        old, have[name, criterion.name] = have.get((name, criterion.name)), score
        added += old is None or _state(old) != _state(score)
    places = {name: place for place, name in enumerate(subjects)}
    results.scores = sorted(have.values(), key=lambda score: (places[score.layout], score.priority))
    return added


def complete_scores(results: Results) -> int:
    """After two studies were merged, score every layout as any other was. Returns how many that added."""
    stored = {score.criterion: score for score in reversed(results.scores) if not score.error}
    criteria = [criterion for score in stored.values() for criterion in _rebound(score)]
    with suppress(InputError):  # the study's metric may be that of a plugin that is not here
        return add_scores(results, Workspace(results.data), criteria, named=False, exact=False)
    return 0


class ViewScorer:
    """Scores what a still picture shows of a study's 3D layouts."""

    def __init__(self, results: Results) -> None:
        self._results, self._workspace = results, Workspace(results.data)

    def __call__(self, layout: str, positions: Array, criteria: Iterable[str]) -> list[Score]:
        """The flat `positions` of every row, by those of the layout's criteria, on all rows.

        A score that cannot be had is left out. So is one that reads labels, if all rows would flatter it.
        """
        results, stored = self._results, self._results.scores_of(layout)
        scores = [stored[name] for name in criteria if name in stored and stored[name].ranked]
        sound = [score for score in scores if not (score.reads_labels and results.layouts[layout].supervised)]
        scoring = Scoring(
            self._workspace, {layout: Layout(layout, np.asarray(positions, float))}, results.seed
        )
        found = scoring.as_given({layout: [criterion for score in sound for criterion in _rebound(score)]})
        return [score for s in sound if isinstance(score := found.get((layout, s.criterion)), Score)]


def _rebound(score: Score) -> list[BoundCriterion]:
    """The criterion that made a score; nothing if it is not here, or was measured against other data."""
    if " (" not in score.criterion:
        with suppress(InputError):
            found = bind_criteria([parse_spec(score.criterion)[0]], score.options)
            return [replace(criterion, name=score.criterion) for criterion in found]
    return []


def _like_stored(criterion: BoundCriterion, results: Results) -> BoundCriterion:
    """A name means the same options throughout a study."""
    stored = next((s for s in results.scores if s.criterion == criterion.name and not s.error), None)
    differs = stored is not None and stored.options != criterion.blank("").options
    return next(iter(_rebound(stored)), criterion) if stored is not None and differs else criterion


def _is_lacking(score: Score | None, scoring: Scoring) -> bool:
    if score is None or score.error or (scoring.exact and not score.exact):
        return True
    return score.reads_labels and not score.held_out and scoring.holds_out


def _state(score: Score) -> tuple[bool, ...]:
    return bool(score.error), score.exact, score.held_out, score.ranked
