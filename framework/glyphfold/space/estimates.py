"""Ranks, sums and the neighbourhood curve of sampled rows of large data, without visiting every pair.

Each query row's nearest rows are found exactly. What lies beyond them is estimated from ever thinner samples
of the other rows: the j-th nearest row of every s-th row stands for the (j·s)-th nearest of all.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil, log
from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.runtime.threads import as_tasks, blocks
from glyphfold.space.blockwise import Scratch, block_rows
from glyphfold.space.distance import RELATIVE_TIE
from glyphfold.space.neighbors import Neighbors
from glyphfold.space.space import Space
from glyphfold.space.sweep import Curve, Ranks, Sums

DEPTH = 64
"""The nearest rows that are found in each sample."""

_THINNING = 5  # the most by which one sample is thinner than the last
_SORTED = 1200  # rows of the thinnest sample, which is sorted whole
_PLACE_BITS = 11
_RUN = 64  # queries that share a thinnest sample
_FARTHEST = 32
_PAIRED = 24
_CACHED = 100  # queries whose thinnest samples fit in the processor's cache


@dataclass(frozen=True)
class Samples:
    """The queries, and the samples of the other rows that they are measured against."""

    size: int
    queries: Array

    @cached_property
    def _others(self) -> Array:
        return np.delete(np.arange(self.size), self.queries)

    @cached_property
    def _stride(self) -> int:
        return len(self._others) // _SORTED

    @cached_property
    def thinner(self) -> list[Array]:
        """The samples between all rows and the thinnest. Ties go by position, so they are evenly spaced."""
        steps = ceil(log(self._stride, _THINNING))
        return [self._others[:: round(self._stride ** (step / steps))] for step in range(1, steps)]

    @cached_property
    def runs(self) -> list[tuple[slice, Array]]:
        """Runs of queries, each with a thinnest sample of its own, so that the samples' errors cancel."""
        runs = blocks(len(self.queries), _RUN)
        return [(run, self._others[n % self._stride :: self._stride][:_SORTED]) for n, run in enumerate(runs)]

    def distances(self, space: Space) -> Iterator[Array]:
        """From each run of queries to its thinnest sample."""
        return (space.distances(self.queries[run], space.take(rows)) for run, rows in self.runs)


@dataclass(frozen=True)
class Surroundings:
    """What lies around each query in one space."""

    nearest: Neighbors
    thinner: list[Array]
    """The nearest rows within each of the thinner samples."""
    keys: Array
    """The distances to the rows of the thinnest sample, in ascending order, as `_keys`."""


class Estimates:
    """The data's side of the work, which is done once, and then any layout's."""

    def __init__(self, data: Space, queries: Array, depth: int) -> None:
        self._data, self._samples, self._depth = data, Samples(len(data), queries), depth
        data.distances(slice(0))  # it prepares itself here, where it has every core
        runs = blocks(len(queries), block_rows(len(data), data.cost))
        shared = data, self._samples, depth, Scratch()
        found = zip(*as_tasks(_search, shared, runs, "Measuring distances"), strict=True)
        indices, distances, *thinner = map(np.concatenate, found)
        self._distances = list(self._samples.distances(data))
        keys = np.vstack([_sorted_keys(block) for block in self._distances])
        self._around, self._farthest = (
            Surroundings(Neighbors(indices, distances), thinner, keys),
            _farthest(data),
        )
        data.remember(queries, self._around.nearest)

    def of(self, layout: Space, k: int, sums: bool, curve_rows: int) -> dict[str, Any]:
        """A layout's "ranks", "sums" and "curve". `k` and `curve_rows` are 0 where those are not wanted."""
        samples, queries = self._samples, self._samples.queries
        asked, thinner = layout.take(queries[:curve_rows]), samples.thinner if curve_rows else []
        keys, totals = self._thinnest(layout)
        around = Surroundings(
            layout.neighbors(self._depth, rows=queries, exact=True),
            [asked.neighbors(DEPTH, among=layout.take(rows), exact=True).indices for rows in thinner],
            keys,
        )
        found: dict[str, Any] = {}
        if k:
            in_layout, in_data = around.nearest.indices[:, :k], self._around.nearest.indices[:, :k]
            apart = np.linalg.norm(layout.points[in_data] - layout.points[queries, None], axis=2)
            found["ranks"] = Ranks(
                self._ranks(self._around, in_layout, self._apart_in_data(in_layout)),
                self._ranks(around, in_data, apart),
            )
        if sums:
            found["sums"] = totals
        if curve_rows:
            found["curve"] = self._curve(around, curve_rows)
        return found

    def _apart_in_data(self, rows: Array) -> Array:
        """From each query to its own few `rows`. They lie along the diagonal of small blocks."""
        found = []
        for run in blocks(len(rows), _PAIRED):
            block = self._data.distances(self._samples.queries[run], self._data.take(rows[run].ravel()))
            found.append(np.einsum("iij->ij", block.reshape(len(block), len(block), -1)))
        return np.concatenate(found)

    def _ranks(self, around: Surroundings, rows: Array, distances: Array) -> Array:
        """Exact among the nearest rows. Beyond, each sampled row in between counts for many."""
        samples, nearest = self._samples, around.nearest
        rows_and_last = np.column_stack([rows, nearest.indices[:, -1]])
        places = np.vstack([np.searchsorted(sample, rows_and_last[run]) for run, sample in samples.runs])
        before = _places(around.keys, _keys(np.column_stack([distances, nearest.distances[:, -1]]), places))
        between = np.maximum(before[:, :-1] - before[:, -1:], 0) * ((samples.size - 1) / _SORTED)
        beyond = np.minimum(self._depth + 1 + between.round().astype(np.int64), samples.size - 1)
        exact = _places_in_lists(nearest.indices, rows)
        return np.where(exact < self._depth, exact + 1, beyond)

    def _thinnest(self, layout: Space) -> tuple[Array, Sums]:
        """A layout's `Surroundings.keys` and its sums, from one pass over the thinnest samples."""
        samples, farthest = self._samples, np.union1d(self._farthest, _farthest(layout))
        sums = _five_sums(*(s.distances(samples.queries, s.take(farthest)) for s in (self._data, layout)))
        keys, is_far = np.empty_like(self._around.keys), np.zeros(samples.size, bool)
        is_far[farthest] = True
        for (run, rows), d, e in zip(samples.runs, self._distances, samples.distances(layout), strict=True):
            keys[run], far = _sorted_keys(e), is_far[rows]
            d, e = (d.compress(~far, axis=1), e.compress(~far, axis=1)) if far.any() else (d, e)
            sums[:, run] += _five_sums(d, e) * ((samples.size - 1 - len(farthest)) / d.shape[1])
        return keys, Sums(*sums)

    def _curve(self, around: Surroundings, count: int) -> Curve:
        """R_NX of each sample, each going on from the neighbourhood size where the one before ends."""
        from scipy.special import digamma

        samples, data, others = self._samples, self._around, self._samples.size - 1
        steps: list[tuple[int, Array]] = []
        k = np.empty(0)
        depths = self._depth, *[DEPTH] * len(samples.thinner), _SORTED - 1
        for size, depth in zip((others, *map(len, samples.thinner), _SORTED), depths, strict=True):
            j = np.arange(1, depth + 1)
            j = j[j * others / size > k.max(initial=0)]
            k = np.append(k, j * others / size)
            steps.append((size, j))
        # Each size stands for those around it, with the sum of their weights 1/k.
        weights = np.diff(digamma(np.concatenate([[0.5], (k[1:] + k[:-1]) / 2, [others - 0.5]]) + 0.5))
        shown = np.unique(np.searchsorted(k, np.geomspace(1, k[-1], 64).round()).clip(max=len(k) - 1))
        factor = np.concatenate([size / j / (size - j) for size, j in steps])
        offset = np.concatenate([j / (size - j) for size, j in steps])
        lists = (
            (data.nearest.indices, around.nearest.indices),
            *zip(data.thinner, around.thinner, strict=True),
        )
        values, area = np.empty((count, len(shown))), np.empty(count)
        for run in blocks(count, _CACHED):
            places = [_places_in_lists(one[run], other[run]) for one, other in lists]
            places.append(_places_in_sample(data.keys[run], around.keys[run]))
            kept = np.hstack(
                [_shared(at).take(j - 1, axis=1) for at, (_, j) in zip(places, steps, strict=True)]
            )
            values[run] = kept[:, shown] * factor[shown] - offset[shown]
            area[run] = (np.einsum("ij,j->i", kept, weights * factor) - weights @ offset) / weights.sum()
        return Curve(samples.queries[:count], k[shown].round().astype(np.int64), values, area)


def _search(shared: tuple[Space, Samples, int, Scratch], run: slice) -> list[Array]:
    """For some queries: their nearest rows, the distances to those, and their nearest in each sample."""
    from glyphfold.space.rank_kernels import select

    data, samples, depth, scratch = shared
    own, ties = samples.queries[run], (RELATIVE_TIE, data.tie(0.0))
    block = data.distances(own, out=scratch.block(len(own), len(data)))
    found = [np.empty((len(own), depth), np.int64), np.empty((len(own), depth))]
    select(block, own, *ties, *found)
    for rows in samples.thinner:
        found.append(nearest := np.empty((len(own), DEPTH), np.int64))
        select(block.take(rows, axis=1), np.full(len(own), -1), *ties, nearest, np.empty(nearest.shape))
    return found


def _farthest(space: Space) -> Array:
    """The outermost rows. One of them can outweigh all others in a sum, so they are never sampled."""
    return np.argpartition(space.distances(slice(1))[0], -_FARTHEST)[-_FARTHEST:]


def _sorted_keys(distances: Array) -> Array:
    return np.sort(_keys(distances, np.arange(_SORTED)))


def _keys(distances: Array, places: Array) -> Array:
    """Integers that sort as the distances do, to four digits, and then by their places in the sample."""
    bits = distances.astype(np.float32).view(np.uint32)
    bits += 1 << (_PLACE_BITS - 2)  # rounding to the nearest keeps equal round numbers together
    bits >>= _PLACE_BITS - 1
    bits <<= _PLACE_BITS
    bits |= places.astype(np.uint32)
    return bits


def _places(ascending: Array, wanted: Array) -> Array:
    """`searchsorted` of each row of `wanted` in the same row of `ascending`, by bisecting all at once."""
    width = ascending.shape[1]
    flat, last = ascending.ravel(), np.arange(len(ascending))[:, None] * width - 1
    found = np.zeros(wanted.shape, np.intp)
    for step in 1 << np.arange(width.bit_length())[::-1]:
        further = np.minimum(found + step, width)
        np.copyto(found, further, where=flat.take(last + further) < wanted)
    return found


def _places_in_lists(lists: Array, wanted: Array) -> Array:
    """Where each wanted row stands in the list beside it; the list's length where it is not in it."""
    width, both = lists.shape[1], np.hstack([lists, wanted])
    bits = both.shape[1].bit_length()
    keys = np.sort(both << bits | np.arange(both.shape[1]))  # a row that is in both then stands twice running
    query, at = np.nonzero(keys[:, 1:] >> bits == keys[:, :-1] >> bits)
    found = np.full(wanted.shape, width)
    found[query, keys[query, at + 1] % (1 << bits) - width] = keys[query, at] % (1 << bits)
    return found


def _places_in_sample(keys: Array, wanted: Array) -> Array:
    """`_places_in_lists` of two orders of the thinnest sample. Sorting a permutation inverts it."""
    mask = (1 << _PLACE_BITS) - 1
    places = np.sort((keys & mask) << _PLACE_BITS | np.arange(_SORTED, dtype=np.uint32)) & mask
    return np.take_along_axis(places, wanted & mask, axis=1)


def _shared(places: Array) -> Array:
    """For each j, how many of the first j rows of one list are among the first j of the other."""
    count, width = places.shape
    cells = np.maximum(places, np.arange(width)) + np.arange(count)[:, None] * (width + 1)
    return np.bincount(cells.ravel(), minlength=count * (width + 1)).reshape(count, -1).cumsum(axis=1)


def _five_sums(d: Array, e: Array) -> Array:
    products = [np.einsum("ij,ij->i", a, b) for a, b in ((d, d), (e, e), (d, e))]
    return np.array([d.sum(axis=1), e.sum(axis=1), *products])
