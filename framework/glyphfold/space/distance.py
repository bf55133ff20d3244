"""A metric that has been fitted to data, and the quickest way to each block of its distances."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Dataset, Matrix, dense, is_sparse
from glyphfold.errors import InputError, PluginError, blamed_on
from glyphfold.runtime.threads import blocks, in_threads

Fill = Callable[[Matrix, Array], None]
"""`fill(points, out)` writes the distances from `points` to some fixed targets into `out`."""

RELATIVE_TIE = 1e-9
"""Distances this close, relative to their size, differ only by rounding."""

_TILE_CELLS = 1 << 22
_PRODUCT_CELLS = 1 << 17  # products that are finished while they are in the second cache
_LONG_ROWS = 256
_EXTREME = 1e30  # ranks are counted in single precision


def as_float(values: Matrix) -> Matrix:
    """float64, row by row, without a copy where it is that already."""
    return (
        values.astype(np.float64, copy=False) if is_sparse(values) else np.require(values, float, ["C", "W"])
    )


@dataclass(frozen=True)
class Distance:
    """Give one of `between`, `against`, or the `norm` that the distance is between prepared rows.

    A norm lets Glyphfold use matrix products and search trees in place of `between`.
    """

    between: Callable[[Array, Array], Array] | None = None
    """From two dense blocks of prepared rows to the block of their distances. Threads share it."""
    _: KW_ONLY
    against: Callable[[Matrix], Fill] | None = None
    """`against(targets)` returns `fill(points, out)`. Unlike `between`, it gets sparse rows as they are."""
    prepare: Callable[[Matrix], Matrix] = as_float
    """From a block of rows, dense or sparse, to points. It is applied once to each row."""
    norm: float | None = None
    """1, 2 or `math.inf`."""
    squared: bool = False
    """The distance is the square of norm 2."""
    nominal: int = 0
    """Under a norm, this many last columns of a point each differ by `mismatch` if they differ at all."""
    mismatch: float = 1.0
    rounding: float = 0.0
    """Distances closer than this are ties, because the values' own digits cannot tell them apart."""
    name: str = ""
    """The metric's name, for messages. Glyphfold fills it in."""

    def __post_init__(self) -> None:
        if (self.between is not None) + (self.against is not None) + (self.norm in (1, 2, np.inf)) != 1:
            raise PluginError(
                "A Distance takes one of `between`, `against`, or a `norm` of 1, 2 or math.inf."
            )

    @classmethod
    def of_columns(cls, data: Dataset, norm: float, *, by_range: bool = False) -> Distance:
        """A norm of the differences in each column, in which unequal categories differ by 1.

        `by_range` divides each quantitative column by its range, and drops a constant one.
        """
        nominal = np.zeros(len(data.columns), bool)
        nominal[data.nominal] = True
        order = np.argsort(nominal, kind="stable") if nominal.any() else None
        low, high, mean = extremes_and_mean(data.values)
        scale = np.ones(len(low))
        if by_range:
            np.divide(high > low, np.where(high > low, high - low, 1), out=scale, where=~nominal)
        # Centring first keeps a large offset, such as a timestamp's, out of every later product.
        centre = np.where(nominal, 0, mean)
        moved = by_range or (norm == 2 and centre.any() and _has_large_offset(data.values, centre))

        def prepare(values: Matrix) -> Matrix:
            if is_sparse(values):
                return values.multiply(scale).tocsr() if by_range else values
            if moved:
                values = values - centre
                values = np.multiply(values, scale, out=values) if by_range else values
            return values if order is None else values.take(order, axis=1)

        offset = np.maximum(0, np.maximum(low, -high)) * scale
        rounding = 2 * float(np.finfo(float).eps * np.linalg.norm(offset, norm))
        changed = moved or order is not None
        return cls(
            prepare=prepare if changed else as_float, norm=norm, nominal=len(data.nominal), rounding=rounding
        )

    def points(self, values: Matrix) -> Matrix:
        """Prepared rows, in a range where no distance overflows or vanishes: the kernels count on that."""
        with blamed_on(f"The metric {self.name}"):
            points = as_float(self.prepare(values))
            if points.ndim != 2 or points.shape[0] != values.shape[0]:
                raise ValueError(f"`prepare` turned {values.shape[0]} rows into the shape {points.shape}")
        cells = points.data if is_sparse(points) else points
        largest = np.maximum(cells.max(initial=0), -cells.min(initial=0))
        if self.norm and largest and not 1 / _EXTREME < largest < _EXTREME:
            raise InputError(f"Distances cannot be measured on values of size {largest:.0e}. Rescale them.")
        return points

    def cost(self, points: Matrix) -> float:
        """Rough work for one distance between such points, where a Euclidean one in D dimensions costs D."""
        if is_sparse(points) and (self.norm in (1, 2) or self.against):
            return 4 * float(points.nnz) / max(1, int(points.shape[0]))
        quick = self.norm == 2 and not self.nominal
        return float(points.shape[1]) * (1 if quick else 16 if self.between else 4)

    def toward(self, targets: Matrix) -> Fill:
        """Do once whatever depends only on the targets."""
        from glyphfold.space import distance_kernels as kernels

        if self.against is not None:
            return self._checked_against(targets)
        if self.between is not None:
            return _in_dense_tiles(self._checked_between, targets)
        norm = float(self.norm or 0)
        width = targets.shape[1]
        uniform = not self.nominal or (self.nominal == width and self.mismatch == 1)

        def directly(points: Array, others: Array, out: Array) -> None:
            if width >= _LONG_ROWS and norm == 1 and uniform:
                kernels.along_rows(points, others, self.nominal > 0, out)
            else:
                kernels.minkowski(
                    points, others, norm, width - self.nominal, float(self.mismatch), self.squared, out
                )

        if is_sparse(targets) and norm != np.inf and uniform:
            return _through_shared_columns(targets, 0.0 if self.nominal else norm, self.squared or norm == 1)
        if is_sparse(targets) or norm != 2 or self.nominal:
            return _in_dense_tiles(directly, targets)
        if width <= 3:
            axes = np.zeros((3, len(targets)))
            axes[:width] = targets.T
            return lambda points, out: kernels.spatial(as_float(dense(points)), axes, self.squared, out)
        parts = blocks(len(targets), _TILE_CELLS // 4 // width) or [slice(0)]
        lengths = np.concatenate(
            in_threads(lambda rows: np.einsum("ij,ij->i", targets[rows], targets[rows]), parts)
        )

        def through_products(points: Matrix, out: Array) -> None:
            points = as_float(dense(points))
            for tile in blocks(len(targets), max(256, _PRODUCT_CELLS // max(1, len(points)))):
                np.matmul(points, targets[tile].T, out=out[:, tile])
                kernels.from_products(points, targets, lengths, tile.start, tile.stop, self.squared, out)

        return through_products

    def _checked_between(self, points: Array, others: Array, out: Array) -> None:
        assert self.between is not None
        if not out.size:
            return
        with blamed_on(f"The metric {self.name}"):
            block = np.asarray(self.between(points, others), float)
        if block.shape != out.shape:
            raise PluginError(
                f"The metric {self.name} gave an array of shape {block.shape} where {out.shape} was due."
            )
        self._check_range(block, out)

    def _checked_against(self, targets: Matrix) -> Fill:
        assert self.against is not None
        with blamed_on(f"The metric {self.name}"):
            unchecked = self.against(targets)

        def fill(points: Matrix, out: Array) -> None:
            if out.size:
                with blamed_on(f"The metric {self.name}"):
                    unchecked(points, out)
                self._check_range(out, out)

        return fill

    def _check_range(self, block: Array, out: Array) -> None:
        if not -1e-6 <= (least := block.min()) <= block.max() < np.inf:
            raise PluginError(
                f"The metric {self.name} gave a distance that is negative or not finite (least: {least})."
            )
        np.maximum(block, 0, out=out)


def extremes_and_mean(values: Matrix) -> tuple[Array, Array, Array]:
    """Of each column, in one pass. A sparse matrix is never centred, so its mean is given as 0."""
    if is_sparse(values):
        full = np.bincount(values.indices, minlength=values.shape[1]) == values.shape[0]
        low, high, entries = np.where(full, np.inf, 0), np.where(full, -np.inf, 0), as_float(values).data
        np.minimum.at(low, values.indices, entries)
        np.maximum.at(high, values.indices, entries)
        return low, high, np.zeros(len(low))
    from glyphfold.space.distance_kernels import column_summary

    parts = blocks(len(values), max(128, (1 << 19) // values.shape[1]))
    found = np.array(in_threads(lambda rows: column_summary(as_float(values[rows])), parts))
    return found[:, 0].min(axis=0), found[:, 1].max(axis=0), found[:, 2].sum(axis=0) / len(values)


def _has_large_offset(values: Array, centre: Array) -> bool:
    """Whether a typical row is much further from the origin than from the centre."""
    some = values[:: len(values) // 16 + 1]
    return bool(np.median(np.abs(some).max(axis=1)) > 8 * np.median(np.abs(some - centre).max(axis=1)))


def _in_dense_tiles(between: Callable[[Array, Array, Array], None], targets: Any) -> Fill:
    def fill(points: Matrix, out: Array) -> None:
        points = as_float(dense(points))
        if not is_sparse(targets):
            return between(points, targets, out)
        for tile in blocks(targets.shape[0], _TILE_CELLS // targets.shape[1]):
            part = np.empty(out[:, tile].shape)
            between(points, as_float(dense(targets[tile])), part)
            out[:, tile] = part
        return None

    return fill


def _through_shared_columns(targets: Matrix, power: float, rootless: bool) -> Fill:
    from scipy.sparse import csr_array

    from glyphfold.space import distance_kernels as kernels

    def parts(matrix: Any) -> tuple[Array, Array, Array]:
        return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data.astype(float)

    by_column = parts(targets.tocsc())
    sizes = kernels.sparse_sizes(*parts(targets)[::2], power)
    return lambda points, out: kernels.sparse(
        *parts(csr_array(points)), *by_column, sizes, power, rootless, out
    )
