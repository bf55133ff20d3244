"""Merging features in pairs into latent features (Ignatev, Usmanov and Madraximov, 2018)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from glyphfold.api import Array, blocks, in_threads

_TASK_CELLS = 1 << 20


class Merge(NamedTuple):
    """A merge's formula (see `of`), and the weight, margin, cut and range of what it gives."""

    weight: float
    margin: float
    cut: float
    span: float
    eta: float
    left_slope: float
    left_cut: float
    right_slope: float
    right_cut: float
    product_slope: float
    product_cut: float

    def of(self, left: Array, right: Array) -> Array:
        merged = self.left_slope * (left - self.left_cut) + self.right_slope * (right - self.right_cut)
        return np.asarray(merged + self.product_slope * (left * right - self.product_cut))


class Grouping(NamedTuple):
    """The features are numbered from 0, and each merge takes the next number."""

    members: list[tuple[int, int]]
    merges: list[Merge]
    latents: list[int]
    """Strongest first."""


def group(features: Array, facts: Array, first: int) -> Grouping:
    """Group the rows of `features`, whose first `first` values are the first class's.

    `facts` is as `kernels.merge` takes it. Both are overwritten: a merge takes its left member's place.
    """
    from glyphfold_plugins.saidov import kernels

    count, size = features.shape
    found, scratch = np.zeros((count, count, len(Merge._fields))), kernels.new_scratch(size)
    weight, margin = found[:, :, 0], found[:, :, 1]

    def tried(pairs: Array, scratch: kernels.Scratch) -> Array:
        out = np.empty((len(pairs), len(Merge._fields)))
        kernels.merge(features, facts, first, pairs, scratch, out)
        return out

    def try_all(pairs: Array) -> None:
        def task(part: slice) -> None:
            found[*pairs[part].T] = tried(
                pairs[part], scratch if len(parts) == 1 else kernels.new_scratch(size)
            )

        parts = blocks(len(pairs), _TASK_CELLS // size)
        in_threads(task, parts, "Pairing features" if len(pairs) > count and len(parts) > 8 else "")

    try_all(np.column_stack(np.triu_indices(count, 1)))
    numbers, remaining = list(range(count)), list(range(count))
    members, merges, finished, last = list[tuple[int, int]](), list[Merge](), list[int](), None
    while True:
        level = weight.max(initial=0)
        if level:
            tied = np.where(weight == level, margin, -np.inf)
            left, right = divmod(int((tied >= tied.max() - kernels.TIE).argmax()), count)
        if level and (last is None or (level, margin[left, right] - kernels.TIE) > merges[-1][:2]):
            merges.append(Merge(*tried(np.array([[left, right]]), scratch)[0]))
            members.append((numbers[left], numbers[right]))
            features[left], facts[left] = (
                scratch[0][3, :size],
                (level, merges[-1].cut, level / merges[-1].span, 0),
            )
            numbers[left], last = count + len(merges) - 1, left
            remaining.remove(right)
            weight[right] = weight[:, right] = 0
            try_all(np.array([sorted((left, other)) for other in remaining if other != left]))
        elif last is not None:
            finished.append(last)
            remaining.remove(last)
            weight[last] = weight[:, last] = 0
            last = None
        else:
            strongest = sorted(finished + remaining, key=lambda place: -facts[place, 0])
            return Grouping(members, merges, [numbers[place] for place in strongest])
