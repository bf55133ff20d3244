"""Deciding what is measured on which rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import isnan

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import GlyphfoldError, NotApplicableError
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.workspace import DistanceSpec, Workspace
from glyphfold.results import Layout, Score
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.scoring.held_out import HoldOut
from glyphfold.scoring.intervals import fitted_score, held_out_score, not_ranked
from glyphfold.scoring.measuring import Key, ScoringSettings

Subject = Layout | DistanceSpec
"""What is scored: a layout, or the data itself under one reading."""


def score_as_given(
    workspace: Workspace,
    subjects: Mapping[str, Subject],
    wanted: Mapping[str, Sequence[BoundCriterion]],
    settings: ScoringSettings,
) -> dict[Key, Score | GlyphfoldError]:
    """Measure on all rows. A criterion that reads labels sees only the rows that have one."""
    in_input_order = not settings.shuffles and all(
        j.criterion.any_order for js in wanted.values() for j in js
    )
    rows = {
        name: np.arange(len(workspace)) if in_input_order else _rows(workspace, subject)
        for name, subject in subjects.items()
    }
    found: dict[Key, Score | GlyphfoldError] = {}
    for slots, judges in _by_rows_seen(workspace, wanted, in_input_order):
        groups: dict[DistanceSpec, dict[str, Array | None]] = {}
        for name, subject in subjects.items():
            if isinstance(subject, DistanceSpec):
                groups.setdefault(subject, {})[name] = None
            else:
                positions = workspace.resident(subject.positions).take(rows[name][slots], axis=0)
                groups.setdefault(workspace.spec, {})[name] = positions
        for spec, layouts in groups.items():
            space = workspace.fitted_on(spec, None) if in_input_order else workspace.space(spec)
            outcomes = settings.measure(
                space if isinstance(slots, slice) else space.take(slots), layouts, judges
            )
            for name, judge in [(n, j) for n in layouts for j in judges.get(n, ())]:
                outcome = outcomes[name, judge.name]
                found[name, judge.name] = (
                    outcome
                    if isinstance(outcome, GlyphfoldError)
                    else fitted_score(judge, name, outcome, rows[name][slots], workspace.whole)
                )
    return found


def score_fairly(
    workspace: Workspace,
    subjects: Mapping[str, Subject],
    wanted: Mapping[str, Sequence[BoundCriterion]],
    seed: int,
    exact: bool,
) -> list[Score]:
    """Scores for the table: with chance, and from held-out rows wherever a subject read the labels."""
    holding = any_read_labels(workspace, subjects)
    shuffles = 8 if len(workspace) <= 2000 else 3 if len(workspace) <= 20_000 else 1
    settings = ScoringSettings(seed, exact, shuffles, "Scoring", label_shuffles=not holding)
    scores: dict[Key, Score] = {}
    found = score_as_given(workspace, subjects, wanted, settings)
    for name, judge in ((name, judge) for name, judges in wanted.items() for judge in judges):
        result = found[name, judge.name]
        if isinstance(result, Score):
            scores[name, judge.name] = replace(result, ranked=isinstance(subjects[name], Layout))
        elif isinstance(subjects[name], Layout) or not isinstance(result, NotApplicableError):
            scores[name, judge.name] = replace(judge.blank(name), error=str(result), ranked=False)
    if holding:
        sound = {key for key, score in scores.items() if score.reads_labels and not score.error}
        settings = replace(settings, label_shuffles=True)
        scores |= _held_out(workspace, subjects, _only(wanted, sound), scores, settings)
        # Where no rows could be held out, the fitted figure ranks after all, and needs its own chance.
        bare = {key for key in sound if not scores[key].held_out and not isnan(scores[key].value)}
        if bare:
            found = score_as_given(workspace, subjects, _only(wanted, bare), settings)
            scores |= {
                k: replace(s, ranked=scores[k].ranked) for k, s in found.items() if isinstance(s, Score)
            }
    return list(scores.values())


def any_read_labels(workspace: Workspace, subjects: Mapping[str, Subject]) -> bool:
    return any(_read_labels(workspace, subject) for subject in subjects.values())


def _held_out(
    workspace: Workspace,
    subjects: Mapping[str, Subject],
    wanted: Mapping[str, Sequence[BoundCriterion]],
    scores: Mapping[Key, Score],
    settings: ScoringSettings,
) -> dict[Key, Score]:
    fixed, refitted, references = {}, {}, {}
    revised: dict[Key, Score] = {}
    for name, judges in wanted.items():
        subject = subjects[name]
        if isinstance(subject, DistanceSpec):
            references[name] = subject
        elif not subject.supervised:
            fixed[name] = workspace.resident(subject.positions)[_rows(workspace, subject)]
        else:
            try:
                refitted[name] = Recipe.behind(subject)
            except GlyphfoldError as error:
                revised |= {(name, j.name): not_ranked(scores[name, j.name], str(error)) for j in judges}
    wanted = {name: wanted[name] for name in (*fixed, *refitted, *references)}
    splits = HoldOut(workspace, settings, fixed, refitted, references, wanted).run() if wanted else []
    for name, judge in ((name, judge) for name, judges in wanted.items() for judge in judges):
        key, flattered = (name, judge.name), _read_labels(workspace, subjects[name])
        revised[key] = held_out_score(scores[key], judge, [split[key] for split in splits], flattered)
    return revised


def _only(wanted: Mapping[str, Sequence[BoundCriterion]], keys: set[Key]) -> dict[str, list[BoundCriterion]]:
    kept = {
        name: [judge for judge in judges if (name, judge.name) in keys] for name, judges in wanted.items()
    }
    return {name: judges for name, judges in kept.items() if judges}


def _read_labels(workspace: Workspace, subject: Subject) -> bool:
    return workspace.reads_labels(subject) if isinstance(subject, DistanceSpec) else subject.supervised


def _rows(workspace: Workspace, subject: Subject) -> Array:
    if isinstance(subject, DistanceSpec):
        return workspace.order.rows
    return workspace.rows_for(workspace.resident(subject.positions))


def _by_rows_seen(
    workspace: Workspace, wanted: Mapping[str, Sequence[BoundCriterion]], in_input_order: bool
) -> Iterator[tuple[Array | slice, Mapping[str, Sequence[BoundCriterion]]]]:
    labels = workspace.data.labels
    if labels is None or labels.counts.sum() in (0, len(workspace)):
        yield slice(None), wanted
        return
    labelled = np.flatnonzero((labels.codes if in_input_order else workspace.labels) >= 0)
    for slots, reads in ((slice(None), False), (labelled, True)):
        yield (
            slots,
            {name: [j for j in js if j.criterion.reads_labels == reads] for name, js in wanted.items()},
        )
