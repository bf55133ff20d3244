"""The data beside a layout of it, as a criterion sees them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from glyphfold.dataset import Array, Categories, grouped
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.threads import blocks, in_threads
from glyphfold.space.estimates import DEPTH, Estimates
from glyphfold.space.fit import FitMetric
from glyphfold.space.memo import Memo
from glyphfold.space.space import Space
from glyphfold.space.sweep import Curve, Ranks, Sums, Sweep

Shared = TypeVar("Shared")

BATCHES = 20
"""Independent batches that an estimate is cut into, for its interval."""

EXACT_ROWS = 20_000
EXACT_WORK = 2e11
QUERIES = 2600
"""Enough for trustworthiness to ±0.005 even where a layout is no better than chance."""
CURVE_PAIRS = 1e8
ALL_PAIRS_ROWS = 2000
_FEWEST_CURVED = 10 * BATCHES
_CHEAP = 64
_THINNED_ROWS = 20_000  # with more, a query is measured against samples of the other rows


class ScoringCache:
    """The data and all its layouts, with whatever their criteria have in common."""

    def __init__(
        self,
        data: Space,
        layouts: Sequence[Space],
        *,
        seed: int = 0,
        exact: bool = False,
        share: float = 1.0,
        metrics: Callable[[str], FitMetric] | None = None,
        groups: Array | None = None,
        training: Sequence[Space | None] = (),
    ) -> None:
        self.data, self.layouts, self.metrics = data, tuple(layouts), metrics
        self.seed, self.exact, self.share = seed, exact, share
        self.groups, self.training = groups, tuple(training) or (None,) * len(layouts)
        self.expected: dict[str, int] = {}
        """What criteria will ask for: "ranks" with their k, "sums", "curve"."""
        self.memo = Memo()
        self._found: list[dict[str, Any]] = [{} for _ in layouts]

    def pair(self, index: int) -> Pair:
        return Pair(self.data, self.layouts[index], self, index)

    @cached_property
    def queries(self) -> Array:
        size = len(self.data)
        width = 50.0 if self.data.source.pairwise else self.data.width
        # Held-out rows are sampled when all the rows would be.
        quick = (size / self.share) ** 2 <= min(EXACT_ROWS**2, EXACT_WORK / width)
        if self.exact or size <= QUERIES or quick:
            return np.arange(size)
        return np.random.default_rng(self.seed).choice(size, QUERIES, replace=False)

    def gathered(self, index: int, what: str, k: int = 0) -> Any:
        """One layout's share of a sweep, which runs for all layouts when the first one asks."""
        found = self._found[index]
        if what not in found or (k and found["ranks"].in_data.shape[1] < k):
            wanted = {name: n for name, n in self.expected.items() if name not in found}
            wanted[what] = max(k, wanted.get(what, 0))
            for kept, new in zip(self._found, self._gather(wanted), strict=True):
                kept.update(new)
        return found[what]

    def _gather(self, wanted: dict[str, int]) -> list[dict[str, Any]]:
        data, size, count = self.data, len(self.data), len(self.queries)
        k = min(wanted.get("ranks", 0), size - 1)
        curved = count if self.exact else min(count, max(_FEWEST_CURVED, int(CURVE_PAIRS // size)))
        curved, sums = curved if "curve" in wanted and size > 2 else 0, "sums" in wanted
        if size <= max(count, _THINNED_ROWS) or data.source.pairwise or data is self.layouts[0]:
            return Sweep(data, self.layouts, self.queries, k, sums, curved).run()
        depth, curved = max(k, DEPTH), min(count, curved * 5 // 4)  # thinning adds a little noise to each row
        estimates = data.shared(("estimates", self.seed, depth), lambda: Estimates(data, self.queries, depth))
        return in_threads(
            lambda layout: estimates.of(layout, k, sums, curved), self.layouts, "Scoring layouts"
        )


@dataclass(frozen=True)
class Pair:
    """Two spaces with the same rows in the same order. What it computes, all layouts and criteria share."""

    data: Space
    layout: Space
    """Euclidean on the positions; or the data again, where the data itself is being scored."""
    _cache: ScoringCache
    _index: int

    def __len__(self) -> int:
        return len(self.layout)

    @property
    def positions(self) -> Array:
        return np.asarray(self.layout.data.values)

    @property
    def is_original(self) -> bool:
        """The data itself is being scored."""
        return self._cache.layouts[self._index] is self._cache.data

    @property
    def labels(self) -> Array:
        """Each row's class, as a position in `classes`."""
        return self.layout.labels

    @property
    def classes(self) -> tuple[str, ...]:
        return self.layout.classes

    @property
    def queries(self) -> Array:
        """The rows to measure, each against all rows: every row, or a seeded sample where they are many."""
        return self._cache.queries

    @property
    def share(self) -> float:
        """The share of the data's rows that are here: less than 1 for held-out rows."""
        return self._cache.share

    @property
    def groups(self) -> Array | None:
        """Each row's group, as a number, where the rows of a group are not independent; else None."""
        return self._cache.groups

    @property
    def training(self) -> Space | None:
        """Where these rows are held out: the rows that were not, in the same layout and with their labels.

        Their positions may owe something to their labels, so they may vote but must not be scored.
        """
        return self._cache.training[self._index]

    @property
    def insists_on_exact(self) -> bool:
        """The user asked for exact figures, however long they take."""
        return self._cache.exact

    def random(self) -> np.random.Generator:
        """A seeded generator, which gives every layout the same numbers."""
        return np.random.default_rng(self._cache.seed)

    def layout_under(self, metric: str) -> Space:
        """The layout with the named metric in place of the Euclidean."""
        assert self._cache.metrics is not None
        fit = self._cache.metrics(metric)
        space = self.shared((self._index, metric), lambda: self.layout.under(fit))
        return space.relabel(self.layout.categories)

    def members(self, rows: Array) -> dict[str, Array]:
        """For each class that has any of `rows`, their positions in `rows`. It is for `per_class` figures."""
        categories = self.layout.categories or self._cache.layouts[self._index].categories
        if categories is None:
            return {}
        _unlabelled, *groups = grouped(categories.codes[rows] + 1, len(categories.names) + 1)
        return {name: group for name, group in zip(categories.names, groups, strict=True) if len(group)}

    def relabel(self, labels: Array | None) -> Pair:
        """The same pair with other labels, or none."""
        categories = None if labels is None else Categories("", labels, self.classes)
        return replace(self, data=self.data.relabel(categories), layout=self.layout.relabel(categories))

    def shared(self, key: Hashable, compute: Callable[[], Shared]) -> Shared:
        """Compute something of the data once, for all layouts."""
        return self._cache.memo.once(key, compute)

    def ranks(self, k: int) -> Ranks:
        """Where each query's `k` nearest rows in one space stand in the other."""
        return Ranks(*(side[:, :k] for side in self._cache.gathered(self._index, "ranks", k)))

    def sums(self) -> Sums:
        """Sums of each query's distances in the two spaces."""
        return Sums(*self._cache.gathered(self._index, "sums"))

    def curve(self) -> Curve:
        """Neighbours kept at every scale. It needs a sort for each row, so it samples sooner."""
        return Curve(*self._cache.gathered(self._index, "curve"))

    def distances(self, *, sampled: bool = False) -> tuple[Array, Array]:
        """The same pairs' distances in the data and in the layout.

        Where rows are few, or the user insists, that is every pair once, as two vectors. Otherwise, or if
        `sampled`, each is a table with a row for each independent batch of random pairs.
        """
        if sampled or (len(self) > ALL_PAIRS_ROWS and not self.insists_on_exact):
            side = 4 if sampled else 32
            return self.shared(("pairs", side), lambda: self._random(self.data, side)), self._random(
                self.layout, side
            )
        require_memory(24.0 * len(self) ** 2, f"Every pair of {len(self):,} rows", "Do not insist on exact.")
        return self.shared("pairs", lambda: _every_pair(self.data)), _every_pair(self.layout)

    def _random(self, space: Space, side: int) -> Array:
        """Small blocks of random rows by random rows: nearly as good as single pairs, and quicker."""
        side = min(side, len(self) // 2)
        chosen = self.shared(("blocks", side), lambda: self._random_blocks(side))
        if space is not self.data and not self.is_original and self.positions.shape[1] <= 3:
            rows, others = np.moveaxis(space.points[np.hstack(chosen).reshape(2, -1, side)], 3, 1)
            squares = sum((a[:, :, None] - b[:, None, :]) ** 2 for a, b in zip(rows, others, strict=True))
            return np.reshape(np.sqrt(squares), (BATCHES, -1))
        found = []
        for rows, others in chosen:
            block = space.distances(rows, to=space.take(others)).reshape(-1, side, len(rows) // side, side)
            found.append(np.einsum("aiaj->aij", block))
        return np.concatenate(found).reshape(BATCHES, -1)

    def _random_blocks(self, side: int) -> list[Array]:
        """Two lists of rows each. Several blocks lie along one's diagonal, where distances are cheap."""
        rng = self.random()
        at_once = max(1, min(160 if side < 8 and self.data.cost <= _CHEAP else 32, len(self) // 2) // side)
        runs = blocks(BATCHES * min(side, 20), at_once)
        return [rng.choice(len(self), (2, (run.stop - run.start) * side), replace=False) for run in runs]


def _every_pair(space: Space) -> Array:
    everyone = np.arange(len(space))
    parts = blocks(len(space), (1 << 18) // len(space))
    return np.concatenate([space.distances(rows)[everyone[rows, None] > everyone] for rows in parts])
