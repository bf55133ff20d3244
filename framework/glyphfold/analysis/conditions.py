"""Conditions on one column that some rows meet far more often than the rest.

Whatever the column holds, the effect is the share of those rows that meet the condition, less the share
of the rest that do. For a number, that is the Kolmogorov–Smirnov statistic.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import floor, inf, log, log10
from typing import Any

import numpy as np

from glyphfold.dataset import FEWEST_SHARING, Array, Categories

LEAST_EFFECT = 0.1

FALSE_FINDINGS = 0.003
"""The most often that rows chosen at random may give a finding, for each kind of column."""

_THRESHOLDS = 20  # a number's thresholds are about as likely to mislead as this many independent tests


@dataclass(frozen=True)
class Finding:
    """A condition that sets some rows apart."""

    column: str
    condition: str
    """Such as "income above 180"."""
    inside: float
    """The share of those rows that meet it."""
    outside: float
    """The share of the other rows that meet it."""
    holds: Callable[[], Array]
    """Gives, for each row that was examined, whether it meets it."""
    gist: str = ""
    """A word itself, or a number's condition without the value: "high income"."""
    exact: bool = True

    @property
    def effect(self) -> float:
        return self.inside - self.outside

    @property
    def summary(self) -> str:
        shares = f"{_percent(self.inside)} of these rows, {_percent(self.outside)} of the rest"
        return f"{self.condition}: {shares}{'' if self.exact else ' (from a sample)'}"


def _percent(share: float) -> str:
    """Never 0% or 100% unless that is so."""
    if 1e-9 < share < 0.005 or 0.995 < share < 1 - 1e-9:
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{abs(share):.0%}"


def _nearly(effect: float) -> float:
    """An effect that is as good for a reader. A clean cut is worth more digits than a rough one."""
    return effect - 0.01 - 0.15 * effect * (1 - effect)


class Selection:
    """Some of the examined rows. Each examined row stands for as many rows as its weight."""

    def __init__(self, rows: Array, weights: Array) -> None:
        self.rows, self.weights, self._others = rows, weights[rows], len(weights) - len(rows)
        self._inside = float(self.weights.sum())
        self._outside = max(float(weights.sum()) - self._inside, 1e-9)

    def shares(self, selected: Any, overall: Any) -> tuple[Any, Any]:
        """The shares inside and outside, from the weight of selected rows and of all that meet conditions."""
        return selected / self._inside, (overall - selected) / self._outside

    def stands_out(self, inside: Any, outside: Any, tests: float, least: float = LEAST_EFFECT) -> Any:
        """Whether such shares are beyond chance: a G-test, with Bonferroni's correction for `tests`."""
        from scipy.special import rel_entr

        inside, outside, size = np.clip(inside, 0, 1), np.clip(outside, 0, 1), len(self.rows)
        pooled = (size * inside + self._others * outside) / (size + self._others)
        evidence = sum(
            count * (rel_entr(share, pooled) + rel_entr(1 - share, 1 - pooled))
            for count, share in ((size, inside), (self._others, outside))
        )
        return (inside - outside >= least) & (evidence > log(max(tests, 1) / FALSE_FINDINGS))


class CategoryColumn:
    """Conditions such as "home = owner"."""

    def __init__(self, categories: Categories, weights: Array) -> None:
        self.name, self._names, self._codes = categories.name, categories.names, categories.codes + 1
        self._totals = np.bincount(self._codes, weights, len(self._names) + 1)
        self._common = np.bincount(self._codes, minlength=len(self._totals)) >= FEWEST_SHARING
        self.tests = 2 * int(self._common.sum())

    def findings(self, selection: Selection, tests: float) -> Iterator[Finding]:
        selected = np.bincount(self._codes[selection.rows], selection.weights, len(self._totals))
        inside, outside = selection.shares(selected, self._totals)
        effects = (inside - outside) * self._common
        present = np.flatnonzero(self._common & selection.stands_out(inside, outside, tests))
        for code in present[np.argsort(-effects[present], kind="stable")][:3]:
            yield self._finding(code, inside[code], outside[code], True)
        rare = int(np.argmin(effects))
        stronger = -effects[rare] > max(effects[present], default=0) + LEAST_EFFECT
        if stronger and selection.stands_out(1 - inside[rare], 1 - outside[rare], tests):
            yield self._finding(rare, 1 - inside[rare], 1 - outside[rare], False)

    def _finding(self, code: int, inside: float, outside: float, equal: bool) -> Finding:
        if not code:
            condition = f"{self.name} {'missing' if equal else 'given'}"
        elif (value := self._names[code - 1]).casefold() in ("yes", "true", "no", "false") and equal:
            condition = self.name if value.casefold() in ("yes", "true") else f"not {self.name}"
        else:
            condition = f"{self.name} {'=' if equal else 'not'} {value}"
        return Finding(self.name, condition, inside, outside, lambda: (self._codes == code) == equal)


class NumberColumn:
    """Conditions such as "income above 180", "age above 20 and below 35" and "weight missing"."""

    def __init__(self, name: str, title: str, values: Array, weights: Array, is_time: bool = False) -> None:
        self.name, self._title, self._is_time = name, title, is_time
        self._values, self._weights = np.where(np.isfinite(values), values, np.nan).astype(float), weights

    @cached_property
    def _distribution(self) -> tuple[Array, Array, Array]:
        """The distinct values, each row's place among them (past the end for a gap), and the weight below."""
        distinct, places = np.unique(self._values, return_inverse=True)
        distinct = distinct[~np.isnan(distinct)]
        totals = np.bincount(places, self._weights, len(distinct) + 1)
        return distinct, places, np.concatenate([[0], np.cumsum(totals)])

    def findings(self, selection: Selection, tests: float) -> Iterator[Finding]:
        distinct, places, overall = self._distribution
        end = len(distinct)
        order = np.argsort(places[selection.rows])
        held, totals = places[selection.rows][order], np.append(0, np.cumsum(selection.weights[order]))

        def shares(start: Any, stop: Any) -> tuple[Any, Any]:
            selected = totals[np.searchsorted(held, stop)] - totals[np.searchsorted(held, start)]
            return selection.shares(selected, overall[stop] - overall[start])

        if overall[-1] > overall[end]:
            yield from self._gaps(places == end, shares(end, end + 1), selection, tests)
        known = held[: np.searchsorted(held, end)]
        if not len(known):
            return
        above, below = np.subtract(*shares(known, end)), np.subtract(*shares(0, known + 1))
        start, stop = known[np.argmax(above)], known[np.argmax(below)] + 1
        effect = max(above.max(), below.max())
        if start < stop and np.subtract(*shares(start, stop)) > effect + 0.15:
            tests *= 10
        else:
            start, stop = (start, end) if above.max() >= below.max() else (0, stop)
        inside, outside = shares(start, stop)
        if (start or stop < end) and selection.stands_out(inside, outside, tests * _THRESHOLDS):
            yield self._rounded(start, stop, shares)

    def _gaps(self, gaps: Array, shares: Any, selection: Selection, tests: float) -> Iterator[Finding]:
        for missing, (inside, outside) in ((True, shares), (False, np.subtract(1, shares))):
            if selection.stands_out(inside, outside, tests * _THRESHOLDS):
                condition = f"{self._title} {'missing' if missing else 'given'}"
                yield Finding(self.name, condition, inside, outside, (gaps == missing).copy, condition)

    def _rounded(self, start: int, stop: int, shares: Callable[[Any, Any], tuple[Any, Any]]) -> Finding:
        """The condition that picks out `distinct[start:stop]`, in the roundest numbers that do as well."""
        distinct, places, _ = self._distribution
        low, high = -inf, inf
        if start:
            enough = _nearly(np.subtract(*shares(start, stop)))
            limits = self._round_numbers(distinct[start - 1], distinct[start])
            starts = np.searchsorted(distinct, limits, "right")
            chosen = np.argmax(np.subtract(*shares(starts, stop)) >= enough)
            low, start = limits[chosen], starts[chosen]
        if stop < len(distinct):
            enough = _nearly(np.subtract(*shares(start, stop)))
            limits = self._round_numbers(distinct[stop], distinct[stop - 1])
            stops = np.searchsorted(distinct, limits)
            chosen = np.argmax(np.subtract(*shares(start, stops)) >= enough)
            high, stop = limits[chosen], stops[chosen]
        over, under = ("after", "before") if self._is_time else ("above", "below")
        if stop - start == 1 and distinct[start].is_integer() and not self._is_time:
            condition = f"= {self._spell(distinct[start])}"
        elif low == -inf or high == inf:
            condition = f"{over} {self._spell(low)}" if high == inf else f"{under} {self._spell(high)}"
        else:
            condition = f"{over} {self._spell(low)} and {under} {self._spell(high)}"
        size = ("late", "early") if self._is_time else ("high", "low")
        gist = f"{size[0] if high == inf else size[1] if low == -inf else 'middling'} {self._title}"
        inside, outside = shares(start, stop)
        return Finding(
            self.name,
            f"{self._title} {condition}",
            inside,
            outside,
            lambda: (places >= start) & (places < stop),
            gist,
        )

    def _round_numbers(self, excluded: float, included: float) -> Array:
        """Thresholds near the gap between two values, roundest first. The last is the excluded value."""
        middle = (excluded + included) / 2
        top = floor(log10(max(abs(excluded), abs(included))))
        digits = range(0, 7) if self._is_time else range(-top, 13 - top)
        return np.array([*(round(x, d) + 0.0 for d in digits for x in (middle, excluded)), excluded])

    def _spell(self, value: float) -> str:
        if self._is_time:
            moment = np.datetime64(round(value * 86400), "s")
            return str(np.datetime_as_string(moment, unit="auto")).replace("T", " ")
        return f"{value:,.13g}" if abs(value) >= 10_000 else f"{value:.13g}"
