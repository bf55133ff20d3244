"""The Bray-Curtis dissimilarity (Bray and Curtis, 1957)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from glyphfold.api import Array, Dataset, Distance, InputError, Matrix, Metric, is_sparse, one_hot

_MANHATTAN = Distance(norm=1)
_TINY = np.finfo(float).tiny  # added to a total, so that two empty rows are at 0


def bray_curtis(data: Dataset) -> Distance:
    """The sum of the columns' differences, as a share of the two rows' totals. For counts and abundances."""
    columns = data.columns
    return Distance(against=_against, prepare=lambda values: one_hot(values, columns)[0])


def _against(targets: Matrix) -> Callable[[Matrix, Array], None]:
    """Σ|a − b| / Σ|a + b|."""
    differences, sizes, signed = _MANHATTAN.toward(targets), targets.sum(axis=1), _has_negatives(targets)

    def fill(points: Matrix, out: Array) -> None:
        differences(points, out)
        totals = points.sum(axis=1)[:, None] + sizes
        if signed or _has_negatives(points):
            differences(-points, totals)
            if out[totals == 0].any():
                raise InputError("bray-curtis is undefined between opposite rows. Use it on counts.")
        totals += _TINY
        out /= totals

    return fill


def _has_negatives(points: Matrix) -> bool:
    return bool((points.data if is_sparse(points) else points).min(initial=0) < 0)


PLUGIN = Metric("bray-curtis", bray_curtis)
