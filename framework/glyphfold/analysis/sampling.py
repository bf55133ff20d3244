"""Samples in which small sets of rows are still well represented."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from glyphfold.dataset import Array, grouped


class Sample(NamedTuple):
    """Some rows of each of several sets."""

    places: Array
    """Their places in the canonical order, ascending."""
    sets: Array
    """The set that each is in, or −1."""
    weights: Array
    """How many rows each stands for."""


def stratified(sets: Array, most: int, fewest: int) -> Sample:
    """The first `most` rows in the canonical order, and then more, until each set has `fewest`."""
    chosen = np.arange(len(sets)) < most
    for members in grouped(sets + 1):
        chosen[members[:fewest]] = True
    places = np.flatnonzero(chosen)
    sizes = np.bincount(sets + 1)
    weights = sizes / np.maximum(1, np.bincount(sets[places] + 1, minlength=len(sizes)))
    return Sample(places, sets[places], weights[sets[places] + 1])
