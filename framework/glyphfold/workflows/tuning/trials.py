"""Trying one setting: making its layout of some rows, and scoring that by the search's criterion."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import NamedTuple

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.errors import GlyphfoldError, blamed_on
from glyphfold.pipeline import collapse
from glyphfold.pipeline.embedding import lay_out, recorded
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.workspace import Workspace
from glyphfold.results import Layout, Trial
from glyphfold.runtime.threads import as_tasks
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.scoring.held_out import HoldOut, row_groups
from glyphfold.scoring.measuring import ScoringSettings
from glyphfold.scoring.scores import Scoring
from glyphfold.space.sweep import keep_ranks
from glyphfold.workflows.tuning.proposals import Setting, searched_options

SEARCHED_ROWS = 5000


class Tried(NamedTuple):
    setting: Setting
    trial: Trial
    layout: Layout | None
    error: GlyphfoldError | None


@dataclass(frozen=True)
class TrialRunner:
    """Tries settings on the rows of one workspace, so that they share its neighbours and ranks."""

    workspace: Workspace
    criterion: BoundCriterion
    seed: int
    holds_out: bool
    """Every trial is scored on the same held-out splits, as some method reads the labels."""

    def run(self, settings: Sequence[Setting]) -> Iterator[Tried]:
        """Each in turn, or on the cluster. A failure is a result like any other."""
        results = as_tasks(TrialRunner._try, self, [setting.recipe for setting in settings], threads=False)
        for setting, (value, seconds, layout, error) in zip(settings, results, strict=True):
            options = searched_options(setting.method)
            trial = Trial(
                setting.method.embedder.name,
                recorded({name: setting.recipe.options[name] for name in options}),
                self.criterion.name,
                value,
                len(self.workspace),
                seconds,
                "" if error is None else str(error),
                self.criterion.criterion.higher_is_better,
                tuple(name for name, option in options.items() if option.range and option.range.log),
            )
            yield Tried(setting, trial, layout, error)

    def _try(self, recipe: Recipe) -> tuple[float, float, Layout | None, GlyphfoldError | None]:
        started, value, layout, error = time.perf_counter(), nan, None, None
        keep_ranks(self.workspace.space(self.workspace.spec), len(self.workspace) <= SEARCHED_ROWS)
        try:
            with blamed_on(recipe.name):
                layout = lay_out(self.workspace, recipe)
            if layout.collapsed:
                raise GlyphfoldError(collapse.NOTE)
            value = self._score(recipe, layout)
        except GlyphfoldError as fault:
            error = fault
        return value, time.perf_counter() - started, layout, error

    def _score(self, recipe: Recipe, layout: Layout) -> float:
        workspace, name = self.workspace, layout.name
        wanted, key, groups = {name: [self.criterion]}, (name, self.criterion.name), row_groups(workspace)
        if not self.criterion.criterion.reads_labels or not (self.holds_out or groups is not None):
            score = Scoring(workspace, {name: layout}, self.seed).as_given(wanted)[key]
            if isinstance(score, GlyphfoldError):
                raise score
            return score.value
        fixed = {} if layout.supervised else {name: layout.positions[workspace.rows_for(layout.positions)]}
        refitted = {name: recipe} if layout.supervised else {}
        values = []
        for split in HoldOut(
            workspace, ScoringSettings(self.seed), groups, fixed, refitted, {}, wanted
        ).run():
            if isinstance(outcome := split[key], GlyphfoldError):
                raise outcome
            values.append(outcome.measurement.value)
        return float(np.mean(values))


def part_of(workspace: Workspace, positions: Array) -> Workspace:
    """A workspace that knows only the rows at those positions of the canonical order."""
    if len(positions) == len(workspace.whole):
        return workspace
    rows = np.sort(workspace.order.rows[positions])
    data: Dataset = workspace.data.take(rows)
    if data.pairwise:
        data = replace(data, values=data.values[:, rows], columns=tuple(data.columns[row] for row in rows))
    return Workspace(data)
