"""Reading a study's scores: who leads, who cannot be told apart, and which layout to look at first."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import hypot, inf, isfinite, isnan, nan, prod, sqrt
from statistics import NormalDist, fmean, stdev
from typing import get_args

import numpy as np

from glyphfold.results.records import Aspect, Layout, Results, Score

NEGLIGIBLE = 0.01
"""A lead of less than this share of the way from chance to a perfect figure does not matter."""

ASPECTS: tuple[Aspect, ...] = ("neighbourhoods", "distances", "classes")

_ROUNDING = 1e-9
_FALSE_CLAIMS = {"neighbourhoods": 0.0125, "distances": 0.0125, "classes": 0.025, "other": 0.025}
"""How often any of an aspect's layouts may seem to beat chance when none does. The three add up to 5%."""
_SEED = re.compile(r"\b(seed|random_state)=\w+")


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
    def leading(self) -> list[Standing]:
        """Of the layouts that do better than chance, those that share the best place."""
        better = [standing for standing in self.standings if standing.rank and standing.beats_chance]
        return [standing for standing in better if standing.rank == better[0].rank]

    @property
    def leaders(self) -> list[str]:
        return [standing.score.layout for standing in self.leading]


def sections(results: Results) -> list[Section]:
    """A ranking for each aspect that was scored. A criterion of no known aspect has one to itself."""
    found = []
    for dims in _dimensions(results):
        criteria = _criteria(results, dims)
        for aspect in get_args(Aspect):
            members = tuple(score for score in criteria if score.aspect == aspect)
            for own in [(score,) for score in members] if aspect == "other" else [members]:
                if own and (table := standings(results, own[0].criterion, dims, deciding=True)):
                    found.append(Section(aspect, dims, own, tuple(table)))
    return found


def all_standings(results: Results) -> dict[tuple[str, str], Standing]:
    """The standing of every score, by its layout and criterion."""
    found: list[Standing] = []
    for section in sections(results):
        found += section.standings
        for other in section.criteria[1:]:
            found += standings(results, other.criterion, section.dims, tries=len(section.criteria) - 1)
    return {(standing.score.layout, standing.score.criterion): standing for standing in found}


def standings(
    results: Results, criterion: str, dims: int, *, deciding: bool = False, tries: int = 1
) -> list[Standing]:
    """The layouts of `dims` dimensions under one criterion, best first, and then the data itself.

    Only comparable figures are ranked: those with the same options, and either all held out or none.
    `tries` is the number of criteria by which a layout might seem to beat chance.
    """
    scores = [score for score in results.scores if score.criterion == criterion]
    references = [score for score in scores if score.layout not in results.layouts]
    scores = [s for s in scores if s.layout in results.layouts and results.layouts[s.layout].dims == dims]
    sound = [s for s in scores if s.ranked and isfinite(s.value) and not results.layouts[s.layout].collapsed]
    model = max(sound, key=lambda score: score.held_out, default=None)
    sound = [s for s in sound if model and (s.held_out, s.options) == (model.held_out, model.options)]
    entrants = sorted(_entrants(results, sound, deciding), key=lambda entrant: -entrant.merit)
    ranked: list[Standing] = []
    first, rank = None, 0
    for entrant in entrants:
        if first is None or first.leads(entrant, len(entrants)):
            first, rank = entrant, len(ranked) + 1
        ranked += [Standing(score, rank, beats_chance(score, tries * len(sound))) for score in entrant.scores]
    unranked = [Standing(score, None, False) for score in scores if score not in sound]
    return [*ranked, *unranked, *(Standing(s, None, beats_chance(s, tries * len(sound))) for s in references)]


def beats_chance(score: Score, among: int = 1) -> bool:
    """Whether the figure's lead over chance matters, and exceeds both its interval and the range of chance.

    That range is widened by Bonferroni's correction for the `among` figures that each had a try.
    """
    if isnan(score.chance):
        return isfinite(score.value)
    lead = _signed(score, score.value - score.chance)
    least = _signed(score, (score.low if score.higher_is_better else score.high) - score.chance)
    if not lead > least_lead(score.chance, _negligible(score)) or least <= _ROUNDING:
        return False
    tail = _FALSE_CLAIMS[score.aspect] / max(among, 1)
    return _exceeds(lead, score.chance_margin, tail, score.chance_shuffles)


def least_lead(chance: float, negligible: float) -> float:
    """The least lead over chance that counts. Where chance is tiny, as on many rows, doubling it does."""
    return chance if 0 < chance < negligible else negligible


def verdict(results: Results, *, brief: bool = False) -> str:
    """One plain sentence: which layout to trust for what, and how good it is, unless `brief`."""
    from glyphfold.results.verdict import sentence

    return sentence(results, brief=brief)


def skill(score: Score) -> float:
    """How far a figure has come from chance, at 0, to perfect, at 1. NaN where either is not known.

    An error of distances is put on the scale of a correlation.
    """
    scale = _perfect(score) - score.chance
    if not isfinite(scale):
        return nan
    share = (score.value - score.chance) / scale if abs(scale) > _ROUNDING else 0.0
    return sqrt(max(0.0, 1 - (1 - share) ** 2)) if _is_error_of_distances(score) else share


def leaders(results: Results) -> dict[str, list[str]]:
    """For each aspect, the layouts that share first place and beat chance."""
    found = sections(results)
    return {aspect: [name for s in found if s.aspect == aspect for name in s.leaders] for aspect in ASPECTS}


def best_first(results: Results) -> list[str]:
    """Every layout's name, by the product of its skill on the neighbourhoods and on the distances.

    Layouts that share a rank count alike, and then one that read no labels comes first. The winner of a
    search comes before all, and collapsed layouts last.
    """
    found = [section for section in sections(results) if section.leading]
    fitting = [section for section in found if section.aspect in ("neighbourhoods", "distances")]
    levelled: dict[str, list[float]] = {name: [] for name in results.layouts}
    own: dict[str, list[float]] = {name: [] for name in results.layouts}
    for section in fitting or found:
        skills = {s.score.layout: _positive_skill(s) for s in section.standings if s.rank}
        ranks = {s.score.layout: s.rank for s in section.standings}
        for name in (name for name, layout in results.layouts.items() if layout.dims == section.dims):
            own[name].append(skills.get(name, 0.0))
            levelled[name].append(
                max((skills[n] for n in skills if ranks[n] == ranks.get(name)), default=0.0)
            )

    def place(name: str) -> tuple[float, ...]:
        layout = results.layouts[name]
        merits = [-prod(merit[name] or [0.0]) for merit in (levelled, own)]
        return name != results.winner, layout.collapsed, merits[0], layout.supervised, merits[1]

    return sorted(results.layouts, key=place)


@cache
def critical_value(tail: float, values: int = 0) -> float:
    """The quantile with `tail` above it: Student's for a spread found from few `values`, else normal."""
    if values < 2:
        return NormalDist().inv_cdf(1 - tail)
    from scipy.special import stdtrit

    return float(stdtrit(values - 1, 1 - tail))


@dataclass(frozen=True)
class _Entrant:
    """The layouts that differ only by their seeds, best first."""

    scores: Sequence[Score]
    merits: Sequence[float]
    depends_on_seed: bool

    @property
    def merit(self) -> float:
        return fmean(self.merits)

    def leads(self, other: _Entrant, among: int) -> bool:
        """Whether it is ahead by enough to matter, and by more than other rows or seeds would explain."""
        one, two, lead = self.scores[0], other.scores[0], self.merit - other.merit
        if lead <= _negligible(one) or lead <= hypot(self._seed_margin, other._seed_margin):
            return False
        tail = min(0.025, 0.05 / (among - 1))
        single = any(e.depends_on_seed and len(e.scores) == 1 for e in (self, other))
        unrepeated = any(score.held_out and score.replicates is None for score in (one, two))
        if (single or unrepeated) and lead <= critical_value(tail) * hypot(one.row_error, two.row_error):
            return False
        margin, a, b = hypot(*np.nan_to_num([one.margin, two.margin])), one.replicates, two.replicates
        if a is None or b is None:
            return _exceeds(lead, margin, tail, 0)
        if one.seed == two.seed and len(a) == len(b) and (spread := hypot(a.std(), b.std())) > 0:
            margin *= (a - b).std() / spread  # measured on the same rows, so shared noise cancels
        return _exceeds(lead, margin, tail, len(a))

    @property
    def _seed_margin(self) -> float:
        """Half of the 95% prediction interval for another seed. Under four seeds count as four."""
        count = len(self.merits)
        return (
            critical_value(0.025, max(count, 4)) * stdev(self.merits) * sqrt(1 + 1 / count)
            if count > 1
            else 0
        )


def _entrants(results: Results, scores: Sequence[Score], deciding: bool) -> list[_Entrant]:
    """Stress rewards a layout's shape too, so where it decides it is held against each one's chance."""
    relative = deciding and all(_is_error_of_distances(s) and isfinite(skill(s)) for s in scores)
    merits = {s.layout: skill(s) if relative else _signed(s, s.value) for s in scores}
    alike: dict[str, list[Score]] = {}
    for score in sorted(scores, key=lambda score: -merits[score.layout]):
        alike.setdefault(_SEED.sub("", _settings(results.layouts[score.layout])), []).append(score)
    entrants = []
    for members in alike.values():
        layouts = [results.layouts[score.layout] for score in members]
        # Of positions made elsewhere, nothing is known.
        random = layouts[0].stochastic or not layouts[0].method
        seeds = {(layout.seed, _settings(layout)) for layout in layouts}
        for own in [members] if len(seeds) == len(members) else [[score] for score in members]:
            entrants.append(_Entrant(own, [merits[score.layout] for score in own], random))
    return entrants


def _settings(layout: Layout) -> str:
    """How a layout was made. A scikit-learn transformer's parameters are in its first note."""
    options = layout.notes[:1] if layout.method != layout.method.lower() else sorted(layout.options.items())
    written = [option if isinstance(option, str) else "{}={}".format(*option) for option in options]
    return repr((layout.method, written, layout.metric, layout.space)) if layout.method else layout.name


def _exceeds(lead: float, margin: float, tail: float, values: int) -> bool:
    """Whether a lead exceeds a 95% margin, once that is widened to leave only `tail` above it."""
    if lead <= margin or lead > 10 * margin:  # most leads need no SciPy, which is slow to load
        return lead > margin
    return lead > margin * critical_value(tail, values) / critical_value(0.025, values)


def _dimensions(results: Results) -> list[int]:
    return sorted({layout.dims for layout in results.layouts.values()} or {0})


def _criteria(results: Results, dims: int) -> list[Score]:
    """A score of each criterion. First come those that the most layouts have, and then by priority."""
    examples = {score.criterion: score for score in sorted(results.scores, key=lambda score: not score.error)}
    counts = dict.fromkeys(examples, 0)
    for score in results.scores:
        layout = results.layouts.get(score.layout)
        counts[score.criterion] += not score.error and (
            dims == 0 or (layout is not None and layout.dims == dims)
        )
    return sorted(examples.values(), key=lambda score: (-counts[score.criterion], score.priority))


def _signed(score: Score, difference: float) -> float:
    return difference if score.higher_is_better else -difference


def _perfect(score: Score) -> float:
    """A study of the first release does not say; its criteria of a known aspect all end at 1 or 0."""
    if not isnan(score.perfect):
        return score.perfect
    return float(score.higher_is_better) if score.aspect in ASPECTS and abs(score.value) <= 1 else inf


def _negligible(score: Score) -> float:
    scale = abs(_perfect(score) - (0 if isnan(score.chance) else score.chance))
    return NEGLIGIBLE * (scale if isfinite(scale) else abs(score.value)) + _ROUNDING


def _is_error_of_distances(score: Score) -> bool:
    return score.aspect == "distances" and _perfect(score) == 0


def _positive_skill(standing: Standing) -> float:
    """Never quite 0, so that a product of skills still follows the others."""
    found = skill(standing.score)
    return max(found, 1e-3) if isfinite(found) else 1 / (standing.rank or inf)
