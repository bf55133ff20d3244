"""Each row's best position among fixed class centres: a small convex problem, solved by damped Newton."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, compiled

_STEPS = 200


@compiled(fastmath={"reassoc", "contract", "nsz"})
def settle(
    p: Array, centres: Array, biases: Array, penalty: float, tolerance: float, positions: Array, q: Array
) -> Array:
    """Move each of `positions` to the least of −Σ p·log q + penalty·‖r‖², fill `q`, and return the leasts.

    q is the softmax of `biases` + r·`centres`. `centres` has a row for each axis, and must have three.
    """
    xs, ys, zs = centres[0], centres[1], centres[2]
    losses = np.empty(len(p))
    for n in range(len(p)):
        given, found = p[n], q[n]
        mass = base = px = py = pz = 0.0
        for k in range(len(given)):
            mass += given[k]
            base += given[k] * biases[k]
            px, py, pz = px + given[k] * xs[k], py + given[k] * ys[k], pz + given[k] * zs[k]
        x, y, z = positions[n, 0], positions[n, 1], positions[n, 2]
        best, dx, dy, dz, total = 1e300, 0.0, 0.0, 0.0, 1.0
        for _ in range(_STEPS):
            top, total = -1e300, 0.0
            for k in range(len(given)):
                found[k] = biases[k] + x * xs[k] + y * ys[k] + z * zs[k]
                top = max(top, found[k])
            for k in range(len(given)):
                found[k] = np.exp(found[k] - top)
                total += found[k]
            loss = mass * (top + np.log(total)) - base - x * px - y * py - z * pz
            loss += penalty * (x * x + y * y + z * z)
            if loss > best + 1e-12:  # too far: go half way back
                dx, dy, dz = dx / 2, dy / 2, dz / 2
                x, y, z = x + dx, y + dy, z + dz
                continue
            best = loss
            cx = cy = cz = xx = xy = xz = yy = yz = zz = 0.0
            for k in range(len(given)):
                a, b, c = found[k] * xs[k], found[k] * ys[k], found[k] * zs[k]
                cx, cy, cz = cx + a, cy + b, cz + c
                xx, xy, xz = xx + a * xs[k], xy + a * ys[k], xz + a * zs[k]
                yy, yz, zz = yy + b * ys[k], yz + b * zs[k], zz + c * zs[k]
            cx, cy, cz, share, ridge = cx / total, cy / total, cz / total, mass / total, 2 * penalty
            gx, gy, gz = mass * cx - px + ridge * x, mass * cy - py + ridge * y, mass * cz - pz + ridge * z
            xx, xy = share * xx - mass * cx * cx + ridge, share * xy - mass * cx * cy
            yy, xz = share * yy - mass * cy * cy + ridge, share * xz - mass * cx * cz
            zz, yz = share * zz - mass * cz * cz + ridge, share * yz - mass * cy * cz
            # The Hessian's inverse, by cofactors.
            a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
            d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
            scale = 1 / (xx * a + xy * b + xz * c)
            dx = scale * (a * gx + b * gy + c * gz)
            dy = scale * (b * gx + d * gy + e * gz)
            dz = scale * (c * gx + e * gy + f * gz)
            if gx * dx + gy * dy + gz * dz < tolerance:
                break
            x, y, z = x - dx, y - dy, z - dz
        positions[n, 0], positions[n, 1], positions[n, 2], losses[n] = x, y, z, best
        for k in range(len(given)):
            found[k] *= mass / total
    return losses
