"""An axis of one of the report's charts."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil, floor, isfinite, log10

from glyphfold.scene.ticks import round_ticks, spell_number


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high`, as percentages of a chart's side."""

    low: float
    high: float
    ticks: tuple[tuple[float, str], ...] = ()
    """Each tick's percentage and text."""
    log: bool = False

    @classmethod
    def around(cls, values: Iterable[float], steps: int = 5) -> Axis:
        """The shortest axis that holds the finite values and ends on round numbers."""
        finite = [float(value) for value in values if isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        span = high - low if high - low > 1e-9 * abs(high) else abs(high) or 1
        step = round_ticks(low, low + span, steps)[1]
        first = floor(low / step + 1e-6)
        count = max(1, ceil(high / step - 1e-6) - first)
        ticks = (
            (round(100 * i / count, 2), spell_number((first + i) * step, step)) for i in range(count + 1)
        )
        return cls(first * step, (first + count) * step, tuple(ticks))

    @classmethod
    def logarithmic(cls, low: float, high: float) -> Axis:
        """From one positive number to a larger one."""
        axis, span = cls(low, high, log=True), log10(high / low)
        factors = (1,) if span >= 4 else (1, 3) if span >= 1.5 else (1, 2, 5)
        powers = (10.0**power for power in range(floor(log10(low)), ceil(log10(high)) + 1))
        marks = [(factor * power, power) for power in powers for factor in factors]
        inside = [(mark, power) for mark, power in marks if 0.999 * low <= mark <= 1.001 * high]
        return replace(
            axis, ticks=tuple((axis.at(mark), spell_number(mark, power)) for mark, power in inside)
        )

    def at(self, value: float) -> float:
        value, low, high = (log10(x) if self.log else float(x) for x in (value, self.low, self.high))
        return round(min(100.0, max(0.0, 100 * (value - low) / (high - low))), 2)
