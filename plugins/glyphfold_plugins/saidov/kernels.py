"""The interval criterion, and the best merge of two features. Rows of the first class come first."""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import float64
from numba.extending import intrinsic

from glyphfold.api import Array, compiled

Scratch = tuple[Array, Array, Array, Array, Array]

_FINITE = {"nnan", "ninf", "nsz"}  # lets minima vectorise, and leaves every rounding as written
_BINS, _FEW = 1024, 12
_STEPS = 10  # η runs over 0, 0.1, …, 1
TIE = 1e-12


def _instruction(name: str) -> Any:
    """An LLVM function of two numbers. Loops that use the built-in `min` or `max` are not vectorised,
    and make `nonlinear` three times slower."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = arguments[0].type
        shape = ir.FunctionType(double, [double, double])
        return builder.call(builder.module.declare_intrinsic(name, [double], shape), arguments)

    return intrinsic(lambda context, a, b: (float64(float64, float64), emit))


_min, _max = _instruction("llvm.minnum"), _instruction("llvm.maxnum")


def new_scratch(rows: int) -> Scratch:
    """Memory for `_best_cut`: values, their bins, the bins' counts and bounds, and the open ranges."""
    rows += 1
    return (
        np.empty((4, rows)),
        np.empty(rows, np.uint32),
        np.empty(2 * _BINS, np.uint32),
        np.empty((_BINS, 3)),
        np.empty((rows, 6)),
    )


@compiled()
def _merit(a: float, b: float, n1: float, n2: float) -> float:
    """alike · apart before their divisions, with `a` and `b` rows of the two classes in the low part."""
    alike = a * (a - 1) + b * (b - 1) + (n1 - a) * (n1 - a - 1) + (n2 - b) * (n2 - b - 1)
    return (alike + (n1 + n2 == 2)) * (a * (n2 - b) + b * (n1 - a))


@compiled(fastmath=_FINITE)
def _best_cut(
    values: Array, first: int, zeros1: float, zeros2: float, floor: float, scratch: Scratch
) -> tuple[float, float, float, float]:
    """The weight (0 if it is under `floor`), cut, least and greatest of some values, without sorting them.

    A histogram gives the criterion at each bin's edge and a bound on it inside. Only bins whose bound
    reaches the best edge are opened, and they are treated likewise. The bound is the best corner of the
    bin's counts plus the most that bilinear interpolation can miss, so the result is exact.
    `zeros1` and `zeros2` rows of the two classes are left out of `values` and equal a 0 that is in it.
    """
    buffers, keys, counts, edges, ranges = scratch
    work, kept = buffers[0], buffers[1]
    n1, n2 = first + zeros1, len(values) - first + zeros2
    perfect = _merit(n1, 0.0, n1, n2)
    floor *= perfect * (1 - TIE)
    best, cut, least, greatest = 0.0, 0.0, 0.0, 0.0
    part, start, under1, under2, waiting, whole = values, 0, 0.0, 0.0, 0, True
    while True:
        size, low, high = len(part), part[0], part[0]
        for i in range(size):
            low, high = _min(low, part[i]), _max(high, part[i])
        if whole:
            cut, least, greatest, whole = low, low, high, False
        flat, has_zero = high / 2 - low / 2 < 1e-300, low <= 0 <= high
        if flat or size <= _FEW:
            for k in range(1 if flat else size):
                value, ones, both = high if flat else part[k], first if flat else 0, size if flat else 0
                for i in range(0 if flat else size):
                    both += part[i] <= value
                    ones += (part[i] <= value) & (i < first)
                zero = has_zero and value >= 0
                merit = _merit(under1 + ones + zero * zeros1, under2 + both - ones + zero * zeros2, n1, n2)
                if merit >= floor and (merit > best or value < cut):
                    best, floor, cut = merit, merit, value
        else:
            bins = min(_BINS, 4 + size // 16)
            scale = (bins - 0.5) / (high / 2 - low / 2)
            for i in range(size):
                keys[i] = 2 * np.int32(min((part[i] / 2 - low / 2) * scale, bins - 1)) + (i >= first)
            for k in range(2 * bins):
                counts[k] = 0
            for i in range(size):
                counts[keys[i]] += 1
            zero_bin = int((0 - low / 2) * scale) if has_zero else -1
            a, b, before = under1, under2, _merit(under1, under2, n1, n2)
            for k in range(bins):
                more1 = counts[2 * k] + (k == zero_bin) * zeros1
                more2 = counts[2 * k + 1] + (k == zero_bin) * zeros2
                after = _merit(a + more1, b + more2, n1, n2)
                corner = max(before, after, _merit(a + more1, b, n1, n2), _merit(a, b + more2, n1, n2))
                bound = corner + (more1 * more1 + more2 * more2) * n1 * n2 / 2 if more1 + more2 else -1.0
                edges[k, 0], edges[k, 1], edges[k, 2] = a, b, bound
                a, b, before, floor = a + more1, b + more2, after, max(floor, after)
            opened = waiting
            for k in range(bins):
                if edges[k, 2] >= floor:
                    ones, both = counts[2 * k], counts[2 * k] + counts[2 * k + 1]
                    ranges[waiting, 0], ranges[waiting, 1], ranges[waiting, 2] = start, ones, both
                    for field in range(3):
                        ranges[waiting, 3 + field] = edges[k, field]
                    counts[2 * k], counts[2 * k + 1] = start, start + ones
                    start, waiting = start + int(ranges[waiting, 2]), waiting + 1
            taken = np.uint64(0)
            for i in range(size if waiting > opened else 0):
                key = keys[i]
                kept[taken], keys[taken] = part[i], key
                taken += np.uint64(edges[np.uint32(key >> 1), 2] >= floor)
            for i in range(np.int64(taken)):
                work[counts[keys[i]]] = kept[i]
                counts[keys[i]] += 1
        waiting -= 1
        while waiting >= 0 and ranges[waiting, 5] < floor:
            waiting -= 1
        if waiting < 0:
            return best / perfect, cut, least, greatest
        start, first = int(ranges[waiting, 0]), int(ranges[waiting, 1])
        under1, under2 = ranges[waiting, 3], ranges[waiting, 4]
        part = work[start : start + int(ranges[waiting, 2])]


@compiled()
def weigh(entries: Array, bounds: Array, sizes: Array, firsts: Array, scratch: Scratch, out: Array) -> None:
    """Weight, cut, least value, range, and both sides' means above the least, by first class and column.

    Column j's entries of class k lie from `bounds[j, k]` to `bounds[j, k + 1]`; the rest of it is zeros.
    """
    values, total = scratch[0][2], 0
    for k in range(len(sizes)):
        total += sizes[k]
    for j in range(len(bounds)):
        column = entries[bounds[j, 0] : bounds[j, -1]]
        for fit in range(len(firsts)):
            k, size = firsts[fit], len(column)
            start, first = bounds[j, k] - bounds[j, 0], bounds[j, k + 1] - bounds[j, k]
            zeros1, zeros2 = sizes[k] - first, total - sizes[k] - (size - first)
            # One of the zeros is spelt out, and stands for the others.
            spelt1 = int(zeros1 > 0)
            spelt2 = int(zeros1 == 0 and zeros2 > 0)
            values[0], values[size] = 0.0, 0.0
            tail, rolled = column[start:], values[spelt1 : spelt1 + size]
            for i in range(len(tail)):
                rolled[i] = tail[i]
            for i in range(start):
                rolled[len(tail) + i] = column[i]
            weight, cut, low, high = _best_cut(
                values[: size + spelt1 + spelt2],
                first + spelt1,
                float(zeros1 - spelt1),
                float(zeros2 - spelt2),
                0.0,
                scratch,
            )
            out[0, fit, j], out[1, fit, j], out[2, fit, j], out[3, fit, j] = weight, cut, low, high - low
            out[4, fit, j] = (_sum_above(rolled[:first], low) - zeros1 * low) / sizes[k]
            out[5, fit, j] = (_sum_above(rolled[first:], low) - zeros2 * low) / (total - sizes[k])


@compiled(fastmath={"reassoc"})
def _sum_above(values: Array, low: float) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i] - low
    return total


@compiled(fastmath=_FINITE | {"contract"})
def _extremes(x: Array, y: Array, product: Array, a: float, b: float, c: float, out: Array) -> None:
    """The least and greatest of a·x ± b·y ± c·product, for the signs ++, +−, −+ and −−."""
    low0 = low1 = low2 = low3 = 1e300
    high0 = high1 = high2 = high3 = -1e300
    for i in range(len(x)):
        plus, minus, term = a * x[i] + b * y[i], a * x[i] - b * y[i], c * product[i]
        low0, high0 = _min(low0, plus + term), _max(high0, plus + term)
        low1, high1 = _min(low1, plus - term), _max(high1, plus - term)
        low2, high2 = _min(low2, minus + term), _max(high2, minus + term)
        low3, high3 = _min(low3, minus - term), _max(high3, minus - term)
    out[0], out[1], out[2], out[3] = low0, low1, low2, low3
    out[4], out[5], out[6], out[7] = high0, high1, high2, high3


@compiled(fastmath=_FINITE)
def merge(features: Array, facts: Array, first: int, pairs: Array, scratch: Scratch, out: Array) -> None:
    """Each pair's best candidate, as the fields of a `Merge`. The last one's values stay in `scratch[0][3]`.

    `facts` holds each feature's weight, cut, weight over range, and 1 if it is nominal. A candidate that
    is weaker than either member can never be chosen, so its weight is given as 0.
    """
    size = features.shape[1]
    product, merged = scratch[0][2, :size], scratch[0][3, :size]
    ends, margins = np.empty((2, 8)), np.empty(8 * (_STEPS + 1))
    for pair in range(len(pairs)):
        left, right = pairs[pair, 0], pairs[pair, 1]
        x, y, x_cut, y_cut = features[left], features[right], facts[left, 1], facts[right, 1]
        fixed = 4 * int(facts[left, 3]) + 2 * int(facts[right, 3])  # the signs that must stay +
        weight, cut, slope = 0.0, 0.0, 0.0
        for i in range(size):
            # Veltkamp's split drops 12 bits, so that products equal but for rounding stay together.
            exact = x[i] * y[i]
            product[i] = exact * 4097 - (exact * 4097 - exact)
        if not fixed:
            weight, cut, low, high = _best_cut(product, first, 0.0, 0.0, 0.0, scratch)
            slope = weight / (high - low) if weight else 0.0
        widest = -2.0
        for step in range(_STEPS + 1):
            eta, tried = step / _STEPS, step == _STEPS or not fixed
            a, b, c = eta * facts[left, 2], eta * facts[right, 2], (1 - eta) * slope
            for side in range(2 if tried else 0):
                start, stop = (first, size) if side else (0, first)
                _extremes(x[start:stop], y[start:stop], product[start:stop], a, b, c, ends[side])
            for signs in range(8):  # bits for left, right and product; the last four mirror the first
                k, side = (signs, 0) if signs < 4 else (7 - signs, 1)
                spread = max(ends[0, 4 + k], ends[1, 4 + k]) - min(ends[0, k], ends[1, k])
                allowed = tried and not signs & fixed and spread > TIE
                margins[8 * step + signs] = (
                    (ends[side, k] - ends[1 - side, 4 + k]) / spread if allowed else -2
                )
                widest = max(widest, margins[8 * step + signs])
        choice = 0
        while margins[choice] < widest - TIE:
            choice += 1
        eta = choice // 8 / _STEPS
        a = (-eta if choice & 4 else eta) * facts[left, 2]
        b = (-eta if choice & 2 else eta) * facts[right, 2]
        c = (eta - 1 if choice & 1 else 1 - eta) * slope
        for i in range(size):
            exact = a * (x[i] - x_cut) + b * (y[i] - y_cut) + c * (product[i] - cut)
            merged[i] = np.rint(exact * 2.0**44) * 2.0**-44  # likewise for sums
        floor = max(facts[left, 0], facts[right, 0])
        weight, own_cut, low, high = _best_cut(merged, first, 0.0, 0.0, floor, scratch)
        found = (weight, margins[choice], own_cut, high - low, eta, a, x_cut, b, y_cut, c, cut)
        for field in range(len(found)):
            out[pair, field] = found[field]
