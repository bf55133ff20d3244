"""The field Σ 1/(1 + d²) of all rows: its smooth part on a grid, and its sharp part pair by pair.

Rows have three coordinates here, axis by axis. A flat layout has zeros for the first, and one layer of cells.
"""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, compiled

_FAST = {"reassoc", "contract", "nsz", "nnan", "ninf", "arcp", "afn"}
_ZERO, _HALF, _ONE, _THREE, _SIXTH = map(np.float32, [0, 1 / 2, 1, 3, 1 / 6])
_VECTOR = 64
_MOST_NEAR = 8192  # of more rows around a cell, an even sample stands for all
_NOWHERE = np.float32(1e9)

Four = tuple[np.float32, np.float32, np.float32, np.float32]


@compiled(fastmath=_FAST, inline="always")
def _spline(place: np.float32) -> tuple[np.uint64, Four, Four]:
    """The first of the four nodes that a cubic B-spline touches, its weights on them, and their slopes."""
    node = np.int32(place)
    t = place - np.float32(node)
    s = _ONE - t
    first, last = _SIXTH * s * s * s, _SIXTH * t * t * t
    second = _THREE * last - t * t + np.float32(2 / 3)
    slopes = (
        -_HALF * s * s,
        t * (_THREE * _HALF * t - _ONE - _ONE),
        s * (_ONE + _ONE - _THREE * _HALF * s),
        _HALF * t * t,
    )
    return np.uint64(node), (first, second, _ONE - first - second - last, last), slopes


@compiled(fastmath=_FAST)
def spread(xs: Array, ys: Array, zs: Array, scale: np.float32, grid: Array) -> None:
    """Add a unit charge for each row to the grid."""
    flat, cells = len(grid) == 1, grid.reshape(-1)
    height, width = np.uint64(grid.shape[1]), np.uint64(grid.shape[2])
    for row in range(len(xs)):
        i, across, _ = _spline(xs[row] * scale)
        j, down, _ = _spline(ys[row] * scale)
        k, along, _ = _spline(zs[row] * scale)
        for a in range(1 if flat else 4):
            at, share = ((i + np.uint64(a)) * height + j) * width + k, _ONE if flat else across[a]
            for b in range(4):
                for c in range(4):
                    cells[at + np.uint64(c)] += share * down[b] * along[c]
                at += width


@compiled(fastmath=_FAST)
def read_slopes(xs: Array, ys: Array, zs: Array, scale: np.float32, grid: Array, out: Array) -> None:
    """−½ of the gradient of the grid's potential at each row."""
    flat, cells = len(grid) == 1, grid.reshape(-1)
    height, width, dims = np.uint64(grid.shape[1]), np.uint64(grid.shape[2]), out.shape[1]
    for row in range(len(xs)):
        i, across, across_slopes = _spline(xs[row] * scale)
        j, down, down_slopes = _spline(ys[row] * scale)
        k, along, along_slopes = _spline(zs[row] * scale)
        fx = fy = fz = _ZERO
        for a in range(1 if flat else 4):
            at = ((i + np.uint64(a)) * height + j) * width + k
            value = by_y = by_z = _ZERO
            for b in range(4):
                line = slope = _ZERO
                for c in range(4):
                    line += along[c] * cells[at + np.uint64(c)]
                    slope += along_slopes[c] * cells[at + np.uint64(c)]
                value, by_y, by_z = (
                    value + down[b] * line,
                    by_y + down_slopes[b] * line,
                    by_z + down[b] * slope,
                )
                at += width
            share = _ONE if flat else across[a]
            fx, fy, fz = fx + across_slopes[a] * value, fy + share * by_y, fz + share * by_z
        slopes = fx, fy, fz
        for axis in range(dims):
            out[row, axis] = -_HALF * scale * slopes[3 - dims + axis]


@compiled(fastmath=_FAST)
def sort_into_boxes(axes: Array, scale: np.float32, shape: Array) -> tuple[Array, Array, Array, Array]:
    """The rows box by box: their order, their coordinates, their boxes, and where each box starts."""
    size = axes.shape[1]
    boxes, starts = np.zeros(size, np.int32), np.zeros(shape[0] * shape[1] * shape[2] + 2, np.int32)
    for axis in range(3):
        for row in range(size):
            boxes[row] = boxes[row] * shape[axis] + np.int32(axes[axis, row] * scale)
    for row in range(size):
        starts[boxes[row] + 2] += 1
    for box in range(1, len(starts)):
        starts[box] += starts[box - 1]
    order, moved, homes = np.empty(size, np.int32), np.empty((3, size), np.float32), np.empty(size, np.int32)
    for row in range(size):
        at = starts[boxes[row] + 1]
        starts[boxes[row] + 1] += 1
        order[at], homes[at] = row, boxes[row]
        moved[0, at], moved[1, at], moved[2, at] = axes[0, row], axes[1, row], axes[2, row]
    return order, moved, homes, starts


@compiled(fastmath=_FAST)
def add_near_pairs(
    order: Array, axes: Array, homes: Array, starts: Array, shape: Array, fade: Array, part: Array, out: Array
) -> float:
    """Add the push of the sharp part, u³/(1 + d²), to some of the sorted rows, and return its sum.

    u is `fade[0] − fade[1]·d²`, or 0 beyond a box's width.
    """
    near, dims, total = np.empty((3, _MOST_NEAR + 2 * _VECTOR), np.float32), out.shape[1], 0.0
    runs, top, decay = np.empty((9, 2), np.int64), fade[0], fade[1]
    row = part[0]
    while row < part[1]:
        box, found, met = homes[row], 0, 0
        i, j, k = box // (shape[1] * shape[2]), box // shape[2] % shape[1], box % shape[2]
        for a in range(max(i - 1, 0), min(i + 2, shape[0])):
            for b in range(max(j - 1, 0), min(j + 2, shape[1])):
                line = (a * shape[1] + b) * shape[2]
                runs[found, 0], runs[found, 1] = (
                    starts[line + max(k - 1, 0)],
                    starts[line + min(k + 2, shape[2])],
                )
                met, found = met + runs[found, 1] - runs[found, 0], found + 1
        stride, count = 1 + met // _MOST_NEAR, 0
        for run in range(found):
            first, length = runs[run, 0], (runs[run, 1] - runs[run, 0] + stride - 1) // stride
            for axis in range(3):
                source, target = axes[axis, first:], near[axis, count:]
                for n in range(length):
                    target[n] = source[np.uint64(n * stride)]
            count += length
        filled = -(-count // _VECTOR) * _VECTOR  # whole vectors, so that the loop has no scalar tail
        for n in range(count, filled):
            near[0, n] = near[1, n] = near[2, n] = _NOWHERE
        xs, ys, zs = near[0], near[1], near[2]
        for at in range(row, min(starts[box + 1], part[1])):
            x, y, z = axes[0, at], axes[1, at], axes[2, at]
            fx = fy = fz = field = _ZERO
            for n in range(filled):
                dx, dy, dz = x - xs[n], y - ys[n], z - zs[n]
                square = dx * dx + dy * dy + dz * dz
                similarity, u = _ONE / (_ONE + square), top - decay * square
                u = u if u > _ZERO else _ZERO
                common = similarity * u * u
                push = common * (similarity * u + _THREE * decay)
                fx, fy, fz, field = fx + push * dx, fy + push * dy, fz + push * dz, field + common * u
            pushes = fx, fy, fz
            for axis in range(dims):
                out[order[at], axis] += stride * pushes[3 - dims + axis]
            total += stride * float(field)
        row = starts[box + 1]
    return total
