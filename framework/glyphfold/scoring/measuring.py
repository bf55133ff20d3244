"""Measuring layouts of the same rows by many criteria at once, and what shuffling gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import isfinite, isnan, nan, sqrt

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import GlyphfoldError, NotApplicableError
from glyphfold.pipeline.metrics import named_metric
from glyphfold.plugin.contract import Measurement
from glyphfold.results.ranking import NEGLIGIBLE, least_lead
from glyphfold.runtime.memory import release_memory
from glyphfold.runtime.progress import stage
from glyphfold.runtime.threads import in_threads
from glyphfold.scoring.criteria import BoundCriterion
from glyphfold.space import Pair, ScoringCache, Space
from glyphfold.space.memo import Memo

Key = tuple[str, str]
"""A layout's name and a criterion's."""
Wanted = Mapping[str, Sequence[BoundCriterion]]
"""For each layout's name, the criteria to measure it by."""

_CLEAR = 4  # standard deviations from chance, beyond which more shuffles would change nothing
_LEAST_SPREAD = 0.012  # a figure of connected groups can vary this much, however many the rows
_SHUFFLED_ROWS, _ROW_SHUFFLES = 200, 12
_THREADED_ROWS = 1500


@dataclass(frozen=True)
class Outcome:
    """A measurement, and what is known of how the figure would vary if there were nothing to find."""

    measurement: Measurement
    shuffled: Sequence[float] = ()
    """The figure after each shuffle."""
    spread: float = nan
    """The standard deviation of shuffled figures, or a bound on it, for where they are too few to tell."""
    counts: Array | None = None
    """With a confusion matrix, how many rows of each class were measured."""


Outcomes = dict[Key, Outcome | GlyphfoldError]


@dataclass(frozen=True)
class ScoringSettings:
    """How a run measures."""

    seed: int
    exact: bool = False
    shuffles: tuple[int, int] = (0, 0)
    """The fewest and the most times to shuffle. It stops at the fewest where a figure is far from chance."""
    shuffle_labels: bool = True
    """False where the chance of criteria that read labels will come from held-out rows."""
    title: str = ""
    share: float = 1.0
    """Of the data's rows, the share that is measured."""


@dataclass(frozen=True)
class Scorer:
    """Measures layouts against one space. What it learns of the data serves every later call."""

    data: Space
    settings: ScoringSettings
    groups: Array | None = None
    _shuffles: Memo = field(default_factory=Memo)

    def measure(
        self, layouts: Mapping[str, Array | None], wanted: Wanted, training: Mapping[str, Space] = {}
    ) -> Outcomes:
        """Each layout, given in the order of `data`, by its criteria. None stands for the data itself.

        Where the rows are held out, `training` has each layout's `Pair.training`.
        """
        self._shuffles.clear()
        drawn = {name: at for name, at in layouts.items() if at is not None and wanted.get(name)}
        pairs = self._pairs(self.data, drawn, wanted, training)
        pairs |= {
            name: self._cache(self.data, [self.data], [training.get(name)]).pair(0)
            for name in layouts
            if layouts[name] is None
        }
        todo: dict[str, list[tuple[str, BoundCriterion]]] = {}
        # Those that sweep the distances go first: the neighbours that a sweep finds then serve the others.
        for item in sorted(((n, c) for n in pairs for c in wanted.get(n, ())), key=_does_not_sweep):
            todo.setdefault(item[1].name, []).append(item)
        outcomes: Outcomes = {}
        with stage(self.settings.title, sum(map(len, todo.values()))) as advance:
            attempt = partial(self._attempt, pairs, wanted, advance)
            for items in todo.values():
                found = self._each(attempt, items, pairs)
                outcomes |= {(name, c.name): outcome for (name, c), outcome in found}
                release_memory(len(self.data))
        return outcomes

    def _each(
        self,
        attempt: Callable[[tuple[str, BoundCriterion]], Outcome | GlyphfoldError],
        items: list[tuple[str, BoundCriterion]],
        pairs: Mapping[str, Pair],
    ) -> list[tuple[tuple[str, BoundCriterion], Outcome | GlyphfoldError]]:
        """One criterion of several layouts. Work that is shared or long runs alone, with every core."""
        criterion = items[0][1].criterion
        together = criterion.thread_safe and len(self.data) > _THREADED_ROWS and not self.settings.exact
        threaded = [item for item in items if together and not pairs[item[0]].is_original]
        threaded = threaded[1:] if criterion.uses else threaded
        alone = [item for item in items if item not in threaded]
        found = [*map(attempt, alone), *in_threads(attempt, threaded)]
        return list(zip(alone + threaded, found, strict=True))

    def _attempt(
        self,
        pairs: Mapping[str, Pair],
        wanted: Wanted,
        advance: Callable[[], None],
        item: tuple[str, BoundCriterion],
    ) -> Outcome | GlyphfoldError:
        name, criterion = item
        pair = pairs[name]
        try:
            found = criterion.measure(pair)
            shuffled, spread = self._by_chance(name, criterion, pair, found, wanted)
        except GlyphfoldError as error:
            return error
        finally:
            advance()
        counts = None
        if found.confusion is not None:
            labels = pair.labels if found.rows is None else pair.labels[found.rows]
            counts = np.bincount(labels, minlength=len(pair.classes))
        return Outcome(found, shuffled, spread, counts)

    def _by_chance(
        self, name: str, criterion: BoundCriterion, pair: Pair, found: Measurement, wanted: Wanted
    ) -> tuple[list[float], float]:
        """An outcome's `shuffled` and `spread`. Shuffling goes on only while it could change a claim."""
        reads_labels, by_formula = criterion.criterion.reads_labels, not isnan(found.chance)
        if not isnan(found.chance_spread):
            return [], found.chance_spread
        if not (self.settings.shuffle_labels if reads_labels else self.settings.shuffles[1]):
            return [], nan
        if pair.is_original and not reads_labels:
            return [], nan
        (fewest, most), rows = self.settings.shuffles, len(pair)
        if by_formula and not reads_labels:  # only the spread is sought, and it falls as the rows grow
            rows, most = min(rows, _SHUFFLED_ROWS), _ROW_SHUFFLES
        figures: list[float] = []
        for turn in range(most + 1):
            chance = found.chance if by_formula else float(np.mean(figures or [nan]))
            lead = (found.value - chance) * (1 if criterion.criterion.higher_is_better else -1)
            scale, spread = self._scale_and_spread(criterion, found, chance)
            settled = lead > _CLEAR * spread or lead < least_lead(chance, NEGLIGIBLE * scale)
            if turn == most or (settled and (by_formula or turn >= fewest)):
                break
            if reads_labels:
                other = pair.relabel(self._shuffles.once(turn, partial(self._shuffled_labels, turn)))
            else:
                make = partial(self._shuffled_rows, pair.positions[:rows], wanted[name], turn)
                other = self._shuffles.once((name, rows, turn), make)
            with suppress(NotApplicableError):  # shuffling groups can leave a class without rows
                figure = criterion.measure(other)
                deviation = (figure.value - figure.chance) * sqrt(rows / len(pair))
                figures.append(chance + deviation if by_formula and not isnan(deviation) else figure.value)
        return figures, spread

    def _scale_and_spread(
        self, criterion: BoundCriterion, found: Measurement, chance: float
    ) -> tuple[float, float]:
        """The way from chance to perfect, and a bound on the standard deviation of shuffled figures."""
        scale = abs(criterion.perfect - chance)
        if not isfinite(scale):
            scale = nan if isnan(found.chance) else 1.0
        if not criterion.criterion.reads_labels:
            return scale, scale / sqrt(len(self.data))
        # A balanced accuracy varies with the sizes of its classes, in which a group counts as one row.
        sizes = self._shuffles.once("sizes", lambda: independent_rows(self.data.labels, self.groups))
        rows = len(self.data if found.rows is None else found.rows)
        share = sqrt(max((1 / sizes[sizes > 0]).mean() / np.count_nonzero(sizes), 1 / rows))
        above_worst = abs(chance - criterion.criterion.bounds[not criterion.criterion.higher_is_better])
        return scale, max(scale * share, min(scale * _LEAST_SPREAD, 2 * above_worst))

    def _shuffled_labels(self, turn: int) -> Array:
        """The labels in a random order. With groups, each takes the labels of another, in a random order."""
        rng, labels = np.random.default_rng([self.settings.seed, 1, turn]), self.data.labels
        order = rng.permutation(len(labels))
        if self.groups is None:
            return labels[order]
        _, groups, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        order, starts = order[np.argsort(groups[order], kind="stable")], np.cumsum(sizes) - sizes
        own = np.repeat(np.arange(len(sizes)), sizes)
        donor = rng.permutation(len(sizes))[own]
        shuffled = np.empty_like(labels)
        places = starts[donor] + (np.arange(len(labels)) - starts[own]) * sizes[donor] // sizes[own]
        shuffled[order] = labels[order[places]]
        return shuffled

    def _shuffled_rows(self, positions: Array, criteria: Sequence[BoundCriterion], turn: int) -> Pair:
        """The first rows of the data, which are a fair sample, beside their positions in a random order."""
        rows = len(positions)
        data = self.data if rows == len(self.data) else self.data.take(slice(rows))
        order = np.random.default_rng([self.settings.seed, 1, turn]).permutation(rows)
        return self._pairs(data, {"": positions[order]}, {"": criteria}, {})[""]

    def _pairs(
        self, data: Space, layouts: Mapping[str, Array], wanted: Wanted, training: Mapping[str, Space]
    ) -> dict[str, Pair]:
        spaces = [Space.of_positions(at, data.categories) for at in layouts.values()]
        others = [training.get(name) for name in layouts]
        others = [
            other and space.admit(other.source).relabel(other.categories)
            for space, other in zip(spaces, others, strict=True)
        ]
        cache = self._cache(data, spaces, others)
        for criterion in (criterion for name in layouts for criterion in wanted.get(name, ())):
            for use in criterion.criterion.uses:
                k = (criterion.options.get("k") or 20) if use == "ranks" else 0
                cache.expected[use] = max(k, cache.expected.get(use, 0))
        return {name: cache.pair(index) for index, name in enumerate(layouts)}

    def _cache(self, data: Space, layouts: Sequence[Space], training: Sequence[Space | None]) -> ScoringCache:
        return ScoringCache(
            data,
            layouts,
            seed=self.settings.seed,
            exact=self.settings.exact,
            share=self.settings.share,
            metrics=named_metric,
            groups=None if self.groups is None else self.groups[: len(data)],
            training=training,
        )


def independent_rows(labels: Array, groups: Array | None) -> Array:
    """For each class, its rows or, where there are groups, the groups that hold any of them."""
    if groups is None:
        return np.bincount(labels)
    classes = int(labels.max()) + 1
    return np.bincount(np.unique(groups.astype(np.int64) * classes + labels) % classes)


def _does_not_sweep(item: tuple[str, BoundCriterion]) -> bool:
    return not item[1].criterion.uses
