"""Measuring layouts of the same rows by many criteria at once, and what shuffling gives."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import GlyphfoldError
from glyphfold.pipeline.workspace import named_metric
from glyphfold.plugin.contract import Measurement
from glyphfold.runtime.progress import stage
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.space import Pair, ScoringCache, Space

Key = tuple[str, str]
"""A layout's name and a judge's."""


@dataclass(frozen=True)
class Outcome:
    measurement: Measurement
    chances: list[float] = field(default_factory=list)
    """The figure after each shuffle. There are none where it is clear of a formula's chance."""


Outcomes = dict[Key, Outcome | GlyphfoldError]


@dataclass(frozen=True)
class ScoringSettings:
    """How a run measures."""

    seed: int
    exact: bool
    shuffles: int = 0
    title: str = ""
    share: float = 1.0
    label_shuffles: bool = True
    """False where the chance of criteria that read labels will come from held-out rows."""

    def measure(
        self, data: Space, layouts: Mapping[str, Array | None], wanted: Mapping[str, Sequence[BoundCriterion]]
    ) -> Outcomes:
        """Each layout, given in the slots of `data`, by its judges. None stands for the data itself."""
        outcomes: Outcomes = {}
        drawn = {name: at for name, at in layouts.items() if at is not None and wanted.get(name)}
        pairs = self._pairs(data, drawn, wanted)
        pairs |= {name: self._trial(data, [data]).pair(0) for name in layouts if layouts[name] is None}
        shuffled: list[dict[str, Pair]] = []

        def by_chance(name: str, judge: BoundCriterion) -> Iterator[Pair]:
            rng = np.random.default_rng([self.seed, 1])
            for turn in range(
                self.shuffles if self.label_shuffles or not judge.criterion.reads_labels else 0
            ):
                order = rng.permutation(len(data))
                if judge.criterion.reads_labels:
                    yield pairs[name].relabel(data.labels[order])
                elif name in drawn:
                    if turn == len(shuffled):
                        shuffled.append(self._pairs(data, {n: at[order] for n, at in drawn.items()}, {}))
                    yield shuffled[turn][name]

        todo = [(name, judge) for name in pairs for judge in wanted.get(name, ())]
        with stage(self.title, len(todo)) as advance:
            # Those that sweep go first: the neighbours that a sweep finds then serve the others.
            for name, judge in sorted(todo, key=lambda item: not item[1].criterion.uses):
                try:
                    found = judge.measure(pairs[name])
                    # A formula for chance does not say how far luck reaches, which is well under 1/√N.
                    reach = len(data) ** -0.5 if found.replicates is None else -1  # an interval says it
                    clear = abs(found.value - found.chance) > reach
                    chances = [] if clear else [judge.measure(pair).value for pair in by_chance(name, judge)]
                    outcomes[name, judge.name] = Outcome(found, chances)
                except GlyphfoldError as error:
                    outcomes[name, judge.name] = error
                advance()
        return outcomes

    def _pairs(
        self, data: Space, layouts: Mapping[str, Array], wanted: Mapping[str, Sequence[BoundCriterion]]
    ) -> dict[str, Pair]:
        trial = self._trial(data, [Space.of_positions(at, data.categories) for at in layouts.values()])
        for judge in (judge for name in layouts for judge in wanted.get(name, ())):
            for use in judge.criterion.uses:
                k = (judge.options.get("k") or 20) if use == "ranks" else 0
                trial.expected[use] = max(k, trial.expected.get(use, 0))
        return {name: trial.pair(index) for index, name in enumerate(layouts)}

    def _trial(self, data: Space, layouts: Sequence[Space]) -> ScoringCache:
        return ScoringCache(
            data, layouts, seed=self.seed, exact=self.exact, share=self.share, metrics=named_metric
        )
