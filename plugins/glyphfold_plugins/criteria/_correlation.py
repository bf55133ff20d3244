"""What the correlations of distances share."""

from __future__ import annotations

from typing import Any

import numpy as np


def correlation_in_words(value: float) -> str:
    return f"has a correlation of {value:z.2f} with the true distances"


def correlation(count: float, d: Any, e: Any, dd: Any, ee: Any, de: Any) -> Any:
    """From Σd, Σe, Σd², Σe² and Σd·e over `count` pairs. It is 0 where either side does not vary."""
    first, second = dd - d * d / count, ee - e * e / count
    varies = (first > 1e-13 * dd) & (second > 1e-13 * ee)
    return np.clip(varies * (de - d * e / count) / np.sqrt(np.where(varies, first * second, 1)), -1, 1)
