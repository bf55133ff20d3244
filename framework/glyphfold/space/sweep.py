"""One pass over the data's distances, which serves every layout and every criterion."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from glyphfold.dataset import Array, is_sparse
from glyphfold.runtime.threads import as_tasks, blocks
from glyphfold.space.blockwise import Scratch, block_rows, task_rows
from glyphfold.space.distance import RELATIVE_TIE, Distance
from glyphfold.space.memo import Memo
from glyphfold.space.neighbors import Neighbors
from glyphfold.space.space import Space

_MOST_SQUARED_ROWS = 20_000  # measuring squares takes a copy of the points
_KEY_BYTES = 40_960  # most of the first cache
_NARROW = 100
_DOUBLE_PRECISION_ROWS = 4000
"""Beyond this, ranks past the k nearest are counted in single precision, which is twice as quick.
Distances within 1e-7 of each other then tie, and that moves a score by about 1e-9."""


class Ranks(NamedTuple):
    """For each query row, where its k nearest rows in one space stand in the other. Ranks start at 1."""

    in_data: Array
    """Of its neighbours in the layout, nearest first."""
    in_layout: Array
    """Of its neighbours in the data, nearest first."""


class Sums(NamedTuple):
    """For each query row, sums over its distances to all other rows."""

    data: Array
    layout: Array
    data_squared: Array
    layout_squared: Array
    product: Array


class Curve(NamedTuple):
    """R_NX(k), the share of k neighbours kept beyond chance, for each of `rows`."""

    rows: Array
    k: Array
    values: Array
    """Rows by the `k` shown, which are spaced evenly on a logarithmic scale."""
    area: Array
    """Each row's mean over every k from 1 to N − 2, weighted by 1/k."""


class _DataRows(NamedTuple):
    """What a sweep needs of some query rows in the data. What it does not need is empty."""

    distances: Array
    nearest: Array
    orders: Array
    """All the other rows, nearest first, as `sort_keys`."""


class _KeptRanks:
    blocks: Memo | None = None


def keep_ranks(data: Space, keep: bool) -> None:
    """Start or stop keeping what sweeps learn of the data, to score layouts that come one at a time.

    It takes 8 bytes for each pair of rows.
    """
    kept = data.shared("kept ranks", _KeptRanks)
    if keep != (kept.blocks is not None):
        kept.blocks = Memo() if keep else None


class _Measure:
    """Gives blocks of a space's distances or, where only their order counts, perhaps of their squares.

    Without AVX-512, square roots would take a fifth of the time of ranking Euclidean distances.
    """

    def __init__(self, space: Space, only_order: bool) -> None:
        self._space, self._fill, distance = space, None, space.distance
        self.ties = RELATIVE_TIE, space.tie(0.0)
        euclidean = distance and distance.norm == 2 and not distance.squared and not distance.nominal
        if (
            only_order
            and euclidean
            and not self.ties[1]
            and space.width <= _NARROW
            and not is_sparse(space.points)
        ):
            # A power of two changes no digit, and keeps the squares within single precision's range.
            self._scale = 2.0 ** (40 - np.frexp(np.abs(space.points).max())[1])
            self._points = space.points * self._scale
            self._fill, self.ties = (
                Distance(norm=2, squared=True).toward(self._points),
                (2 * RELATIVE_TIE, 0.0),
            )

    def __call__(self, rows: Array, out: Array) -> Array:
        if self._fill is None:
            return self._space.distances(rows, out=out)
        self._fill(self._points[rows], out)
        return out

    def as_distances(self, measured: Array) -> Array:
        return measured if self._fill is None else np.sqrt(measured) / self._scale


@dataclass(frozen=True)
class Sweep:
    """What to gather. `k` and `curve_rows` are 0 where ranks or the curve are not wanted."""

    data: Space
    layouts: tuple[Space, ...]
    queries: Array
    k: int
    sums: bool
    curve_rows: int
    scratch: Scratch = field(default_factory=Scratch)

    def run(self) -> list[dict[str, Any]]:
        """For each layout, whichever of "ranks", "sums" and "curve" were wanted."""
        for space in (self.data, *self.layouts):
            space.distances(slice(0))  # each prepares itself here, where it has every core
        total = len(self.queries) if self.k or self.sums else self.curve_rows
        parts = task_rows(total, len(self.data), self.data.cost, len(self.layouts))
        done = list(as_tasks(Sweep._gather, self, parts, "Measuring distances"))
        return [
            self._assemble(layout, {key: np.concatenate([d[i][key] for d in done]) for key in done[0][i]})
            for i, layout in enumerate(self.layouts)
        ]

    @cached_property
    def _curve(self) -> tuple[Array, Array, float]:
        """The k to show; and the weights and offset that turn shared neighbours into the area."""
        others = len(self.data) - 1
        k = np.arange(1.0, others)
        share = 1 / k / (1 / k).sum() / (others - k)
        shown = np.unique(np.geomspace(1, others - 1, 64).round().astype(np.int64))
        return shown, np.concatenate([[0], share * others / k]), float(share @ k)

    def _assemble(self, layout: Space, found: dict[str, Array]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        if self.k:
            result["ranks"] = Ranks(found["in_data"], found["in_layout"])
            layout.remember(self.queries, Neighbors(found["indices"], found["distances"]))
        if self.sums:
            result["sums"] = Sums(*found["sums"].T)
        if self.curve_rows:
            (k, _, offset), others, shared = self._curve, len(self.data) - 1, found["curve"]
            values = (others * shared[:, :-1] / k - k) / (others - k)
            result["curve"] = Curve(self.queries[: self.curve_rows], k, values, shared[:, -1] - offset)
        return result

    def _gather(self, part: slice) -> list[dict[str, Array]]:
        size, count = len(self.data), part.stop - part.start
        curved = max(0, min(part.stop, self.curve_rows) - part.start)
        found = [
            {name: np.empty((count, self.k), np.int64) for name in ("in_data", "in_layout", "indices")}
            | {"distances": np.empty((count, self.k)), "sums": np.empty((count, 5))}
            | {"curve": np.empty((curved, len(self._curve[0]) + 1 if self.curve_rows else 0))}
            for _ in self.layouts
        ]
        step, kept = block_rows(size, self.data.cost), self.data.shared("kept ranks", _KeptRanks).blocks
        for rows in blocks(count, step):
            own, sorted_rows = self.queries[part][rows], max(0, curved - rows.start)
            if kept is None:
                data = self._data_rows(own, sorted_rows, self.scratch.block(len(own), size, "data"))
            else:
                key = own.tobytes(), sorted_rows, self.k, self.sums, self.curve_rows
                data = kept.once(key, partial(self._data_rows, own, sorted_rows, None))
            for run in blocks(len(own), (1 << 17) // size):
                at = slice(rows.start + run.start, rows.start + run.stop)
                outs = [{key: array[at] for key, array in f.items()} for f in found]
                self._compare(_DataRows(*(array[run] for array in data)), own[run], outs)
        for layout, out in zip(self._measures[1:], found if self.k else (), strict=False):
            out["distances"] = layout.as_distances(out["distances"])
        return found

    @cached_property
    def _measures(self) -> list[_Measure]:
        """The data's, and then each layout's."""
        only_order = not self.sums and not self.curve_rows and len(self.data) <= _MOST_SQUARED_ROWS
        return [_Measure(space, only_order) for space in (self.data, *self.layouts)]

    def _data_rows(self, own: Array, sorted_rows: int, out: Array | None) -> _DataRows:
        from glyphfold.space.rank_kernels import select

        measure, nearest = self._measures[0], np.empty((len(own), self.k), np.int64)
        block = measure(own, np.empty((len(own), len(self.data))) if out is None else out)
        if self.k:
            select(block, own, *measure.ties, nearest, np.empty(nearest.shape))
        orders = self._sorted(block[:sorted_rows], own)
        return _DataRows(block if self.k or self.sums else np.empty((0, 0)), nearest, orders)

    def _compare(self, data: _DataRows, own: Array, found: list[dict[str, Array]]) -> None:
        """Compare a few rows of the data's distances, while they are in cache, with every layout's."""
        from glyphfold.space import rank_kernels as kernels

        (block, nearest, orders), ties = data, self._measures[0].ties
        dtype = np.dtype(np.float32 if len(self.data) > _DOUBLE_PRECISION_ROWS else np.float64)
        keys = np.empty(_KEY_BYTES // dtype.itemsize, dtype)
        for layout, out in zip(self._measures[1:], found, strict=True):
            mapped = layout(own, self.scratch.block(len(own), len(self.data), "layout"))
            if self.k:
                kernels.select(mapped, own, *layout.ties, out["indices"], out["distances"])
                kernels.rank(mapped, own, nearest, out["indices"], *layout.ties, keys, out["in_layout"])
                kernels.rank(block, own, out["indices"], nearest, *ties, keys, out["in_data"])
            if self.sums:
                kernels.sums(block, mapped, out["sums"])
            if len(orders):
                (shown, weights, _), theirs = self._curve, self._sorted(mapped[: len(orders)], own)
                kernels.overlap(orders, theirs, self._shift, weights, shown, out["curve"])

    @property
    def _shift(self) -> int:
        return max(22, len(self.data).bit_length())  # 30 bits are left of a distance, as in RELATIVE_TIE

    def _sorted(self, block: Array, own: Array) -> Array:
        from glyphfold.space.rank_kernels import sort_keys

        keys = np.empty(block.shape, np.int64)
        if len(block):
            sort_keys(block, own, self._shift, keys)
            keys.sort(axis=1)
        return keys
