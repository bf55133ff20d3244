"""Cutting numbers into the steps of a colour bar, so that neither a long tail nor a skew flattens it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.runtime.threads import blocks
from glyphfold.scene.order import sample_rows
from glyphfold.scene.ticks import round_ticks

LEVELS = 256
_SAMPLE = 200_000
_FLAT = 0.18
"""A scale is flat if the middle half of the numbers takes up less of it than this."""


@dataclass(frozen=True, eq=False)
class Scale:
    kind: str
    """Linear, log or quantile."""
    stops: Array
    """The number at each of the `LEVELS` steps."""
    clipped: tuple[bool, bool]
    """Whether some numbers lie below the first step, and above the last."""

    def at(self, shares: Array) -> Array:
        """The numbers at these shares of the way along."""
        return np.asarray(np.interp(shares, np.linspace(0, 1, LEVELS), self.stops))

    def round_stops(self) -> list[tuple[float, float]]:
        """A few round numbers well inside the scale, each after its share of the way along."""
        low, high = self.stops[[0, -1]]
        if self.kind == "linear":
            values = round_ticks(low, high, 4.5)[0]
        elif self.kind == "log" and high > 300 * low:
            values = 10 ** np.unique(round_ticks(np.log10(low), np.log10(high), 5)[0].round())
        else:
            digits = 1 if self.kind == "log" and high > 10 * low else 2
            values = np.unique(
                [float(f"{value:.{digits}g}") for value in self.at(np.array([0.25, 0.5, 0.75]))]
            )
        shares = np.interp(values, self.stops, np.linspace(0, 1, LEVELS))
        apart = (np.diff(shares, prepend=0) > 0.12) & (shares > 0.12) & (shares < 0.88)
        return list(zip(shares[apart].tolist(), values[apart].tolist(), strict=True))

    def codes(self, values: Array) -> Array:
        """The step nearest to each number, or −1 for a gap. Equal numbers take the first of their steps."""
        codes, (low, high) = np.empty(len(values), np.int16), self.stops[[0, -1]]
        for block in blocks(len(values), 1 << 16):
            numbers = values[block].astype(float)
            if self.kind == "linear":
                steps = np.clip((numbers - low) / (high - low or 1) * (LEVELS - 1), 0, LEVELS - 1).round()
            else:
                steps = np.searchsorted((self.stops[1:] + self.stops[:-1]) / 2, numbers)
            codes[block] = np.where(np.isnan(numbers), -1, steps)
        return codes


def scale_of(columns: Sequence[Array], kind: str | None = None, span: Sequence[float] = ()) -> Scale:
    """One scale for all the columns. What is not given, of its `kind` and its `span`, is chosen."""
    seen = np.concatenate([np.zeros(0), *(column[sample_rows(len(column), _SAMPLE)] for column in columns)])
    seen = np.sort(seen[np.isfinite(seen)]) if np.isfinite(seen).any() else np.zeros(1)
    if kind == "log" and (span[0] if span else seen[-1]) <= 0:
        raise InputError("A log scale needs numbers above 0. Choose the linear or the quantile scale.")
    kinds = [kind] if kind else ["linear"] if span else ["linear", *["log"] * bool(seen[0] > 0), "quantile"]
    above = seen[seen > seen[0]]  # counts are often mostly 0
    for tried in kinds:
        stops = _stops(seen, tried, span)
        if len(np.unique(above)) < 12:
            break
        lower, upper = np.searchsorted(stops, np.quantile(above, [0.25, 0.75]))
        if upper - lower > _FLAT * LEVELS:
            break
    return Scale(tried, stops, (bool(seen[0] < stops[0]), bool(seen[-1] > stops[-1])))


def _stops(ordered: Array, kind: str, span: Sequence[float]) -> Array:
    if kind == "log":
        low, high = span or _without_tails(ordered[ordered > 0], np.log)
        return np.geomspace(low, high, LEVELS)
    if kind == "linear":
        low, high = span or _without_tails(ordered, np.asarray)
        return np.linspace(low, high, LEVELS)
    low, high = span or ordered[[0, -1]]
    inside = np.r_[low, ordered[(ordered > low) & (ordered < high)], high]
    return np.asarray(np.quantile(inside, np.linspace(0, 1, LEVELS)))


def _without_tails(ordered: Array, transform: Callable[[Array], Array]) -> tuple[float, float]:
    """The range, less a tail so long that it would leave the rest in one colour."""
    ends = np.quantile(ordered, [0, 0.02, 0.98, 1], method="nearest")
    least, low, high, most = transform(ends)
    reach = (high - low) / 2 or np.inf
    return float(ends[0 if low - least <= reach else 1]), float(ends[3 if most - high <= reach else 2])
