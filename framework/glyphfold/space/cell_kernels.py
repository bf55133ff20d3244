"""The inner loops of the approximate search for neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.runtime.compiled import compiled

RUN = 32
"""Distances that are compared with a row's bound at once."""

_FAST = {"reassoc", "contract", "nsz", "nnan"}
_FARTHEST = 1e15  # its square, summed over the columns, fits single precision
_CANCELLED = 1e-4  # below this share of a squared length, a product in single precision has too few digits


@compiled(fastmath=_FAST)
def extend(points: Array, rows: Array, centre: Array, scale: float) -> Array:
    """Some rows, centred and scaled, in single precision, each followed by its squared length and a 1."""
    width = len(centre)
    extended = np.empty((len(rows), width + 2), np.float32)
    for i in range(len(rows)):
        point, out, square = points[rows[i]], extended[i], 0.0
        for j in range(width):
            value = (point[j] - centre[j]) * scale
            value = value if value < _FARTHEST else _FARTHEST
            value = value if value > -_FARTHEST else -_FARTHEST
            out[j] = value
            square += value * value
        out[width], out[width + 1] = square, 1
    return extended


@compiled(fastmath=_FAST)
def remeasure(
    block: Array, extended: Array, points: Array, rows: Array, targets: Array, members: Array, scale: float
) -> None:
    """Measure again, from the points themselves, the squared distances whose digits have cancelled."""
    for i in range(len(block)):
        row, limit, doubtful = block[i], np.float32(_CANCELLED * extended[i, -2]), np.int32(0)
        for j in range(len(row)):
            doubtful = np.int32(doubtful + (row[j] <= limit))
        for j in range(len(row) if doubtful else 0):
            if row[j] <= limit:
                point, target, square = points[rows[i]], targets[members[j]], 0.0
                for f in range(len(point)):
                    square += (point[f] - target[f]) ** 2
                row[j] = min(square * scale * scale, _FARTHEST**2)


@compiled()
def _keep_least(keys: Array, count: Any, k: int) -> None:
    """Quickselect, with no branch on the keys: the least `k` come first, and the greatest of them last."""
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        pivot, keys[middle] = keys[middle], keys[high]
        split = np.uint64(low)
        for j in range(np.uint64(low), np.uint64(high)):
            key = keys[j]
            keys[j], keys[split] = keys[split], key
            split += np.uint64(key < pivot)
        at: Any = np.int64(split)
        keys[high], keys[at] = keys[at], pivot
        low, high = at + 1 if at <= k - 1 else low, at - 1 if at >= k - 1 else high


@compiled()
def collect(
    bits: Array, asking: Array, members: Array, k: int, keys: Array, counts: Array, bounds: Array
) -> None:
    """Add to the `asking` rows' candidates those `members` that are within their bounds.

    `bits` is a block of single-precision distances read as integers, which sort the same way. A key is
    those bits followed by the member's number. A full list is cut down to `k`, which tightens its bound.
    """
    for i in range(len(bits)):
        row, kept, count, bound = bits[i], keys[asking[i]], counts[asking[i]], bounds[asking[i]]
        for start in range(0, len(row), RUN):
            run, numbers, hit = row[start : start + RUN], members[start : start + RUN], len(row) < start + RUN
            if not hit:
                for j in range(RUN):
                    hit |= run[j] <= bound
            if hit:
                at = np.uint64(count)
                for j in range(len(run)):
                    kept[at] = np.int64(run[j]) << 32 | numbers[j]
                    at += np.uint64(run[j] <= bound)
                count = np.int64(at)
                if count > len(kept) - RUN:
                    _keep_least(kept, count, k)
                    count, bound = k, np.int32(kept[k - 1] >> 32)
        counts[asking[i]], bounds[asking[i]] = count, bound


@compiled()
def cut_down(k: int, keys: Array, counts: Array, bounds: Array) -> None:
    """Keep the `k` least keys of each list."""
    for i in range(len(keys)):
        if counts[i] > k:
            _keep_least(keys[i], counts[i], k)
            counts[i], bounds[i] = k, keys[i, k - 1] >> 32
