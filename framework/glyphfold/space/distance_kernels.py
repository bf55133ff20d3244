"""Blocks of distances under the three norms. Loops run over slices from 0, so that they vectorise."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array
from glyphfold.runtime.compiled import compiled

_FAST = {"reassoc", "contract", "nsz", "nnan", "ninf"}
_TILE, _DEPTH = 256, 16  # a transposed tile of targets fills 32 KB, the first cache
_LONG_TILE, _LONG_DEPTH = 32, 2048  # 512 KB, within the second cache
_CANCELLED = 1e-5  # below this share of the squared lengths, a matrix product has lost too many digits


@compiled(fastmath=_FAST)
def column_summary(values: Array) -> Array:
    """Each column's least, greatest and sum. NumPy takes three slow passes where rows are short."""
    out = np.zeros((3, values.shape[1]))
    low, high, total = out[0], out[1], out[2]
    for j in range(len(low)):
        low[j] = high[j] = values[0, j]
    for i in range(0, len(values), 2):  # two rows at a time, or the last one twice
        one, other, counts = values[i], values[min(i + 1, len(values) - 1)], 1.0 * (i + 1 < len(values))
        for j in range(len(one)):
            a, b = one[j], other[j]
            least, most = a if a < b else b, a if a > b else b
            low[j] = least if least < low[j] else low[j]
            high[j] = most if most > high[j] else high[j]
            total[j] += a + counts * b
    return out


@compiled(fastmath=_FAST)
def spatial(points: Array, axes: Array, squared: bool, out: Array) -> None:
    """Euclidean distances in at most three dimensions, to targets given axis by axis."""
    xs, ys, zs = axes[0], axes[1], axes[2]
    for i in range(len(points)):
        x = points[i, 0]
        y = points[i, 1] if points.shape[1] > 1 else 0.0
        z = points[i, 2] if points.shape[1] > 2 else 0.0
        row = out[i]
        for j in range(len(row)):
            square = (xs[j] - x) ** 2 + (ys[j] - y) ** 2 + (zs[j] - z) ** 2
            row[j] = square if squared else np.sqrt(square)


@compiled(fastmath=_FAST)
def from_products(
    points: Array, targets: Array, lengths: Array, first: int, last: int, squared: bool, out: Array
) -> None:
    """Turn some columns of dot products into Euclidean distances, measuring afresh those that cancelled."""
    for i in range(len(points)):
        point, own = points[i], 0.0
        for f in range(len(point)):
            own += point[f] * point[f]
        for start in range(first, last, 2 * _TILE):
            stop = min(start + 2 * _TILE, last)
            row, theirs = out[i, start:stop], lengths[start:stop]
            doubtful = 0
            for j in range(len(row)):
                both = own + theirs[j]
                square = both - 2 * row[j]
                cancelled = square < _CANCELLED * both
                doubtful += cancelled
                row[j] = -1.0 if cancelled else square if squared else np.sqrt(abs(square))
            for j in range(len(row) if doubtful else 0):
                if row[j] < 0:
                    target, total = targets[start + j], 0.0
                    for f in range(len(point)):
                        total += (point[f] - target[f]) ** 2
                    row[j] = total if squared else np.sqrt(total)


@compiled(fastmath=_FAST - {"ninf"}, inline="always")
def _add_one(row: Array, column: Array, value: float, nominal: bool, mismatch: float, norm: float) -> None:
    for j in range(len(row)):
        gap = mismatch * (column[j] != value) if nominal else abs(column[j] - value)
        row[j] = row[j] + gap if norm == 1 else row[j] + gap * gap if norm == 2 else max(row[j], gap)


@compiled(fastmath=_FAST - {"ninf"})
def minkowski(
    points: Array, targets: Array, norm: float, numeric: int, mismatch: float, squared: bool, out: Array
) -> None:
    """Distances four columns at a time, or else one. Columns from `numeric` on are categories."""
    width = points.shape[1]
    tile = np.empty((_DEPTH, _TILE))
    for start in range(0, len(targets), _TILE):
        count = min(_TILE, len(targets) - start)
        for first in range(0, width, _DEPTH):
            last = min(first + _DEPTH, width)
            for j in range(count):
                for f in range(last - first):
                    tile[f, j] = targets[start + j, first + f]
            for i in range(len(points)):
                row, f = out[i, start : start + count], first
                for j in range(count if first == 0 else 0):
                    row[j] = 0.0
                while f < last:
                    nominal, g = f >= numeric, f - first
                    if (
                        norm == 2
                        or f + 4 > (last if nominal else min(last, numeric))
                        or (nominal and norm != 1)
                    ):
                        _add_one(row, tile[g], points[i, f], nominal, mismatch, norm)
                        f += 1
                        continue
                    a, b, c, d = points[i, f], points[i, f + 1], points[i, f + 2], points[i, f + 3]
                    p, q, r, s = tile[g], tile[g + 1], tile[g + 2], tile[g + 3]
                    if nominal:
                        for j in range(count):
                            unequal = (1.0 * (p[j] != a) + (q[j] != b)) + (1.0 * (r[j] != c) + (s[j] != d))
                            row[j] += mismatch * unequal
                    elif norm == 1:
                        for j in range(count):
                            row[j] += abs(p[j] - a) + abs(q[j] - b) + abs(r[j] - c) + abs(s[j] - d)
                    else:
                        for j in range(count):
                            most = max(max(abs(p[j] - a), abs(q[j] - b)), max(abs(r[j] - c), abs(s[j] - d)))
                            row[j] = max(row[j], most)
                    f += 4
                for j in range(count if last == width and norm == 2 and not squared else 0):
                    row[j] = np.sqrt(row[j])


@compiled(fastmath=_FAST)
def along_rows(points: Array, targets: Array, nominal: bool, out: Array) -> None:
    """Norm 1, between rows so long that each fills vectors by itself."""
    for start in range(0, len(targets), _LONG_TILE):
        for first in range(0, points.shape[1], _LONG_DEPTH):
            for i in range(len(points)):
                point = points[i, first : first + _LONG_DEPTH]
                for j in range(start, min(start + _LONG_TILE, len(targets))):
                    target, total = targets[j, first : first + _LONG_DEPTH], out[i, j] if first else 0.0
                    for f in range(len(point) if nominal else 0):
                        total += point[f] != target[f]
                    for f in range(0 if nominal else len(point)):
                        total += abs(point[f] - target[f])
                    out[i, j] = total


@compiled(inline="always")
def _term(gap: float, power: float) -> float:
    return gap * gap if power == 2 else abs(gap) if power == 1 else 1.0 * (gap != 0)


@compiled()
def sparse_sizes(starts: Array, values: Array, power: float) -> Array:
    """Each sparse row's Σ|x|^power. Power 0 counts its non-zero entries."""
    sizes = np.zeros(len(starts) - 1)
    for i in range(len(sizes)):
        for entry in range(starts[i], starts[i + 1]):
            sizes[i] += _term(values[entry], power)
    return sizes


@compiled(fastmath={"nnan", "nsz"})
def sparse(
    starts: Array,
    columns: Array,
    values: Array,
    target_starts: Array,
    target_rows: Array,
    target_values: Array,
    target_sizes: Array,
    power: float,
    rootless: bool,
    out: Array,
) -> None:
    """Distances between sparse rows: the two sizes, corrected in the columns that both rows hold."""
    sizes = sparse_sizes(starts, values, power)
    for i in range(len(sizes)):
        row, own = out[i], sizes[i]
        for j in range(len(row)):
            row[j] = own + target_sizes[j]
        for entry in range(starts[i], starts[i + 1]):
            mine, shared = (
                values[entry],
                slice(target_starts[columns[entry]], target_starts[columns[entry] + 1]),
            )
            holders, theirs = target_rows[shared], target_values[shared]
            for j in range(len(holders) if power == 2 else 0):
                row[holders[j]] -= 2 * mine * theirs[j]
            for j in range(0 if power == 2 else len(holders)):
                row[holders[j]] += (
                    _term(mine - theirs[j], power) - _term(mine, power) - _term(theirs[j], power)
                )
        for j in range(len(row)):
            row[j] = row[j] if row[j] > 1e-13 * (own + target_sizes[j]) else 0.0
        for j in range(0 if rootless else len(row)):
            row[j] = np.sqrt(row[j])
