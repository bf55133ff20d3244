"""The push of all rows on each other."""

from __future__ import annotations

from functools import reduce
from math import inf, prod

import numpy as np

from glyphfold.api import Array, Matrix, blocks, in_threads, shares
from glyphfold_plugins.descent.convolution import Convolution

_ALL_PAIRS_ROWS = {1: 1500, 2: 1500, 3: 3500}
_MANY_ROWS = 8000
_SPACING = 0.3  # a grid this fine needs no help from near pairs
_FEWEST_CELLS = 24
_CELLS_A_ROW = {1: 1.0, 2: 1.0, 3: 4.0}
_REACH = 2.5  # of the sharp part, in cells
_SAMPLES = 32


class Repulsion:
    """t-SNE's: `(N/Z)·Σ w²·(yᵢ − yⱼ)` for row i, where `w = 1/(1 + d²)` and `Z = Σ w` over all pairs.

    That is the slope of the one potential Σ w. Few rows are summed pair by pair. For more, the potential is
    convolved on a grid; where a fine grid would be too large, w is split into a smooth part for a coarse
    grid and a sharp part that only near pairs have (Hockney and Eastwood's particle-particle particle-mesh).

    For many rows it is worked out only at every second call, half a step ahead, and serves for two. So call
    one instance once at each step of a descent.
    """

    def __init__(self) -> None:
        self._convolution: Convolution | None = None
        self._kept: Array | None = None
        self._previous: Array | None = None

    def __call__(self, positions: Array) -> Array:
        if len(positions) < _MANY_ROWS:
            return self._push(positions)
        if (push := self._kept) is not None:
            self._kept, self._previous = None, positions.copy()
            return push
        # A push that lagged behind the rows would feed their oscillations.
        self._kept = self._push(
            positions if self._previous is None else 1.5 * positions - 0.5 * self._previous
        )
        return self._kept

    def _push(self, positions: Array) -> Array:
        size, dims = positions.shape
        axes, out = np.zeros((3, size), np.float32), np.zeros((size, dims), np.float32)
        axes[3 - dims :] = positions.T
        axes -= axes.min(axis=1, keepdims=True)
        spans, reach, total = axes.max(axis=1), inf, -float(size)
        if size > _ALL_PAIRS_ROWS[dims]:
            spacing = _spacing(spans[3 - dims :].tolist(), _CELLS_A_ROW[dims] * size)
            reach = _REACH * spacing if spacing > _SPACING else 0.0
            total += self._smooth_part(axes, spans, spacing, reach, out)
        if reach:
            total += _sharp_part(axes, spans, reach, out)
        out *= size / max(total, 1e-6)
        return out

    def _smooth_part(self, axes: Array, spans: Array, spacing: float, reach: float, out: Array) -> float:
        from glyphfold_plugins.descent.field_kernels import read_slopes, spread

        scale, size = np.float32(1 / spacing), len(out)
        cells = [int(span * scale) + 4 for span in spans[(out.shape[1] < 3) :]]
        if self._convolution is None or not self._convolution.fits(cells, spacing):
            self._convolution = Convolution(
                cells, spacing, lambda squares: _smooth_similarity(squares, reach)
            )
        shape = (1, *self._convolution.shape)[-3:]

        def charges_of(part: slice) -> Array:
            grid = np.zeros(shape, np.float32)
            spread(axes[0, part], axes[1, part], axes[2, part], scale, grid)
            return grid

        def read(part: slice) -> None:
            read_slopes(axes[0, part], axes[1, part], axes[2, part], scale, potential, out[part])

        halves = blocks(size, max(15_000, -(-size // 2)))  # each needs a grid of its own
        charges = reduce(np.ndarray.__iadd__, in_threads(charges_of, halves))
        potential = self._convolution(charges.reshape(self._convolution.shape)).reshape(shape)
        in_threads(read, shares(size, 15_000, 100_000))
        return float(np.einsum("ijk,ijk->ij", charges, potential).sum(dtype=float))


def _spacing(spans: list[float], most_cells: float) -> float:
    spacing = _SPACING
    while max(spans) < _FEWEST_CELLS * spacing and spacing > 0.05:
        spacing /= 2
    while prod(span / spacing + 4 for span in spans) > most_cells:
        spacing *= 2**0.25
    return spacing


def _smooth_similarity(squares: Array, reach: float) -> Array:
    """1/(1 + d²) without its sharp part. Within `reach`, that is its Taylor polynomial in d² at `reach`."""
    u = np.maximum(reach**2 - squares, 0) / (1 + reach**2)
    return np.asarray((1 - u**3) / (1 + squares))


def _sharp_part(axes: Array, spans: Array, reach: float, out: Array) -> float:
    from glyphfold_plugins.descent.field_kernels import add_near_pairs, sort_into_boxes

    scale, decay = np.float32(1 / reach), 1 / (1 + reach**2)
    shape, fade = (spans * scale).astype(np.int64) + 1, np.array([1 - decay, decay], np.float32)
    boxed = sort_into_boxes(axes, scale, shape)

    def push(part: slice) -> float:
        return add_near_pairs(*boxed, shape, fade, np.array([part.start, part.stop]), out)

    return sum(in_threads(push, shares(len(out), 1000 if reach == inf or out.shape[1] == 3 else 4000, 8000)))


class SampledRepulsion:
    """UMAP's: each row is pushed by random rows, as if by `rate` of them for each unit of its affinities."""

    def __init__(self, affinities: Matrix, a: float, b: float, seed: int, rate: float = 5.0) -> None:
        self._weights = np.asarray(affinities.sum(axis=1) * rate / _SAMPLES, np.float32)
        self._curve, self._random = np.array([a, b], np.float32), np.random.default_rng(seed)
        self._shuffle = self._random.permutation(len(self._weights))

    def __call__(self, positions: Array) -> Array:
        from glyphfold_plugins.descent.edge_kernels import repel

        positions = np.ascontiguousarray(positions, np.float32)
        (size, dims), out = positions.shape, np.empty_like(positions)
        shuffled = np.zeros((3, 2 * size), np.float32)
        shuffled[:dims, :size] = positions.take(self._shuffle, axis=0).T
        shuffled[:dims, size:] = shuffled[:dims, :size]
        offsets = self._random.integers(size, size=_SAMPLES)

        def push(part: slice) -> None:
            repel(
                positions[part], shuffled, offsets + part.start, self._weights[part], self._curve, out[part]
            )

        in_threads(push, shares(size, 10_000, 100_000))
        return out
