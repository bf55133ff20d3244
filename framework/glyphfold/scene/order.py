"""The order of drawing: any beginning of it is a fair sample, and no permutation is ever stored."""

from __future__ import annotations

from functools import cache
from math import gcd

import numpy as np

from glyphfold.dataset import Array

_GOLDEN = (5**0.5 - 1) / 2
_SMALLEST_CHUNK, _LARGEST_CHUNK = 2048, 262_144


def _stride(total: int) -> int:
    """Steps of the golden section visit every row once, and spread evenly over a file sorted by anything."""
    return next(step for step in range(round(total * _GOLDEN), 2 * total + 2) if gcd(step, total) == 1)


def rows_at(total: int, start: int, stop: int) -> Array:
    """The rows in places `start` to `stop` of the order."""
    return np.arange(start, stop, dtype=np.int64) * _stride(total) % max(total, 1)


def places_of(total: int, rows: Array) -> Array:
    """Where in the order these rows come."""
    return np.asarray(rows.astype(np.int64) * pow(_stride(total), -1, total) % total)


def sample_rows(total: int, most: int) -> Array:
    """At most `most` rows, evenly spread."""
    return rows_at(total, 0, min(total, most))


def chunk_ends(total: int) -> list[int]:
    """0, and where each chunk ends: small at first, so that a frame can stop on time, then few and large."""
    ends = [0]
    while ends[-1] < total:
        ends.append(min(total, ends[-1] + min(max(ends[-1] // 4, _SMALLEST_CHUNK), _LARGEST_CHUNK)))
    return ends


def morton_order(points: Array, flat: bool) -> Array:
    """Points within ±1 sorted along a Z-curve, which keeps a software rasteriser within its caches.

    It starts on the side that a camera usually faces, since a sample behind one already drawn costs less.
    """
    dims = 2 if flat else 3
    spread = _spread_bits(dims)
    keys = np.zeros(len(points), np.uint16)
    for axis in range(dims):
        cells = np.clip((1 - points[:, axis]) * (len(spread) / 2), 0, len(spread) - 1).astype(np.intp)
        keys |= spread[cells] << axis
    return np.argsort(keys, kind="stable")  # a radix sort, for 16-bit keys


@cache
def _spread_bits(dims: int) -> Array:
    bits = np.arange(16 // dims)
    return np.asarray(
        (((np.arange(1 << len(bits))[:, None] >> bits) & 1) << (bits * dims)).sum(axis=1), np.uint16
    )
