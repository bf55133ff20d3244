"""What the criteria built on k nearest neighbours share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

import numpy as np

from glyphfold.api import Array, InputError, Measurement, Pair

K = Annotated[int, "How many neighbours count; fewer are taken where the rows are too few."]


def fitting(k: int, most: int) -> tuple[int, str]:
    """The `k` that the rows allow, and a note if that is less."""
    if k < 1:
        raise InputError(f"k must be 1 or more, not {k}.")
    return min(k, most), "" if k <= most else f"k is {most}, as the rows are too few for {k}."


def kept_share(pair: Pair, k: int) -> Array:
    """For each query, the share of its `k` nearest rows in the data that are its nearest in the layout."""
    return np.asarray((pair.ranks(k).in_data <= k).mean(axis=1))


def kept_in_words(kept: Array, k: int) -> Callable[[float], str]:
    """What any of these criteria comes to, whatever its own figure."""
    count = float(kept.mean()) * k
    said = f"{count:.0f}" if count >= 2 else f"{count:.1f}" if count >= 0.05 else "hardly any"
    return lambda _: f"keeps {said} of each row's {k} nearest rows"


def rank_excess(pair: Pair, k: int, side: str) -> Measurement:
    """One minus the scaled sum of how far beyond `k` each neighbour stands (Venna and Kaski, 2006)."""
    size = len(pair)
    k, note = fitting(k, (size - 1) // 2)
    ranks: Array = getattr(pair.ranks(k), side)
    scale = 2 / (k * (2 * size - 3 * k - 1))
    by_chance = k * (size - k) * (size - k - 1) / (2 * (size - 1))
    per_row = 1 - scale * np.maximum(ranks - k, 0).sum(axis=1)
    words = kept_in_words(kept_share(pair, k), k)
    return Measurement.of_rows(pair, per_row, chance=1 - scale * by_chance, note=note, in_words=words)
