"""Forces between given pairs of rows, under the similarity 1/(1 + a·d^2b).

Each inner loop runs across `LANES` rows, so that it vectorises, and each row writes only its own force.
"""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, compiled

LANES = 128

_FAST = {"reassoc", "contract", "nsz", "nnan", "ninf", "arcp", "afn"}
_ONE, _TOUCHING = np.float32(1), np.float32(1e-3)
_STRONGEST = np.float32(4)  # UMAP's limit on one pair's push along an axis
_LOG2 = tuple(map(np.float32, [1.4380676, -0.6746666, 0.3179700, -0.0803073]))  # log2(1 + t), over t
_EXP2 = tuple(map(np.float32, [0.6951786, 0.2261587, 0.0786627]))  # 2^t − 1, over t


@compiled(fastmath=_FAST, inline="always")
def power(base: np.float32, exponent: np.float32) -> np.float32:
    """To a part in a thousand, from the number's own bits, since `**` does not vectorise."""
    bits = np.float32(base).view(np.int32)
    t = np.float32(np.int32(bits & 0x7FFFFF)) * np.float32(2.0**-23)
    whole = np.float32(np.int32((bits >> 23) - 127))
    log = exponent * (whole + t * (_LOG2[0] + t * (_LOG2[1] + t * (_LOG2[2] + t * _LOG2[3]))))
    floor = np.floor(log)
    t = log - floor
    scale = np.int32((np.int32(floor) + 127) << 23).view(np.float32)
    return np.float32(scale * (_ONE + t * (_EXP2[0] + t * (_EXP2[1] + t * _EXP2[2]))))


@compiled()
def pack(
    starts: Array, ends: Array, weights: Array, rows: Array, unit: float, shift: int, edges: Array
) -> None:
    """The edges of some rows side by side, each as its other end, under the root of its weight in `unit`s."""
    for lane in range(len(rows)):
        first = starts[rows[lane]]
        for slot in range(starts[rows[lane] + 1] - first):
            root = np.int64(np.sqrt(weights[first + slot]) / unit + 0.5)
            edges[slot, lane] = root << shift | ends[first + slot]


@compiled(fastmath=_FAST)
def attract(
    edges: Array,
    bounds: Array,
    rows: Array,
    shift: int,
    plane: Array,
    height: Array,
    curve: Array,
    out: Array,
) -> None:
    """Σ weight·(yᵢ − yⱼ)·a·b·d^(2b − 2)/(1 + a·d^2b), for each group of `rows` with its run of `edges`."""
    a, b, scale = curve[0], curve[1], curve[2]
    lanes, mask, pairs = edges.shape[1], np.uint32((1 << shift) - 1), plane.view(np.uint64)[:, 0]
    work, fetched = np.zeros((7, lanes), np.float32), np.empty(lanes, np.uint64)
    x, y, z, fx, fy, fz, their_z = work[0], work[1], work[2], work[3], work[4], work[5], work[6]
    theirs = fetched.view(np.float32)
    for group in range(len(rows)):
        own = rows[group]
        for i in range(lanes):
            x[i], y[i], z[i] = plane[own[i], 0], plane[own[i], 1], height[own[i]] if len(height) else 0
            fx[i] = fy[i] = fz[i] = 0
        for slot in range(bounds[group], bounds[group + 1]):
            edge = edges[slot]
            for i in range(lanes):  # both coordinates in one load
                fetched[i] = pairs[np.uint32(edge[i] & mask)]
            for i in range(lanes if len(height) else 0):
                their_z[i] = height[np.uint32(edge[i] & mask)]
            for i in range(lanes):
                dx, dy, dz = x[i] - theirs[2 * i], y[i] - theirs[2 * i + 1], z[i] - their_z[i]
                square, root = dx * dx + dy * dy + dz * dz, np.float32(np.int32(edge[i] >> np.uint32(shift)))
                if b == 1:
                    pull = root * root / (_ONE + a * square)
                else:
                    raised = power(square + _TOUCHING, b)
                    pull = root * root * raised / ((square + _TOUCHING) * (_ONE + a * raised))
                fx[i] += pull * dx
                fy[i] += pull * dy
                fz[i] += pull * dz
        for axis in range(out.shape[1]):
            for i in range(lanes):
                out[own[i], axis] = scale * work[3 + axis, i]


@compiled(fastmath=_FAST, inline="always")
def _limited(push: np.float32) -> np.float32:
    push = push if push < _STRONGEST else _STRONGEST  # the built-in min does not vectorise
    return push if push > -_STRONGEST else -_STRONGEST


@compiled(fastmath=_FAST)
def repel(
    positions: Array, shuffled: Array, offsets: Array, weights: Array, curve: Array, out: Array
) -> None:
    """weight·Σ (yᵢ − yⱼ)·b/(d²·(1 + a·d^2b)), over the rows j of `shuffled` that lie `offsets` further on."""
    a, b, dims = curve[0], curve[1], positions.shape[1]
    work = np.zeros((6, 2 * LANES), np.float32)
    x, y, z, fx, fy, fz = work[0], work[1], work[2], work[3], work[4], work[5]
    for start in range(0, len(positions), len(x)):
        count = min(len(x), len(positions) - start)
        for axis in range(dims):
            for i in range(count):
                work[axis, i], work[3 + axis, i] = positions[start + i, axis], 0
        for offset in offsets:
            xs, ys, zs = (
                shuffled[0, start + offset :],
                shuffled[1, start + offset :],
                shuffled[2, start + offset :],
            )
            for i in range(count):
                dx, dy, dz = x[i] - xs[i], y[i] - ys[i], z[i] - zs[i]
                square = dx * dx + dy * dy + dz * dz + _TOUCHING
                push = (b + b) / (square * (_ONE + a * power(square, b)))
                fx[i] += _limited(push * dx)
                fy[i] += _limited(push * dy)
                fz[i] += _limited(push * dz)
        for axis in range(dims):
            for i in range(count):
                out[start + i, axis] = weights[start + i] * work[3 + axis, i] / 2
