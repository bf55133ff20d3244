"""The default metric of tables: no single cell, skewed column or category swamps the other columns."""

from __future__ import annotations

from typing import Any

import numpy as np

from glyphfold.api import Array, Dataset, Distance, Matrix, Metric, blocks, dense, in_threads, is_sparse

_TAIL = 0.05
_MISMATCH = 1.5
_BLOCK_CELLS = 1 << 18


def robust(data: Dataset) -> Distance:
    """The sum of each column's difference in standard deviations, with extreme values pulled in first,
    plus 1.5 for each category that differs."""
    low, high, softness, scale = _fit_sparse(data.values) if is_sparse(data.values) else _fit(data.values)
    nominal = np.isin(np.arange(len(low)), data.nominal)
    low[nominal], high[nominal], scale[nominal] = -np.inf, np.inf, 1
    # Measuring from the lower quantile keeps a large offset, such as a timestamp's, out of the sums.
    origin = np.where(np.isfinite(low), low, np.where(nominal, 0, dense(data.values[:1])[0]))
    order = np.argsort(nominal, kind="stable")

    def points_of(values: Array, at: Any = slice(None)) -> Array:
        pulled = _pulled_in(values - origin[at], (low - origin)[at], (high - origin)[at], softness[at])
        return np.asarray(pulled * scale[at])

    zero = points_of(np.zeros(len(low)))

    def prepare(values: Matrix) -> Matrix:
        if not is_sparse(data.values):
            points = points_of(dense(values))
            return points.take(order, axis=1) if nominal.any() else points
        from scipy.sparse import csr_array

        points = csr_array(values, dtype=float, copy=True)  # a zero stays a zero
        points.data = points_of(points.data, points.indices) - zero[points.indices]
        return points

    rounding = 2 * float(np.finfo(float).eps * np.abs(origin) @ scale)
    return Distance(prepare=prepare, norm=1, nominal=len(data.nominal), mismatch=_MISMATCH, rounding=rounding)


def _pulled_in(values: Array, low: Array, high: Array, softness: Array) -> Array:
    """A value that lies e beyond `low` or `high` is moved to s·log(1 + e/s) beyond it, for softness s."""
    pulled = np.minimum(np.maximum(values, low, order="C"), high)
    outside = np.flatnonzero(pulled != values)
    excess = values.take(outside) - pulled.take(outside)
    soft = np.broadcast_to(softness, values.shape).take(outside)
    pulled.ravel()[outside] += np.copysign(soft * np.log1p(np.abs(excess) / soft), excess)
    return np.asarray(pulled)


def _fit(values: Matrix) -> Array:
    """Four rows: each column's two quantiles, its softness and its scale. Infinite quantiles pull nothing."""

    def of_block(columns: slice) -> Array:
        ordered = np.array(dense(values[:, columns]).T, float, order="C")
        ordered.sort()
        least, most = ordered[:, :1], ordered[:, -1:]
        low, high = (_quantile(ordered, share) for share in (_TAIL, 1 - _TAIL))
        two_valued = ((ordered == least) | (ordered == most)).all(axis=1, keepdims=True)
        pulled = (high > low) & ~two_valued
        softness = np.where(pulled, (high - low) / 4, 1)
        deviation = _pulled_in(ordered - low, 0 * low, high - low, softness).std(axis=1, keepdims=True)
        spread = np.where(pulled, deviation, (most - least) / np.where(two_valued, _MISMATCH, 1))
        scale = 1 / np.where(spread > 0, spread, np.inf)
        return np.hstack([np.where(pulled, low, -np.inf), np.where(pulled, high, np.inf), softness, scale])

    parts = blocks(values.shape[1], max(4, _BLOCK_CELLS // values.shape[0]))
    return np.concatenate(in_threads(of_block, parts)).T


def _quantile(ordered: Array, share: float) -> Array:
    """Of each sorted row, interpolated as NumPy does."""
    below, part = divmod(share * (ordered.shape[1] - 1), 1)
    pair = ordered[:, int(below) : int(below) + 2]
    return np.asarray(pair[:, :1] + part * (pair[:, -1:] - pair[:, :1]))


def _fit_sparse(values: Matrix) -> Array:
    """`_fit`, without making dense the columns so empty that both quantiles are 0."""
    values = values.tocsc().astype(float)
    least, most = (dense(extreme).ravel() for extreme in (values.min(axis=0), values.max(axis=0)))
    counts = np.diff(values.indptr)
    column = np.repeat(np.arange(len(counts)), counts)
    others = np.bincount(column, (values.data != 0) & (values.data != (least + most)[column]), len(counts))
    spread = (most - least) / np.where(others, 1, _MISMATCH)
    fitted = np.tile([[-np.inf], [np.inf], [1.0], [0.0]], len(counts))
    fitted[3] = 1 / np.where(spread > 0, spread, np.inf)
    if len(filled := np.flatnonzero(counts > _TAIL * (values.shape[0] - 1))):
        fitted[:, filled] = _fit(values[:, filled])
    return fitted


PLUGIN = Metric("robust", robust)
