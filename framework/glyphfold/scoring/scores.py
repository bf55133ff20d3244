"""Scoring some layouts: deciding what is measured on which rows."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import GlyphfoldError, InputError, NotApplicableError
from glyphfold.pipeline.needs import check_needs
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.workspace import DistanceSpec, Workspace
from glyphfold.results import Layout, Score
from glyphfold.runtime.memory import release_memory
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.scoring.held_out import HoldOut, row_groups
from glyphfold.scoring.intervals import classes_apart, fitted_score, held_out_score, not_ranked
from glyphfold.scoring.measuring import Key, Outcome, Scorer, ScoringSettings, Wanted, independent_rows

Subject = Layout | DistanceSpec
"""What is scored: a layout, or the data itself under one metric and feature space."""

_ALWAYS_SHUFFLED_ROWS = 2000
_SHUFFLES = 8


@dataclass
class Scoring:
    """One run of scoring. Its results hold an error in place of each score that could not be had."""

    workspace: Workspace
    subjects: Mapping[str, Subject]
    seed: int
    exact: bool = False
    _outcomes: dict[Key, Outcome] = field(default_factory=dict, init=False)

    @property
    def holds_out(self) -> bool:
        """Whether criteria that read labels are measured on held-out rows."""
        return self._groups is not None or any(map(self._read_labels, self.subjects))

    def as_given(self, wanted: Wanted) -> dict[Key, Score | GlyphfoldError]:
        """Measured once on all rows, with nothing shuffled or held out."""
        return self._on_all_rows(wanted, ScoringSettings(self.seed, self.exact))

    def fairly(self, wanted: Wanted, unseen: Array | None = None) -> dict[Key, Score | GlyphfoldError]:
        """With chance, and from held-out rows wherever all rows could flatter a layout."""
        holding = self.holds_out or unseen is not None
        fewest = _SHUFFLES if len(self.workspace) <= _ALWAYS_SHUFFLED_ROWS else 1
        settings = ScoringSettings(self.seed, self.exact, (fewest, _SHUFFLES), not holding, "Scoring")
        found = self._on_all_rows(wanted, settings)
        on_labels = {key: s for key, s in found.items() if isinstance(s, Score) and s.reads_labels}
        for key in [key for key in on_labels if self._read_probabilities(key[0])]:
            reason = "it was made from probabilities, which may have been fitted to these very labels."
            found[key] = not_ranked(on_labels.pop(key), reason)
        if holding and on_labels:
            found |= self._held_out(_only(wanted, on_labels), on_labels, settings, unseen)
        return found

    @cached_property
    def _groups(self) -> Array | None:
        return None if self.workspace.data.labels is None else row_groups(self.workspace)

    def _on_all_rows(self, wanted: Wanted, settings: ScoringSettings) -> dict[Key, Score | GlyphfoldError]:
        workspace = self.workspace
        found: dict[Key, Score | GlyphfoldError] = {}
        for name, criterion in each_wanted(wanted):
            try:
                check_needs(criterion.criterion, workspace.data)
                if criterion.criterion.needs_layout and not isinstance(self.subjects[name], Layout):
                    raise NotApplicableError("It compares a layout with the data. Give it a layout.")
            except NotApplicableError as error:
                found[name, criterion.name] = error
        wanted = _only(wanted, {(name, c.name) for name, c in each_wanted(wanted)} - found.keys())
        for chosen, criteria in self._by_rows_seen(wanted):
            rows = {name: self._rows(name)[chosen] for name in criteria}
            by_spec: dict[DistanceSpec, dict[str, Array | None]] = {}
            for name in criteria:
                if isinstance(subject := self.subjects[name], DistanceSpec):
                    by_spec.setdefault(subject, {})[name] = None
                else:
                    positions = workspace.resident(subject.positions).take(rows[name], axis=0)
                    by_spec.setdefault(workspace.spec, {})[name] = positions
            for spec, layouts in by_spec.items():
                space = (
                    workspace.space(spec) if isinstance(chosen, slice) else workspace.space(spec).take(chosen)
                )
                groups = None if self._groups is None else self._groups[chosen]
                outcomes = Scorer(space, settings, groups).measure(layouts, criteria)
                release_memory(len(space))
                for name, criterion in each_wanted({name: criteria[name] for name in layouts}):
                    if isinstance(outcome := outcomes[name, criterion.name], GlyphfoldError):
                        found[name, criterion.name] = outcome
                        continue
                    figures = replace(outcome.measurement, per_point=None, per_row={}, links=None)
                    self._outcomes[name, criterion.name] = replace(outcome, measurement=figures)
                    score = fitted_score(criterion, name, outcome, rows[name], workspace.whole)
                    found[name, criterion.name] = self._finished(score, [outcome])
        return found

    def _held_out(
        self, wanted: Wanted, scores: Mapping[Key, Score], settings: ScoringSettings, unseen: Array | None
    ) -> dict[Key, Score | GlyphfoldError]:
        """The scores, revised. Where no rows can be held out, a fitted figure ranks only if it is sound."""
        fixed, refitted, references = {}, {}, {}
        failed: dict[Key, GlyphfoldError] = {}
        for name, criteria in wanted.items():
            if isinstance(subject := self.subjects[name], DistanceSpec):
                references[name] = subject
            elif not subject.supervised:
                fixed[name] = self.workspace.resident(subject.positions).take(self._rows(name), axis=0)
            else:
                try:
                    refitted[name] = Recipe.behind(subject)
                except InputError as error:
                    failed |= {(name, c.name): NotApplicableError(str(error)) for c in criteria}
        able = {name: wanted[name] for name in (*fixed, *refitted, *references)}
        hold_out = HoldOut(self.workspace, settings, self._groups, fixed, refitted, references, able)
        splits = hold_out.run(unseen) if able else []
        revised: dict[Key, Score | GlyphfoldError] = {}
        notes: dict[Key, str] = {}
        for name, criterion in each_wanted(wanted):
            key = name, criterion.name
            found = [failed[key]] if key in failed else [split[key] for split in splits]
            outcomes = [outcome for outcome in found if isinstance(outcome, Outcome)]
            fault = next((outcome for outcome in found if isinstance(outcome, GlyphfoldError)), None)
            if fault is None:
                score = held_out_score(scores[key], criterion, self._outcomes[key], outcomes)
                revised[key] = self._finished(score, outcomes)
            elif self._read_labels(name):
                revised[key] = not_ranked(
                    scores[key], f"it read the labels and could not be refitted. {fault}"
                )
            elif unseen is not None or not isinstance(fault, NotApplicableError):
                revised[key] = type(fault)(f"On held-out rows: {fault}")
            else:
                notes[key] = f"Measured on all rows, as none could be held out. {fault}"
        # These need a chance of their own.
        for key, result in self._on_all_rows(
            _only(wanted, notes), replace(settings, shuffle_labels=True)
        ).items():
            noted = isinstance(result, Score) and replace(result, note=f"{result.note} {notes[key]}".strip())
            revised[key] = noted or result
        return revised

    def _finished(self, score: Score, outcomes: Sequence[Outcome]) -> Score:
        apart: tuple[str, ...] = ()
        if (labels := self.workspace.data.labels) is not None and all(o.counts is not None for o in outcomes):
            apart = tuple(labels.names[code] for code in classes_apart(outcomes, self._independent_rows))
        return replace(
            score, ranked=isinstance(self.subjects[score.layout], Layout), seed=self.seed, apart=apart
        )

    @cached_property
    def _independent_rows(self) -> Array:
        return independent_rows(self.workspace.labels + 1, self._groups)[1:]

    def _read_labels(self, name: str) -> bool:
        subject = self.subjects[name]
        return subject.supervised if isinstance(subject, Layout) else self.workspace.reads_labels(subject)

    def _read_probabilities(self, name: str) -> bool:
        """Whether it rests on probabilities that came beside the features, which no split can refit."""
        subject, data = self.subjects[name], self.workspace.data
        if isinstance(subject, Layout) and data.probabilities is not None and data.kind != "probabilities":
            with suppress(InputError):
                return "probabilities" in Recipe.behind(subject).embedder.needs
        return False

    def _rows(self, name: str) -> Array:
        if isinstance(subject := self.subjects[name], DistanceSpec):
            return self.workspace.order.rows
        return self.workspace.rows_for(self.workspace.resident(subject.positions))

    def _by_rows_seen(self, wanted: Wanted) -> Iterator[tuple[Array | slice, Wanted]]:
        """A criterion that reads labels sees only the rows that have one."""
        labels = self.workspace.data.labels
        if labels is None or labels.counts.sum() in (0, len(self.workspace)):
            yield slice(None), wanted
            return
        for chosen, reads in ((slice(None), False), (np.flatnonzero(self.workspace.labels >= 0), True)):
            keys = {(name, c.name) for name, c in each_wanted(wanted) if c.criterion.reads_labels == reads}
            yield chosen, _only(wanted, keys)


def each_wanted(wanted: Wanted) -> Iterator[tuple[str, BoundCriterion]]:
    return ((name, criterion) for name, criteria in wanted.items() for criterion in criteria)


def _only(wanted: Wanted, keys: Container[Key]) -> Wanted:
    kept = {name: [c for c in criteria if (name, c.name) in keys] for name, criteria in wanted.items()}
    return {name: criteria for name, criteria in kept.items() if criteria}
