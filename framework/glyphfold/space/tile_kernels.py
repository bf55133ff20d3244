"""Exact neighbours in three dimensions or fewer, with ties going to the lower position.

Rows are sorted along Morton's curve and cut into tiles, and the tiles into shelves. A query measures the
boxes of all shelves, then those of the tiles on the near shelves, and then the rows of the near tiles.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from glyphfold.dataset import Array
from glyphfold.runtime.compiled import compiled
from glyphfold.space.distance import by_axis

_RUN = 32  # rows in a tile, and tiles on a shelf
_FAR = 1e150  # where a run is filled up; its square is finite
_STEPS = (1 << 21) - 1
_FAST = {"reassoc", "contract", "nsz", "nnan"}
_SORTED = 64  # keys that are compared at once
_LAST_KEY = (1 << 31) - 1
_lowest_bit: Any = trailing_zeros
_inlined = compiled(fastmath=_FAST, _nrt=False, forceinline=True)  # counting references would slow threads

Point = tuple[float, float, float]
Limit = tuple[float, float, int]
"""A row is kept below the first squared distance, or up to the second if it comes before that row."""


class Tiles(NamedTuple):
    """Each array holds runs of `_RUN`. A box is three least coordinates and then three greatest."""

    rows: Array
    points: Array
    boxes: Array
    shelves: Array
    codes: Array
    """Where the middle of each tile lies on the curve."""
    whole: Array
    """The box of all rows."""

    @classmethod
    def of(cls, points: Array) -> Tiles:
        axes = by_axis(points)
        whole = np.concatenate([axes.min(axis=1), axes.max(axis=1)])
        rows = np.argsort(codes := _curve(axes, whole))
        axes = axes.take(rows, axis=1)
        boxes = _around(axes, axes)
        shelves = _around(boxes[:3], boxes[3:])
        return cls(
            _runs(rows[None], -1),
            _runs(axes, _FAR),
            _runs(boxes, _FAR),
            _runs(shelves, _FAR),
            codes[rows[_RUN // 2 :: _RUN]],
            whole,
        )

    def locate(self, points: Array) -> tuple[Array, Array]:
        """The points axis by axis, and the tile that starts nearest to each on the curve."""
        axes = by_axis(points)
        return axes, np.searchsorted(self.codes, _curve(axes, self.whole))


def _around(low: Array, high: Array) -> Array:
    starts = np.arange(0, low.shape[1], _RUN)
    return np.vstack([np.minimum.reduceat(low, starts, axis=1), np.maximum.reduceat(high, starts, axis=1)])


def _runs(table: Array, filler: float) -> Array:
    filled = np.full((len(table), -(-table.shape[1] // _RUN) * _RUN), filler, table.dtype)
    filled[:, : table.shape[1]] = table
    return filled.reshape(len(table), -1, _RUN).transpose(1, 0, 2).copy()


@compiled()
def _curve(axes: Array, whole: Array) -> Array:
    """Each point's place on Morton's curve: the bits of its three coordinates, interleaved."""
    codes = np.zeros(axes.shape[1], np.int64)
    scale = _STEPS / max(whole[3] - whole[0], whole[4] - whole[1], whole[5] - whole[2], 1e-200)
    for axis in range(3):
        for i in range(len(codes)):
            bits = np.int64(min(max((axes[axis, i] - whole[axis]) * scale, 0), _STEPS))
            bits = (bits | bits << 32) & 0x1F00000000FFFF
            bits = (bits | bits << 16) & 0x1F0000FF0000FF
            bits = (bits | bits << 8) & 0x100F00F00F00F00F
            bits = (bits | bits << 4) & 0x10C30C30C30C30C3
            codes[i] |= ((bits | bits << 2) & 0x1249249249249249) << axis
    return codes


@_inlined
def _within(boxes: Array, run: int, x: float, y: float, z: float, square: float) -> Any:
    """A bit for each box of a run that is within a squared distance of a point."""
    near: Any = 0
    for j in range(_RUN):
        a = x - _clamped(x, boxes[run, 0, j], boxes[run, 3, j])
        b = y - _clamped(y, boxes[run, 1, j], boxes[run, 4, j])
        c = z - _clamped(z, boxes[run, 2, j], boxes[run, 5, j])
        near |= np.int64(a * a + b * b + c * c <= square) << j
    return near


@_inlined
def _clamped(value: float, low: float, high: float) -> float:
    value = value if value > low else low  # the built-in max does not vectorise
    return value if value < high else high


class Room(NamedTuple):
    """What one thread's searches write in: the rows found so far, and space to sort them."""

    rows: Array
    distances: Array
    spare_rows: Array
    spare_distances: Array
    rounded: Array
    keys: Array
    """The bits of `rounded`."""

    @classmethod
    def of(cls, k: int) -> Room:
        size = k + 4 * _SORTED
        rounded = np.zeros(size, np.float32)
        rows, distances = np.empty((2, size), np.int64), np.empty((2, size))
        return cls(rows[0], distances[0], rows[1], distances[1], rounded, rounded.view(np.int32))


@_inlined
def _gather(tiles: Tiles, tile: int, point: Point, own: int, limit: Limit, room: Room, count: int) -> int:
    """Add the rows of a tile that pass the limit to the `count` found so far, and count again."""
    (x, y, z), (below, above, latest), squares = point, limit, room.spare_distances
    hits: Any = 0
    for j in range(_RUN):
        squares[j] = (
            (tiles.points[tile, 0, j] - x) ** 2
            + (tiles.points[tile, 1, j] - y) ** 2
            + (tiles.points[tile, 2, j] - z) ** 2
        )
    for j in range(_RUN):
        row = tiles.rows[tile, 0, j]
        hits |= (
            np.int64(((squares[j] < below) | ((squares[j] <= above) & (row < latest))) & (row != own)) << j
        )
    while hits:
        at, hits = np.uint64(_lowest_bit(hits)), hits & (hits - 1)
        room.rows[np.uint64(count)], room.distances[np.uint64(count)] = (
            tiles.rows[tile, 0, at],
            np.sqrt(squares[at]),
        )
        count += 1
    return count


@compiled(fastmath=_FAST, _nrt=False)
def _settle(room: Room, count: int, k: int, relative: float, absolute: float) -> Limit:
    """Sort the rows found, and give the limit that the `k`th sets.

    Counting each one's place in single precision takes no branch. Insertion then has only ties to mend.
    """
    rows, distances, keys = room.rows, room.distances, room.keys
    tag = np.int32(_SORTED - 1)
    while tag < count:
        tag = np.int32(2 * tag + 1)
    for j in range(count):
        room.spare_rows[j], room.spare_distances[j], room.rounded[j] = rows[j], distances[j], distances[j]
    filled = -(-count // _SORTED) * _SORTED
    for j in range(filled):
        keys[j] = keys[j] & ~tag | j if j < count else _LAST_KEY
    for j in range(count):
        key, place = keys[j], np.int32(0)
        for start in range(0, filled, _SORTED):
            for other in range(_SORTED):
                place = np.int32(place + (keys[np.uint64(start + other)] < key))
        at = np.uint64(place)
        rows[at], distances[at] = room.spare_rows[j], room.spare_distances[j]
    for j in range(1, count):
        row, distance, to = rows[j], distances[j], j
        slack = distance * relative + absolute
        while (
            to
            and distances[to - 1] >= distance - slack
            and (distances[to - 1] > distance + slack or rows[to - 1] > row)
        ):
            rows[to], distances[to], to = rows[to - 1], distances[to - 1], to - 1
            rows[to], distances[to] = row, distance
    slack = distances[k - 1] * relative + absolute
    return max(distances[k - 1] - slack, 0.0) ** 2, (distances[k - 1] + slack) ** 2, rows[k - 1]


@compiled(fastmath=_FAST, _nrt=False)
def search(
    tiles: Tiles,
    points: Array,
    homes: Array,
    own: Array,
    queries: Array,
    ties: tuple[float, float],
    room: Room,
    indices: Array,
    distances: Array,
) -> None:
    """Fill the `queries`' rows of `indices` and `distances` with the nearest rows but their `own`."""
    (relative, absolute), k = ties, indices.shape[1]
    for query in queries:
        x, y, z = point = points[0, query], points[1, query], points[2, query]
        # Its own tile and the next on the curve come first, and set a limit that rules out most others.
        span = 2 + k // _RUN
        first = max(0, min(homes[query] - span // 2, len(tiles.points) - 1 - span))
        count: Any = np.int64(0)  # a literal would have the helpers compiled twice
        limit = _FAR, _FAR, count
        for tile in range(first, first + span):
            count = _gather(tiles, tile, point, own[query], limit, room, count)
        limit, count = _settle(room, count, k, relative, absolute), k
        for run in range(len(tiles.shelves)):
            shelves = _within(tiles.shelves, run, x, y, z, limit[1])
            while shelves:
                shelf, shelves = run * _RUN + _lowest_bit(shelves), shelves & (shelves - 1)
                near = _within(tiles.boxes, shelf, x, y, z, limit[1])
                while near:
                    tile, near = shelf * _RUN + _lowest_bit(near), near & (near - 1)
                    if not first <= tile < first + span:
                        count = _gather(tiles, tile, point, own[query], limit, room, count)
                    if count > k + _RUN:
                        limit, count = _settle(room, count, k, relative, absolute), k
        _settle(room, count, k, relative, absolute)
        for j in range(k):
            indices[query, j], distances[query, j] = room.rows[j], room.distances[j]
