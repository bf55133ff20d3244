"""Scoring on rows whose labels no method saw, since a method that reads labels can separate pure noise."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glyphfold.dataset import Array, Categories, grouped
from glyphfold.errors import GlyphfoldError, NotApplicableError
from glyphfold.pipeline.embedding import fit
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.workspace import DistanceSpec, Workspace
from glyphfold.runtime.memory import release_memory
from glyphfold.runtime.threads import as_tasks
from glyphfold.scoring.measuring import Outcome, Outcomes, Scorer, ScoringSettings, Wanted
from glyphfold.space import Space

HELD_OUT = 0.3

_FEWEST_HELD = 4
_LARGE = 20_000
_FEWEST_COPIED = 20


class Split(NamedTuple):
    """Labelled rows, as positions in the canonical order."""

    training: Array
    held: Array


def row_groups(workspace: Workspace) -> Array | None:
    """In the canonical order, the first row of each row's group; None if the rows are independent.

    Where the data names no groups, but many rows are copies and copies share a label, those are the groups.
    """
    every, named = np.arange(len(workspace)), workspace.data.groups
    if named is not None:
        codes = named.codes[workspace.order.rows]
        _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
        return np.where(codes < 0, every, first[inverse])
    first, labels = workspace.first_copy, workspace.labels
    copies = np.flatnonzero(first != every)
    if 4 * len(copies) < len(every):
        return None
    many = len(np.unique(first[copies])) >= _FEWEST_COPIED
    return first if many and (labels[copies] == labels[first[copies]]).mean() > 0.99 else None


def held_out_splits(labels: Array, together: Array, seed: int, by_group: bool = False) -> list[Split]:
    """Seeded, stratified splits. Rows with the same value of `together` stay on one side."""
    rows = np.flatnonzero(labels >= 0)
    _, first, unit = np.unique(together[rows], return_index=True, return_inverse=True)
    strata = labels[rows[first]]
    if by_group:  # groups that hold several classes are a stratum of their own
        strata[unit[labels[rows] != strata[unit]]] = labels.max() + 1
    quota = np.rint(np.bincount(strata) * HELD_OUT)
    count = 10 if len(rows) <= (_LARGE if by_group else 500) else 6 if len(rows) <= _LARGE or by_group else 3
    rng, splits = np.random.default_rng(seed), []
    for _ in range(count):
        held = (_random_places(strata, rng) < quota[strata])[unit]
        splits.append(Split(rows[~held], rows[held]))
    return splits


def _random_places(labels: Array, rng: np.random.Generator) -> Array:
    """Each row's place in a random order of its own class."""
    shuffled = rng.permutation(len(labels))
    queue = shuffled[np.concatenate(grouped(labels[shuffled]))]
    places = np.empty(len(labels), np.int64)
    places[queue] = np.arange(len(labels)) - np.searchsorted(labels[queue], labels[queue])
    return places


@dataclass(frozen=True)
class HoldOut:
    """The same splits, for every layout."""

    workspace: Workspace
    settings: ScoringSettings
    groups: Array | None
    fixed: Mapping[str, Array]
    """Positions, in the canonical order, that owe nothing to the labels."""
    refitted: Mapping[str, Recipe]
    references: Mapping[str, DistanceSpec]
    wanted: Wanted

    def run(self, unseen: Array | None = None) -> list[Outcomes]:
        """The outcomes on each split. `unseen`, rows of the input, makes one split that holds those out."""
        workspace, labels = self.workspace, self.workspace.labels
        if unseen is None:
            together = workspace.first_copy if self.groups is None else self.groups
            splits = held_out_splits(labels, together, self.settings.seed, self.groups is not None)
        else:
            held = np.isin(workspace.order.rows, unseen)
            splits = [Split(np.flatnonzero(~held & (labels >= 0)), np.flatnonzero(held & (labels >= 0)))]
        if any(len(held) < _FEWEST_HELD or np.ptp(labels[held]) == 0 for _, held in splits):
            units = "distinct rows" if self.groups is None else "groups"
            error = NotApplicableError(f"There are too few {units} in the classes to hold some out.")
            return [{(name, c.name): error for name, criteria in self.wanted.items() for c in criteria}]
        tasks = [(turn, len(splits), split) for turn, split in enumerate(splits)]
        return list(as_tasks(HoldOut._measure, self, tasks, "Scoring held-out rows", threads=False))

    def _measure(self, task: tuple[int, int, Split]) -> Outcomes:
        turn, splits, (training, held) = task
        workspace, rows = self.workspace, self.workspace.order.rows
        release_memory(len(rows))
        settings = replace(
            self.settings,
            seed=self.settings.seed + turn + 1,
            shuffles=_shuffles(turn, splits, len(held)),
            shuffle_labels=True,
            title="",
            share=HELD_OUT,
        )
        specs = {workspace.spec, *self.references.values(), *(r.spec for r in self.refitted.values())}
        trained = {spec: workspace.fitted_on(spec, rows[training]) for spec in specs}
        unseen = {spec: trained[spec].admit(workspace.data, rows[held]) for spec in specs}
        labels = self._labels(training)

        outcomes: Outcomes = {}
        layouts = {name: positions[held] for name, positions in self.fixed.items()}
        voters = {name: Space.of_positions(at[training], labels) for name, at in self.fixed.items()}
        for name, recipe in self.refitted.items():
            try:
                fitted, found, chosen = fit(recipe, trained[recipe.spec], workspace.first_copy[training])
                layouts[name] = fitted.place(unseen[recipe.spec])
                voters[name] = Space.of_positions(found.positions, labels.take(chosen.rows))
            except GlyphfoldError as error:
                outcomes |= {(name, criterion.name): error for criterion in self.wanted[name]}

        def measure(spec: DistanceSpec, layouts: Mapping[str, Array | None]) -> Outcomes:
            whole = None if workspace.reads_labels(spec) else workspace.space(spec)
            data = (unseen[spec] if whole is None else whole.take(held)).relabel(self._labels(held))
            others = trained[spec] if whole is None else whole.take(training)
            given = {name: others if at is None else voters[name] for name, at in layouts.items()}
            scorer = Scorer(data, settings, None if self.groups is None else self.groups[held])
            return scorer.measure(layouts, self.wanted, given if self._training_rows_vote else {})

        outcomes |= measure(workspace.spec, layouts)
        for name, spec in self.references.items():
            outcomes |= measure(spec, {name: None})
        return {key: _figures_only(outcome) for key, outcome in outcomes.items()}

    @property
    def _training_rows_vote(self) -> bool:
        """Not where rows take few distinct values: a held-out value would have no row like it to ask."""
        first = self.workspace.first_copy
        return self.groups is not None or bool(np.mean(first == np.arange(len(first))) > 0.5)

    def _labels(self, positions: Array) -> Categories:
        assert self.workspace.data.labels is not None
        return self.workspace.data.labels.take(self.workspace.order.rows[positions])


def _shuffles(turn: int, splits: int, held: int) -> tuple[int, int]:
    """`ScoringSettings.shuffles` of one split. On large data, the first split's serve for all."""
    if splits == 1:
        return (8, 8) if held <= 2000 else (1, 8)
    if held > HELD_OUT * _LARGE:
        return (0, 0) if turn else (1, 8)
    return 1, 2


def _figures_only(outcome: Outcome | GlyphfoldError) -> Outcome | GlyphfoldError:
    """Without the values for single rows, which need not travel back from a cluster."""
    if isinstance(outcome, GlyphfoldError):
        return outcome
    found = replace(
        outcome.measurement, per_point=None, rows=None, links=None, in_words=None, per_row={}, details={}
    )
    return replace(outcome, measurement=found)
