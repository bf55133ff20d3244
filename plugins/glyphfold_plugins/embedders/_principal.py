"""Principal axes of dense or sparse rows, and projection on any axes, without a centred copy of the rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from glyphfold.api import Array, Matrix, Model, Space, blocks, dense, in_threads, is_sparse
from glyphfold_plugins.embedders._eigen import Eigen, leading, leading_of, signs

_BLOCK_CELLS = 1 << 20
_SQUARE_SIDE = 2000  # beyond this, forming a square matrix costs more than iterating on the rows


def principal_axes(values: Matrix, count: int) -> tuple[Array, Eigen, float]:
    """The mean, at most `count` unit axes with their variances, and the total variance."""
    rows, width = values.shape
    if width <= (100 if is_sparse(values) else min(_SQUARE_SIDE, max(rows, 100))):
        for dtype in dict.fromkeys([_working_type(values), np.float64]):
            mean, scatter = _scatter(values, dtype)
            found, total = leading_of(scatter, count), np.trace(scatter)
            if found.values[-1] > 1e-4 * found.values[0]:  # or float32 has too few digits for the last axis
                break
    else:
        mean, found, total = (_of_sparse if is_sparse(values) else _of_wide)(values, count)
    # Below this share of the largest, a variance is rounding noise.
    kept = found.values > (1e-13 if values.dtype == np.float32 else 1e-14) * max(found.values[0], 0)
    degrees = max(1, rows - 1)
    return mean, Eigen(found.values[kept] / degrees, found.vectors[kept], found.converged), total / degrees


def project(values: Matrix, mean: Array, axes: Array) -> Array:
    """`(values − mean) · axis` for each row of `axes`."""
    if is_sparse(values):
        return np.asarray(values @ axes.T - axes @ mean)
    dtype = _working_type(values)
    out, origin, columns = np.empty((len(values), len(axes))), mean.astype(dtype), axes.T.astype(dtype)
    step = max(8, _BLOCK_CELLS // 16 // values.shape[1])

    def fill(part: slice) -> None:
        for rows in blocks(part.stop - part.start, step):
            out[part][rows] = (values[part][rows] - origin) @ columns

    in_threads(fill, blocks(len(values), 32 * step))
    out += axes @ (origin - mean)
    return out


def place_linearly(model: Model, fitted: Space, new: Space) -> Array:
    """The `place` of a method whose model is a `mean` and `axes` of the coordinates."""
    return project(new.coordinates, model["mean"], model["axes"])


def _working_type(values: Matrix) -> type[np.floating]:
    """float32, which is twice as quick, for a large array of it whose squares stay in range."""
    large = values.dtype == np.float32 and not is_sparse(values) and values.size > 16 * _BLOCK_CELLS
    return np.float32 if large and 1e-9 < np.abs(values[:: len(values) // 64 + 1]).max() < 1e9 else np.float64


def _scatter(values: Matrix, dtype: type[np.floating]) -> tuple[Array, Array]:
    """The mean and the centred sums of products, in one pass. Blocks are added up in float64."""
    rows, width = values.shape
    # Any point amid the rows keeps an offset out of the squares, and the true mean is allowed for after.
    sample = dense(values[:: max(1, rows // 256)]).astype(float)
    origin = (sample[0] + (sample - sample[0]).mean(axis=0)).astype(dtype)
    if (np.abs(origin) <= 4 * sample.std(axis=0)).all():
        origin[:] = 0
    step = max(4096, _BLOCK_CELLS // 4 // width)

    def sums(part: slice) -> Array:
        total = np.zeros((width + 1, width))
        for run in blocks(part.stop - part.start, step):
            block = dense(values[part.start + run.start : part.start + run.stop])
            block = block - origin if origin.any() else block.astype(dtype, copy=False)
            total[0] += np.ones(len(block), dtype) @ block
            total[1:] += block.T @ block
        return total

    parts = blocks(rows, step * -(-rows // (32 * step)))
    total = np.asarray(sum(in_threads(sums, parts, "Measuring covariances")))
    shift = total[0] / rows
    return origin + shift, total[1:] - rows * np.outer(shift, shift)


def _of_wide(values: Array, count: int) -> tuple[Array, Eigen, float]:
    """From the rows' inner products where the rows are few, and otherwise by iterating on blocks of them."""
    (rows, width), mean = values.shape, values.mean(axis=0, dtype=float)

    def summed(function: Callable[[Array], Array]) -> Array:
        def task(part: slice) -> Array:
            runs = blocks(part.stop - part.start, max(16, _BLOCK_CELLS // 8 // width))
            return np.asarray(sum(function(values[part][run] - mean) for run in runs))

        return np.asarray(sum(in_threads(task, blocks(rows, rows // 16 + 1))))

    if rows > _SQUARE_SIDE:
        found = leading(lambda axes: summed(lambda block: axes @ block.T @ block), width, count)
        return mean, found, float(summed(lambda block: np.square(block).sum()))
    parts = blocks(width, max(width // 8, 2 * rows))

    def inner_products(columns: slice) -> Array:
        block = values[:, columns] - mean[columns]
        return np.asarray(block @ block.T)

    products = np.asarray(sum(in_threads(inner_products, parts)))
    found = leading_of(products, count)
    axes = np.hstack(in_threads(lambda columns: found.vectors @ (values[:, columns] - mean[columns]), parts))
    return mean, found._replace(vectors=_units(axes)), np.trace(products)


def _of_sparse(values: Matrix, count: int) -> tuple[Array, Eigen, float]:
    """By iterating on the shorter side of the matrix, and centring each product rather than the rows."""
    (rows, width), values = values.shape, values.astype(float, copy=False)
    mean, absent = values.sum(axis=0) / rows, rows - np.bincount(values.indices, minlength=width)
    total = np.sum((values.data - mean[values.indices]) ** 2) + absent @ mean**2

    def to_rows(axes: Array) -> Array:
        return project(values, mean, axes).T

    def to_columns(scores: Array) -> Array:
        return np.asarray(scores @ values - np.outer(scores.sum(axis=1), mean))

    if width <= rows:
        return mean, leading(lambda axes: to_columns(to_rows(axes)), width, count), total
    found = leading(lambda scores: to_rows(to_columns(scores)), rows, count)
    return mean, found._replace(vectors=_units(to_columns(found.vectors))), total


def _units(axes: Array) -> Array:
    return np.asarray(axes * (signs(axes) / np.maximum(np.linalg.norm(axes, axis=1), 1e-300))[:, None])
