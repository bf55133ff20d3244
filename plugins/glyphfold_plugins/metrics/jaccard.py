"""The Jaccard distance (Jaccard, 1901)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from glyphfold.api import Array, Dataset, Distance, Matrix, Metric, one_hot

_SQUARED = Distance(norm=2, squared=True)  # between rows of 0 and 1, it counts the columns that differ


def jaccard(data: Dataset) -> Distance:
    """Of the columns that are not zero in either row, the share that only one of the rows has."""
    columns = data.columns
    return Distance(against=_against, prepare=lambda values: one_hot(values, columns)[0] != 0)


def _against(targets: Matrix) -> Callable[[Matrix, Array], None]:
    unshared, sizes = _SQUARED.toward(targets), targets.sum(axis=1)

    def fill(points: Matrix, out: Array) -> None:
        unshared(points, out)
        in_either = (points.sum(axis=1)[:, None] + sizes + out) / 2
        out /= np.maximum(in_either, 1, out=in_either)

    return fill


PLUGIN = Metric("jaccard", jaccard)
