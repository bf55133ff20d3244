"""What the criteria built on k nearest neighbours share."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from glyphfold.api import Array, InputError, Measurement, NotApplicableError, Pair

K = Annotated[int, "How many neighbours count; fewer are taken where the rows are too few."]
ClassK = Annotated[int | None, "How many neighbours count. By default 20, or fewer where classes are small."]

_USUAL = 20
_FEWEST = 5


def fitting(k: int, most: int) -> tuple[int, str]:
    """The `k` that the rows allow, and a note if that is less."""
    if k < 1:
        raise InputError(f"k must be 1 or more, not {k}.")
    return min(k, most), "" if k <= most else f"k is {most}, as the rows are too few for {k}."


def fitting_classes(pair: Pair, k: int | None) -> tuple[int, str]:
    """By default a neighbourhood as wide as 20 of all rows, unless that would outvote the smallest class."""
    if k is not None:
        return fitting(k, len(pair) - 1)
    mates = np.bincount(pair.labels) - 1
    if not len(mates := mates[mates > 0]):
        raise NotApplicableError("Every class has only one row.")
    if mates.min() >= (usual := round(_USUAL * pair.share)):
        return usual, ""
    k = int(max((mates.min() + 1) // 2, min(_FEWEST, (np.median(mates) + 1) // 2)))
    return k, f"k is {k}, as a class has too few rows for {usual}."


def rank_excess(pair: Pair, k: int, side: str) -> Measurement:
    """One minus the scaled sum of how far beyond `k` each neighbour stands (Venna and Kaski, 2006)."""
    size = len(pair)
    k, note = fitting(k, (size - 1) // 2)
    ranks: Array = getattr(pair.ranks(k), side)
    scale = 2 / (k * (2 * size - 3 * k - 1))
    by_chance = k * (size - k) * (size - k - 1) / (2 * (size - 1))
    per_row = 1 - scale * np.maximum(ranks - k, 0).sum(axis=1)
    return Measurement.of_rows(pair, per_row, chance=1 - scale * by_chance, note=note)
