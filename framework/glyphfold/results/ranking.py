"""Reading a study's scores: who leads, who cannot be told apart, and the verdict in one sentence."""

from __future__ import annotations

import re
from dataclasses import dataclass
from math import isfinite, isnan
from typing import get_args

import numpy as np

from glyphfold.results import Aspect, Results, Score

_ROUNDING = 1e-9
_SLIGHT = 5e-4  # of a figure: less than its printed digits show
_MOST_NAMED = 3
_CLAIMS = {
    "neighbourhoods": ("keep", "the neighbourhoods"),
    "distances": ("keep", "the distances"),
    "classes": ("separate", "the classes"),
}


@dataclass(frozen=True)
class Standing:
    """A layout's place under one criterion."""

    score: Score
    rank: int | None
    """Shared by layouts that cannot be told apart from the first of them. None where it is not ranked."""
    beats_chance: bool


@dataclass(frozen=True)
class Section:
    """The ranking of layouts with the same dimensions, for one aspect."""

    aspect: Aspect
    dims: int
    criteria: tuple[Score, ...]
    """One score of each of the aspect's criteria, for its name and summary. The first decides."""
    standings: tuple[Standing, ...]
    """Best first; then what is not ranked, and last the data itself."""

    @property
    def leaders(self) -> list[str]:
        """The layouts in first place that do better than chance."""
        return [s.score.layout for s in self.standings if s.rank == 1 and s.beats_chance]


def sections(results: Results) -> list[Section]:
    """A ranking for each aspect that was scored. A criterion of no known aspect has one to itself."""
    examples = {s.criterion: s for s in sorted(results.scores, key=lambda s: not s.error)}
    measured = {score.criterion for score in results.scores if not score.error}
    ordered = sorted(examples.values(), key=lambda s: (s.criterion not in measured, s.priority))
    found = []
    for dims in sorted({layout.dims for layout in results.layouts.values()} or {0}):
        for aspect in get_args(Aspect):
            members = tuple(score for score in ordered if score.aspect == aspect)
            for criteria in [(score,) for score in members] if aspect == "other" else [members]:
                if criteria and (table := standings(results, criteria[0].criterion, dims)):
                    found.append(Section(aspect, dims, criteria, tuple(table)))
    return found


def standings(results: Results, criterion: str, dims: int) -> list[Standing]:
    """The layouts of `dims` dimensions under one criterion, best first, and then the data itself."""
    scores = [score for score in results.scores if score.criterion == criterion]
    references = [score for score in scores if score.layout not in results.layouts]
    scores = [s for s in scores if s.layout in results.layouts and results.layouts[s.layout].dims == dims]
    scores.sort(key=lambda score: -_merit(score, score.value) if isfinite(score.value) else np.inf)
    held_out = any(score.held_out for score in scores)
    ranked: list[Standing] = []
    unranked: list[Standing] = []
    first: Standing | None = None
    for score in scores:
        sound = score.ranked and isfinite(score.value) and not results.layouts[score.layout].collapsed
        if not sound or score.held_out != held_out:
            unranked.append(Standing(score, None, False))
        elif first is None or can_tell_apart(first.score, score):
            first = Standing(score, len(ranked) + 1, beats_chance(score))
            ranked.append(first)
        else:
            ranked.append(Standing(score, first.rank, beats_chance(score)))
    return [*ranked, *unranked, *(Standing(score, None, beats_chance(score)) for score in references)]


def beats_chance(score: Score) -> bool:
    """Whether the figure is better than chance by more than its interval, and more than luck would give."""
    bound = score.low if score.higher_is_better else score.high
    worst = float(np.fmin(_merit(score, score.value) - score.chance_margin, _merit(score, bound)))
    return isfinite(worst) and (isnan(score.chance) or worst > _merit(score, score.chance) + _ROUNDING)


def can_tell_apart(one: Score, other: Score) -> bool:
    """Whether two scores differ by more than the 95% interval of their difference."""
    margins = np.nan_to_num([score.margin for score in (one, other)])
    margin = float(np.hypot(*margins))
    a, b = one.replicates, other.replicates
    if a is not None and b is not None and len(a) == len(b) and (spread := np.hypot(a.std(), b.std())) > 0:
        margin *= (a - b).std() / spread  # measured on the same rows, so shared noise cancels
    return bool(abs(one.value - other.value) > max(margin, _SLIGHT * abs(one.value)) + _ROUNDING)


def best_first(results: Results) -> list[str]:
    """Every layout's name, by its mean rank over the sections. Collapsed layouts come last."""
    ranks: dict[str, list[int]] = {name: [] for name in results.layouts}
    for section in sections(results):
        for standing in section.standings:
            if standing.score.layout in ranks:
                ranks[standing.score.layout].append(standing.rank or len(ranks))
    return sorted(
        ranks,
        key=lambda name: (
            name != results.winner,
            results.layouts[name].collapsed,
            np.mean(ranks[name] or [len(ranks)]),
        ),
    )


def leaders(results: Results) -> dict[str, list[str]]:
    """For each aspect, the layouts that share first place and beat chance."""
    found = sections(results)
    return {aspect: [n for s in found if s.aspect == aspect for n in s.leaders] for aspect in _CLAIMS}


def verdict(results: Results) -> str:
    """One plain sentence: which layout to trust for what."""
    found = [s for s in sections(results) if any(standing.rank for standing in s.standings)]
    mixed = len({section.dims for section in found}) > 1
    clauses = [f"{_clause(s)} in {s.dims}D" if mixed else _clause(s) for s in found]
    if not clauses:
        return "No layout could be ranked."
    return re.sub("^no layout", "No layout", "; ".join(clauses)) + "."


def _clause(section: Section) -> str:
    verb, what = _CLAIMS.get(section.aspect, ("meet", section.criteria[0].criterion))
    leaders = section.leaders
    if not leaders:
        return f"no layout {verb}s {what} better than chance"
    if len(leaders) == 1:
        return f"{leaders[0]} best {verb}s {what}"
    if len(leaders) > _MOST_NAMED:
        return f"{leaders[0]} best {verb}s {what}, but {len(leaders) - 1} others cannot be told apart from it"
    return f"{', '.join(leaders[:-1])} and {leaders[-1]} {verb} {what} about equally well"


def _merit(score: Score, figure: float) -> float:
    return figure if score.higher_is_better else -figure
