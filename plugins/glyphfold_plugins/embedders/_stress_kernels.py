"""The Guttman transform, which lowers the stress Σ (d − e)²: d in the data, and e in the layout."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, compiled

_FAST = {"reassoc", "contract", "nsz", "nnan", "ninf", "arcp", "afn"}


@compiled(fastmath=_FAST)
def relax(distances: Array, others: Array, steps: int, momentum: float, positions: Array) -> float:
    """Move each row, in three dimensions, while `others` stay. Returns the stress before the last step."""
    number = distances.dtype.type
    xs, ys, zs, zero, touching = others[0], others[1], others[2], number(0), number(1e-20)
    share, keep, total = number(1 / len(xs)), number(momentum), 0.0
    for i in range(len(distances)):
        row, (x, y, z) = distances[i], (positions[i, 0], positions[i, 1], positions[i, 2])
        vx = vy = vz = stress = zero
        for _ in range(steps):
            fx = fy = fz = stress = zero
            for j in range(len(row)):
                dx, dy, dz = x - xs[j], y - ys[j], z - zs[j]
                square = dx * dx + dy * dy + dz * dz + touching
                inverse = number(1) / np.sqrt(square)
                short = row[j] - square * inverse
                push = short * inverse
                fx, fy, fz, stress = fx + push * dx, fy + push * dy, fz + push * dz, stress + short * short
            vx, vy, vz = keep * vx + share * fx, keep * vy + share * fy, keep * vz + share * fz
            x, y, z = x + vx, y + vy, z + vz
        positions[i, 0], positions[i, 1], positions[i, 2] = x, y, z
        total += stress
    return total
