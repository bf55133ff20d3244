"""Principal axes of dense or sparse rows, and projection on any axes, without a centred copy of the rows."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Matrix, Model, Space, blocks, dense, in_threads, is_sparse
from glyphfold_plugins.embedders._eigen import Eigen, leading, leading_of, signs

NEGLIGIBLE = 1e-14
"""A variance below this share of the largest is rounding noise."""

_BLOCK_CELLS = 1 << 20
_SQUARE_SIDE = 2000  # beyond this, forming a square matrix costs more than iterating on the rows


def principal_axes(values: Matrix, count: int) -> tuple[Array, Eigen, float]:
    """The mean, at most `count` unit axes with their variances, and the total variance."""
    rows, width = values.shape
    if width <= (100 if is_sparse(values) else min(_SQUARE_SIDE, max(rows, 100))):
        mean, scatter = _scatter(values)
        found, total = leading_of(scatter, count), np.trace(scatter)
    else:
        mean, found, total = _through_products(values, count)
    kept = found.values > NEGLIGIBLE * max(found.values[0], 0)
    degrees = max(1, rows - 1)
    return mean, Eigen(found.values[kept] / degrees, found.vectors[kept], found.converged), total / degrees


def project(values: Matrix, mean: Array, axes: Array) -> Array:
    """`(values − mean) · axis` for each row of `axes`."""
    if is_sparse(values):
        return np.asarray(values @ axes.T - axes @ mean)
    out, axes = np.empty((len(values), len(axes))), np.ascontiguousarray(axes)

    def fill(rows: slice) -> None:
        centred = np.subtract(values[rows], mean, order="C")
        # Unlike a matrix product, a dot product for each row rounds equal rows equally.
        out[rows] = np.vecdot(centred[:, None], axes) if len(axes) <= 3 else centred @ axes.T

    in_threads(fill, blocks(len(values), _BLOCK_CELLS // 4 // values.shape[1]))
    return out


def place_linearly(model: Model, fitted: Space, new: Space) -> Array:
    """The `place` of a method whose model is a `mean` and `axes` of the coordinates."""
    return project(new.coordinates, model["mean"], model["axes"])


def _scatter(values: Matrix) -> tuple[Array, Array]:
    """The mean and the centred sums of products, in one pass."""
    rows, width = values.shape
    # Any point amid the rows keeps an offset out of the squares, and the true mean is allowed for after.
    sample = dense(values[:: max(1, rows // 512)]).astype(float)
    origin = sample[0] + (sample - sample[0]).mean(axis=0)
    if values.dtype == np.float32 and rows * width > 16 * _BLOCK_CELLS and 1e-9 < np.ptp(sample) < 1e9:
        origin = origin.astype(np.float32)  # twice as quick, and the blocks still add up in float64
    step = max(2048, _BLOCK_CELLS // 4 // width)

    def sums(part: slice) -> Array:
        total = np.zeros((width + 1, width))
        for start in range(part.start, part.stop, step):
            block = dense(values[start : min(start + step, part.stop)]) - origin
            total[0] += np.ones(len(block), block.dtype) @ block
            total[1:] += block.T @ block
        return total

    total = sum(in_threads(sums, blocks(rows, max(step, -(-rows // 16))), "Measuring covariances"))
    shift = np.asarray(total)[0] / rows
    return origin + shift, np.asarray(total)[1:] - rows * np.outer(shift, shift)


def _through_products(values: Matrix, count: int) -> tuple[Array, Eigen, float]:
    """For wide or sparse rows: eigenvectors on the shorter side of the matrix."""
    rows, width = values.shape
    if is_sparse(values):
        values = values.astype(float, copy=False)
        mean = offset = values.sum(axis=0) / rows
        absent = rows - np.bincount(values.indices, minlength=width)
        total = np.sum((values.data - mean[values.indices]) ** 2) + absent @ mean**2
    else:
        mean, offset = values.mean(axis=0, dtype=float), np.zeros(width)
        values = values - mean
        total = np.vecdot(values, values).sum()

    def to_rows(axes: Array) -> Array:
        return np.asarray(axes @ values.T - (axes @ offset)[:, None])

    def to_columns(scores: Array) -> Array:
        return np.asarray(scores @ values - np.outer(scores.sum(axis=1), offset))

    if width <= rows:
        return mean, leading(lambda axes: to_columns(to_rows(axes)), width, count), total
    if is_sparse(values) or rows > _SQUARE_SIDE:
        found = leading(lambda scores: to_rows(to_columns(scores)), rows, count)
    else:
        found = leading_of(values @ values.T, count)
    axes = to_columns(found.vectors)
    axes *= (signs(axes) / np.maximum(np.linalg.norm(axes, axis=1), np.finfo(float).tiny))[:, None]
    return mean, found._replace(vectors=axes), total
