"""Round numbers for an axis, and their spelling."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array


def round_ticks(low: float, high: float, most: float) -> tuple[Array, float]:
    """Round numbers from `low` to `high`, at most `most` steps apart in all, and the step."""
    rough = (high - low) / max(most, 2)
    if not rough > abs(high) * 1e-14:
        return np.zeros(0), 1.0
    power = 10 ** np.floor(np.log10(rough))
    step = float(power * next(factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough))
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step, step


def spell_number(number: float, step: float) -> str:
    """A number rounded to the leading digit of `step`."""
    if not 1e-7 < step < 1e7:
        return f"{number:.3g}"
    decimals = -int(np.floor(np.log10(step) + 1e-9))
    text = f"{round(number, decimals) + 0.0:,.{max(0, decimals)}f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text).replace("-", "−")
