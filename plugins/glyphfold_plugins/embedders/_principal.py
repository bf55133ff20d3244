"""Principal axes of dense or sparse rows, and projection on any axes, without a centred copy of the rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from glyphfold.api import (
    Array,
    Matrix,
    Model,
    Space,
    blocks,
    dense,
    in_threads,
    is_sparse,
    require_memory,
    shares,
)
from glyphfold_plugins.embedders._eigen import Eigen, leading, leading_of, signs

_BLOCK_CELLS = 1 << 20
_EVEN = 24  # rows that fill BLAS's registers
_FAINT = 1e-7  # of the largest variance: below this, an axis has too few digits
_ROUNDING = 1e-14  # of the largest standard deviation
_SINGLE = 3e-7  # the values may once have been float32
_SQUARE_SIDE = 2000  # beyond this, forming a square matrix costs more than iterating on the rows


def principal_axes(values: Matrix, count: int, *, unitless: bool = False) -> tuple[Array, Eigen, float]:
    """The mean, at most `count` unit axes with their variances, and the total variance.

    `unitless` is for a caller that wants only uncorrelated axes which span the rows. It evens out the
    columns' scales first, where that is cheap, so that none is lost in another's rounding.
    """
    rows, degrees = values.shape[0], max(1, values.shape[0] - 1)
    mean, found, total = _leading_axes(values, count, unitless)
    if unitless:
        kept = found.values > (1e-13 if values.dtype == np.float32 else 1e-14) * max(found.values[0], 0)
    else:
        found = _with_faint_axes(values, mean, found)
        kept = found.values > rows * np.square(_rounding(values, found))
    return (
        mean,
        found._replace(values=found.values[kept] / degrees, vectors=found.vectors[kept]),
        total / degrees,
    )


def _with_faint_axes(values: Matrix, mean: Array, found: Eigen) -> Eigen:
    """Find again the axes that were lost in the rounding of a far greater one, as one huge cell makes.

    Squaring halves the digits. So the greater axes are taken out of the rows before these are squared.
    """
    count, largest, known = len(found.values), found.values[0], 0
    while largest > 0 and found.values[known] > _ROUNDING**2 * largest:
        known += int(np.count_nonzero(found.values[known:] > _FAINT * found.values[known]))
        if known == count:
            break
        greater = found.vectors[:known]
        if is_sparse(values):
            rest = _of_sparse(values, count - known, greater)[1]
        else:
            require_memory(16.0 * values.size, "Finding axes of very unequal spread", "Rescale the columns.")
            residuals = values - mean
            residuals -= residuals @ greater.T @ greater
            rest = _leading_axes(residuals, count - known, False)[1]
        found = Eigen(
            np.concatenate([found.values[:known], rest.values]),
            np.vstack([greater, rest.vectors - rest.vectors @ greater.T @ greater]),
            found.converged and rest.converged,
        )
    return found


def _rounding(values: Matrix, found: Eigen) -> Array:
    """For each axis, the standard deviation that rounding alone could give: the values', or the method's."""
    some = dense(values[:: values.shape[0] // 16 + 1])
    middle = np.median(some, axis=0)
    of_offsets = 4 * np.finfo(np.result_type(values.dtype, np.float32)).eps * np.abs(middle)
    of_columns = of_offsets + _SINGLE * np.median(np.abs(some - middle), axis=0)
    of_method = _ROUNDING * np.sqrt(max(found.values[0], 0) / values.shape[0])
    return np.asarray(np.maximum(np.abs(found.vectors) @ of_columns, of_method))


def _leading_axes(values: Matrix, count: int, unitless: bool) -> tuple[Array, Eigen, float]:
    """The mean, the leading eigenpairs of the centred sums of products, and the trace of those sums."""
    rows, width = values.shape
    if width <= (100 if is_sparse(values) else min(_SQUARE_SIDE, max(rows, 100))):
        for dtype in dict.fromkeys([np.float64 if unitless else _working_type(values), np.float64]):
            mean, scatter = _scatter(values, dtype)
            squares = scatter.diagonal() if unitless else np.ones(width)
            scale = np.where(squares > 0, squares, np.inf) ** -0.5
            found, total = leading_of(scatter * scale * scale[:, None], count), np.trace(scatter)
            found = found._replace(vectors=found.vectors * scale)
            if found.values[-1] > 1e-4 * found.values[0]:  # or float32 has too few digits for the last axis
                break
        return mean, found, total
    return _of_sparse(values, count, np.empty((0, width))) if is_sparse(values) else _of_wide(values, count)


def project(values: Matrix, mean: Array, axes: Array) -> Array:
    """`(values − mean) · axis` for each row of `axes`. Equal rows get equal results, to the last bit."""
    if is_sparse(values):
        return np.asarray(values @ axes.T - axes @ mean)
    dtype = _working_type(values)
    origin = _origin(values, dtype)
    out, columns = np.empty((len(values), len(axes))), np.ascontiguousarray(axes.T, dtype)
    # BLAS adds in another order in a block of another shape, so the last block overlaps the one before.
    step = min(len(values), _EVEN * max(1, _BLOCK_CELLS // 16 // _EVEN // values.shape[1]))
    shift = np.tile(axes @ (origin - mean), (step, 1))  # NumPy is slow to broadcast along short rows

    def fill(some: slice) -> None:
        for rows in runs[some]:
            found = _moved(values[rows.stop - step : rows.stop], origin) @ columns
            count = rows.stop - rows.start
            np.add(found[step - count :], shift[:count], out=out[rows])

    runs = blocks(len(values), step)
    in_threads(fill, shares(len(runs), 2, 32))
    return out


def place_linearly(model: Model, fitted: Space, new: Space) -> Array:
    """The `place` of a method whose model is a `mean` and `axes` of the coordinates."""
    return project(new.coordinates, model["mean"], model["axes"])


def _working_type(values: Matrix) -> type[np.floating]:
    """float32, which is twice as quick, for a large array of it whose squares stay in range."""
    large = values.dtype == np.float32 and not is_sparse(values) and values.size > 16 * _BLOCK_CELLS
    return np.float32 if large and 1e-9 < np.abs(values[:: len(values) // 64 + 1]).max() < 1e9 else np.float64


def _origin(values: Matrix, dtype: type[np.floating]) -> Array:
    """A point amid the rows, which keeps an offset out of their products; or 0, where that will do."""
    sample = dense(values[:: values.shape[0] // 16 + 1]).astype(float)
    first = sample[:1].sum(axis=0)
    sample -= first  # so that a constant column's origin is exactly its value
    centre = first + sample.sum(axis=0) / max(1, len(sample))
    near = (np.abs(centre) <= 4 * np.abs(sample).max(axis=0, initial=0)).all()
    return np.zeros(len(centre), dtype) if near else centre.astype(dtype)


def _moved(block: Array, origin: Array) -> Array:
    return block - origin if origin.any() else block.astype(origin.dtype, copy=False)


def _scatter(values: Matrix, dtype: type[np.floating]) -> tuple[Array, Array]:
    """The mean and the centred sums of products, in one pass. Blocks are added up in float64."""
    (rows, width), origin = values.shape, _origin(values, dtype)
    step = max(4096, _BLOCK_CELLS // 16 // width)

    def sums(part: slice) -> Array:
        total = np.zeros((width + 1, width))
        for run in blocks(part.stop - part.start, step):
            block = _moved(dense(values[part.start + run.start : part.start + run.stop]), origin)
            total[0] += np.ones(len(block), dtype) @ block
            total[1:] += block.T @ block
        return total

    parts = shares(rows, max(256, _BLOCK_CELLS // 8 // width), max(4 * step, rows // 32))
    total = np.asarray(sum(in_threads(sums, parts, "Measuring covariances")))
    shift = total[0] / rows
    return origin + shift, total[1:] - rows * np.outer(shift, shift)


def _of_wide(values: Array, count: int) -> tuple[Array, Eigen, float]:
    """From the rows' inner products where the rows are few, and otherwise by iterating on blocks of them."""
    (rows, width), origin = values.shape, _origin(values, np.float64)
    parts = blocks(width, max(width // 8, 2 * rows))
    means = in_threads(
        lambda part: np.ones(rows) @ _moved(values[:, part], origin[part]),
        blocks(width, _BLOCK_CELLS // rows + 8),
    )
    mean = origin + np.concatenate(means) / rows

    def summed(function: Callable[[Array], Array]) -> Array:
        def task(part: slice) -> Array:
            runs = blocks(part.stop - part.start, max(16, _BLOCK_CELLS // 8 // width))
            return np.asarray(sum(function(values[part][run] - mean) for run in runs))

        return np.asarray(sum(in_threads(task, blocks(rows, rows // 16 + 1))))

    if rows > _SQUARE_SIDE:
        found = leading(lambda axes: summed(lambda block: axes @ block.T @ block), width, count)
        return mean, found, float(summed(lambda block: np.square(block).sum()))

    def inner_products(columns: slice) -> Array:
        block = _moved(values[:, columns], origin[columns])
        return np.asarray(block @ block.T)

    products = np.asarray(sum(in_threads(inner_products, parts)))
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    found = leading_of(products, count)
    scores = found.vectors - found.vectors.mean(axis=1, keepdims=True)
    axes = np.hstack(in_threads(lambda columns: scores @ _moved(values[:, columns], origin[columns]), parts))
    return mean, found._replace(vectors=_units(axes)), np.trace(products)


def _of_sparse(values: Matrix, count: int, without: Array) -> tuple[Array, Eigen, float]:
    """By iterating on the shorter side of the matrix, and centring each product rather than the rows.

    The axes are at right angles to those in `without`.
    """
    (rows, width), values = values.shape, values.astype(float, copy=False)
    mean, absent = values.sum(axis=0) / rows, rows - np.bincount(values.indices, minlength=width)
    total = np.sum((values.data - mean[values.indices]) ** 2) + absent @ mean**2

    def to_rows(axes: Array) -> Array:
        return project(values, mean, axes - axes @ without.T @ without).T

    def to_columns(scores: Array) -> Array:
        axes = scores @ values - np.outer(scores.sum(axis=1), mean)
        return np.asarray(axes - axes @ without.T @ without)

    if width <= rows:
        return mean, leading(lambda axes: to_columns(to_rows(axes)), width, count), total
    found = leading(lambda scores: to_rows(to_columns(scores)), rows, count)
    return mean, found._replace(vectors=_units(to_columns(found.vectors))), total


def _units(axes: Array) -> Array:
    return np.asarray(axes * (signs(axes) / np.maximum(np.linalg.norm(axes, axis=1), 1e-300))[:, None])
