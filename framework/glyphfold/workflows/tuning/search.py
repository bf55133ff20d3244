"""The search: each method's default first, then Optuna's proposals, then a check on all rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from glyphfold.dataset import Array, is_sparse
from glyphfold.errors import InputError, NotApplicableError
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.workspace import Workspace
from glyphfold.runtime.progress import stage
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.scoring.held_out import held_out_splits, row_groups
from glyphfold.space.sampling import stratified
from glyphfold.space.sweep import keep_ranks
from glyphfold.workflows.tuning.proposals import Proposals, Setting
from glyphfold.workflows.tuning.trials import SEARCHED_ROWS, TrialRunner, Tried, part_of

_BATCH = 4  # trials proposed at once; it is the same on a cluster, so the winner is too
_CHECKED = 3
_FEWEST_UNSEEN = 4


@dataclass
class Search:
    """It keeps what it has found so far, so that it can be interrupted."""

    workspace: Workspace
    methods: Sequence[Recipe]
    criterion: BoundCriterion
    seed: int
    tried: list[Tried] = field(default_factory=list)
    checked: list[Tried] = field(default_factory=list)
    """Where the search ran on a sample: the best settings again, on all the rows that it may see."""
    unseen: Array | None = None
    """For a criterion that reads labels, the input's rows that are kept from the search."""

    def run(self, trials: int) -> None:
        seen = self._set_rows_aside()
        data, sample = self.workspace.data, seen
        if len(seen) > SEARCHED_ROWS and not (data.pairwise and is_sparse(data.values)):
            strata = self.workspace.labels[seen] + 1 if self.unseen is not None else np.zeros(len(seen), int)
            sample = seen[stratified(strata, SEARCHED_ROWS, np.random.default_rng(self.seed))]
        runner = self._runner(sample)
        try:
            self._explore(runner, trials)
        finally:
            keep_ranks(runner.workspace.space(runner.workspace.spec), False)
        if len(sample) < len(seen) and (ranked := self.ranked(self.tried)):
            best = [found.setting for found in ranked[:_CHECKED]]
            settings = {s.name: s for s in (*best, best[0].doubled(), *self.finalists())}
            with stage("Checking the best on all rows", len(settings)) as advance:
                for found in self._runner(seen).run(list(settings.values())):
                    self.checked.append(found)
                    advance()

    def ranked(self, tried: Sequence[Tried]) -> list[Tried]:
        """Those that have a score, best first. A tie goes to a default, and then to the earlier."""
        sign = -1 if self.criterion.criterion.higher_is_better else 1
        scored = [found for found in tried if found.error is None]
        return sorted(scored, key=lambda found: (sign * found.trial.value, bool(found.setting.changes)))

    def finalists(self) -> list[Setting]:
        """The winner, the best of each other method, and then the defaults."""
        best: dict[str, Setting] = {}
        for found in self.ranked(self.checked) or self.ranked(self.tried):
            best.setdefault(found.setting.method.name, found.setting)
        defaults = [found.setting for found in self.tried if found.layout and not found.setting.changes]
        return list({setting.name: setting for setting in (*best.values(), *defaults)}.values())

    def _explore(self, runner: TrialRunner, trials: int) -> None:
        with stage("Trying settings", max(trials, len(self.methods))) as advance:
            for found in runner.run([Setting(method) for method in self.methods]):
                self.tried.append(found)
                advance()
            suited = [f for f in self.tried if f.layout or not isinstance(f.error, NotApplicableError)]
            higher_is_better = self.criterion.criterion.higher_is_better
            proposals = Proposals([found.setting.method for found in suited], higher_is_better, self.seed)
            for found in suited:
                proposals.tell(found.setting, found.trial.value)
            while settings := proposals.ask(min(_BATCH, trials - len(self.tried))):
                for found in runner.run(settings):
                    self.tried.append(found)
                    proposals.tell(found.setting, found.trial.value)
                    advance()

    def _set_rows_aside(self) -> Array:
        """Choose `unseen`, and return the other rows, as positions in the canonical order."""
        workspace, every = self.workspace, np.arange(len(self.workspace))
        if not self.criterion.criterion.reads_labels:
            return every
        groups = row_groups(workspace)
        together = workspace.first_copy if groups is None else groups
        held = held_out_splits(workspace.labels, together, self.seed, groups is not None)[0].held
        if len(held) < _FEWEST_UNSEEN or not np.ptp(workspace.labels[held]):
            raise InputError(
                f"The classes have too few {'rows' if groups is None else 'groups'} to keep some from the "
                f"search, as {self.criterion.name} needs. Tune by a criterion that reads no labels."
            )
        self.unseen = workspace.order.rows[held]
        return np.delete(every, held)

    def _runner(self, positions: Array) -> TrialRunner:
        workspace = part_of(self.workspace, positions)
        for spec in {workspace.spec, *(method.spec for method in self.methods)}:
            workspace.require(spec)
        supervised = any(m.embedder.reads_labels or workspace.reads_labels(m.spec) for m in self.methods)
        return TrialRunner(workspace, self.criterion, self.seed, supervised)
