"""Which scores a study still lacks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from glyphfold.errors import NotApplicableError
from glyphfold.pipeline.workspace import DistanceSpec, Workspace
from glyphfold.results import ORIGINAL, Layout, Results, Score
from glyphfold.results.names import parse_spec, write_spec
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.scoring.scoring import Subject, any_read_labels, score_fairly


def add_scores(
    results: Results,
    workspace: Workspace,
    judges: Sequence[BoundCriterion],
    specs: Sequence[DistanceSpec] = (),
    *,
    named: bool,
    exact: bool,
) -> int:
    """Compute the scores that the results lack, and return how many."""
    subjects: dict[str, Subject] = dict(results.layouts)
    for name in {score.layout for score in results.scores} - subjects.keys():
        subjects[name] = workspace.spec._replace(**parse_spec(name)[1])
    for spec in specs or [workspace.spec]:
        subjects[write_spec(ORIGINAL, spec.differences(workspace.spec))] = spec
    have = {(score.layout, score.criterion): score for score in results.scores}
    holding = any_read_labels(workspace, subjects)
    wanted: dict[str, list[BoundCriterion]] = {name: [] for name in subjects}
    for judge in judges:
        names = [n for n, s in subjects.items() if isinstance(s, Layout) or not judge.criterion.needs_layout]
        try:
            workspace.check_needs(judge.criterion)
        except NotApplicableError as error:
            if named:
                have |= {
                    (n, judge.name): replace(judge.blank(n), error=str(error), ranked=False) for n in names
                }
            else:
                results.left_out[judge.name] = str(error)
            continue
        for name in names:
            if _lacking(have.get((name, judge.name)), judge, holding, exact):
                wanted[name].append(judge)
    fresh = []
    if any(wanted.values()):
        workspace.require(workspace.spec)
        fresh = score_fairly(workspace, subjects, wanted, results.seed, exact)
    have |= {(score.layout, score.criterion): score for score in fresh}
    places = {name: place for place, name in enumerate(subjects)}
    results.scores = sorted(have.values(), key=lambda score: (places[score.layout], score.priority))
    return len(fresh)


def _lacking(score: Score | None, judge: BoundCriterion, holding: bool, exact: bool) -> bool:
    if score is None or score.error or (exact and not score.exact):
        return True
    return holding and judge.criterion.reads_labels and not score.held_out
