"""Scoring on rows whose labels no method saw, since a method that reads labels can separate pure noise."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import GlyphfoldError, NotApplicableError
from glyphfold.pipeline.embedding import fit
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.workspace import DistanceSpec, Workspace
from glyphfold.runtime.threads import as_tasks
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.scoring.measuring import Outcome, Outcomes, ScoringSettings
from glyphfold.scoring.splits import HELD_OUT, held_out_splits
from glyphfold.space import Space

_FEWEST_HELD = 4


@dataclass(frozen=True)
class HoldOut:
    """The same splits, for every layout."""

    workspace: Workspace
    settings: ScoringSettings
    fixed: Mapping[str, Array]
    """Positions, by slot, that owe nothing to the labels."""
    refitted: Mapping[str, Recipe]
    references: Mapping[str, DistanceSpec]
    wanted: Mapping[str, Sequence[BoundCriterion]]

    def run(self) -> list[Outcomes]:
        """The outcomes on each split."""
        splits = held_out_splits(self.workspace.labels, self.workspace.first_copy, self.settings.seed)
        if any(len(held) < _FEWEST_HELD or np.ptp(self.workspace.labels[held]) == 0 for _, held in splits):
            error = NotApplicableError("There are too few distinct rows in the classes to hold some out.")
            return [{(name, judge.name): error for name, judges in self.wanted.items() for judge in judges}]
        return list(
            as_tasks(HoldOut._split, self, list(enumerate(splits)), "Scoring held-out rows", threads=False)
        )

    def _split(self, numbered: tuple[int, tuple[Array, Array]]) -> Outcomes:
        turn, (fitting, held) = numbered
        workspace, rows = self.workspace, self.workspace.order.rows
        settings = replace(
            self.settings, seed=self.settings.seed + turn + 1, shuffles=1, title="", share=HELD_OUT
        )
        labels = workspace.data.labels and workspace.data.labels.take(rows[held])
        specs = {
            workspace.spec,
            *self.references.values(),
            *(r.spec for r in self.refitted.values()),
        }
        blind = {spec: workspace.fitted_on(spec, rows[fitting]) for spec in specs}

        def unseen(spec: DistanceSpec) -> Space:
            return blind[spec].admit(workspace.data, rows[held])

        def reference(spec: DistanceSpec) -> Space:
            space = unseen(spec) if workspace.reads_labels(spec) else workspace.space(spec).take(held)
            return space.relabel(labels)

        outcomes: Outcomes = {}
        layouts = {name: positions[held] for name, positions in self.fixed.items()}
        for name, recipe in self.refitted.items():
            try:
                fitted = fit(recipe, blind[recipe.spec], workspace.first_copy[fitting])[0]
                layouts[name] = fitted.place(unseen(recipe.spec))
            except GlyphfoldError as error:
                outcomes |= {(name, judge.name): error for judge in self.wanted[name]}
        outcomes |= settings.measure(reference(workspace.spec), layouts, self.wanted)
        for name, spec in self.references.items():
            outcomes |= settings.measure(reference(spec), {name: None}, self.wanted)
        return {key: _figures_only(outcome) for key, outcome in outcomes.items()}


def _figures_only(outcome: Outcome | GlyphfoldError) -> Outcome | GlyphfoldError:
    if isinstance(outcome, GlyphfoldError):
        return outcome
    found = outcome.measurement
    return Outcome(type(found)(found.value, chance=found.chance, exact=found.exact), outcome.chances)
