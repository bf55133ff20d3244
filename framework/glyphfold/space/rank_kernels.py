"""Selecting and ranking within blocks of distances, without sorting them.

Two distances tie if they are within `relative` of their size plus `absolute`; the lower position wins.
"""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array
from glyphfold.runtime.compiled import compiled

_FAST = {"reassoc", "contract", "nsz", "nnan"}
_LANES = 64
_BOUNDING = 1 << 14  # columns that give a first bound; a longer row is then read only once


@compiled(inline="always")
def _lowest_bit(mask: int) -> int:
    """The position of the lowest set bit: the exponent of that bit as a float."""
    return int((np.float64(mask & -mask).view(np.int64) >> 52) & 0x7FF) - 1023


@compiled(inline="always")
def _insert(indices: Array, distances: Array, index: int, distance: float, limit: float) -> None:
    """Put a row into a sorted list, ahead of those beyond `limit`, dropping the last."""
    at = len(indices) - 1
    while at > 0 and distances[at - 1] > limit:
        indices[at], distances[at] = indices[at - 1], distances[at - 1]
        at -= 1
    indices[at], distances[at] = index, distance


@compiled(fastmath=_FAST, inline="always")
def _first_bound(row: Array, k: int, least: Array) -> float:
    """A distance with more than `k` at or below it. Each lane's minimum is that of a different column."""
    lanes, bound = len(least), np.inf
    if len(row) >= 4 * lanes:
        for j in range(lanes):
            least[j] = np.inf
        for start in range(0, len(row) - 4 * lanes + 1, 4 * lanes):
            a, b, c, d = row[start:], row[start + lanes :], row[start + 2 * lanes :], row[start + 3 * lanes :]
            for j in range(lanes):  # the built-in min does not vectorise
                first, second = a[j] if a[j] < b[j] else b[j], c[j] if c[j] < d[j] else d[j]
                first = first if first < second else second
                least[j] = first if first < least[j] else least[j]
        for j in range(lanes):
            candidate, below = least[j], 0
            for other in range(lanes):
                below += least[other] <= candidate
            bound = candidate if (below > k) & (candidate < bound) else bound
    return bound


@compiled(fastmath=_FAST)
def select(
    block: Array, own: Array, relative: float, absolute: float, indices: Array, distances: Array
) -> None:
    """Fill `indices` and `distances` with each row's nearest columns other than its `own`."""
    k, size = indices.shape[1], block.shape[1]
    least = np.empty(_LANES * (1 + k // 32))
    for i in range(len(block)):
        row, nearest, found = block[i], indices[i], distances[i]
        bound = _first_bound(row[:_BOUNDING], k, least) * (1 + 2 * relative) + 2 * absolute + 1e-300
        for j in range(k):
            nearest[j], found[j] = -1, np.inf
        for start in range(0, size, _LANES):
            run = row[start : start + _LANES]
            hits = 0
            if len(run) == _LANES:  # a loop of known length becomes a few comparisons into a mask
                for j in range(_LANES):
                    hits |= int(run[j] < bound) << j
            else:
                hits = (1 << len(run)) - 1
            while hits:
                j, hits = _lowest_bit(hits), hits & (hits - 1)
                if run[j] < bound and start + j != own[i]:
                    _insert(nearest, found, start + j, run[j], run[j] * (1 + relative) + absolute)
                    bound = min(bound, found[k - 1] * (1 - relative) - absolute)


@compiled(fastmath=_FAST)
def rank(
    block: Array,
    own: Array,
    asked: Array,
    known: Array,
    relative: float,
    absolute: float,
    keys: Array,
    out: Array,
) -> None:
    """The rank, from 1, of each `asked` column in its row, given the row's `known` nearest columns.

    The row is counted a chunk at a time in `keys`, whose length suits the first cache and whose
    precision is that of the counting.
    """
    k = asked.shape[1]
    counting, limits = np.empty(k, np.bool_), np.empty((k, 2), keys.dtype)
    for i in range(len(block)):
        row = block[i]
        for nth in range(k):
            column, place = asked[i, nth], 0
            for other in range(k):
                place += (other + 1) * (known[i, other] == column)
            slack = row[column] * relative + absolute
            limits[nth, 0], limits[nth, 1] = row[column] + slack, row[column] - slack
            counting[nth], out[i, nth] = place == 0, max(place, 1)
        for start in range(0, len(row), len(keys)):
            run = row[start : start + len(keys)]
            for j in range(len(run)):
                keys[j] = run[j]
            filled = -(-len(run) // _LANES) * _LANES  # whole vectors, so that no loop has a scalar tail
            for j in range(len(run), filled):
                keys[j] = np.inf
            if start <= own[i] < start + len(run):
                keys[own[i] - start] = np.inf
            for nth in range(k):
                if counting[nth]:
                    # Ties count before the asked column, and not after it.
                    split = min(max(asked[i, nth] - start, 0), filled)
                    first = min(split // _LANES * _LANES, filled - _LANES)
                    before, around, after = (
                        keys[:first],
                        keys[first : first + _LANES],
                        keys[first + _LANES : filled],
                    )
                    high, low, count = limits[nth, 0], limits[nth, 1], np.int32(0)
                    for j in range(len(before)):
                        count = np.int32(count + (before[j] <= high))
                    for j in range(_LANES):
                        count = np.int32(
                            count + ((around[j] < low) | ((around[j] <= high) & (j < split - first)))
                        )
                    for j in range(len(after)):
                        count = np.int32(count + (after[j] < low))
                    out[i, nth] += count
        for nth in range(k):
            out[i, nth] = max(out[i, nth], k + 1) if counting[nth] else out[i, nth]


@compiled(fastmath=_FAST)
def sums(data: Array, layout: Array, out: Array) -> None:
    """For each row: Σd, Σe, Σd², Σe² and Σd·e, of its distances d in the data and e in the layout."""
    for i in range(len(data)):
        first, second = data[i], layout[i]
        d = e = dd = ee = de = 0.0
        for j in range(len(first)):
            d += first[j]
            e += second[j]
            dd += first[j] * first[j]
            ee += second[j] * second[j]
            de += first[j] * second[j]
        out[i, 0], out[i, 1], out[i, 2], out[i, 3], out[i, 4] = d, e, dd, ee, de


@compiled()
def sort_keys(block: Array, own: Array, shift: int, keys: Array) -> None:
    """Integers that sort as the distances do: each one rounded, with its position in the last bits."""
    bits, half = block.view(np.int64), 1 << (shift - 1)
    for i in range(len(block)):
        for j in range(block.shape[1]):
            keys[i, j] = ((((bits[i, j] + half) >> shift) + 1) << shift) | j
        keys[i, own[i]] = own[i]


@compiled(fastmath=_FAST)
def overlap(data: Array, layout: Array, shift: int, weights: Array, marks: Array, out: Array) -> None:
    """From sorted rows of keys: the neighbours shared at each k of `marks`, and then Σ weight·shared."""
    mask = (1 << shift) - 1
    for i in range(len(data)):
        seen = np.zeros(data.shape[1], np.uint8)
        shared, total, mark = 0, 0.0, 0
        for k in range(1, len(weights)):
            first, second = np.uint64(data[i, k] & mask), np.uint64(layout[i, k] & mask)
            shared += seen[first]
            seen[first] = 1
            shared += seen[second]
            seen[second] = 1
            total += weights[k] * shared
            if mark < len(marks) and marks[mark] == k:
                out[i, mark] = shared
                mark += 1
        out[i, len(marks)] = total
