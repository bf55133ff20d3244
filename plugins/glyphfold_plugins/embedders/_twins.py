"""Recognising a fitted row among the new rows of a kernel or a sparse matrix of distances."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

import numpy as np

from glyphfold.api import Array, Model, Space, is_sparse
from glyphfold_plugins.embedders._landmarks import row_by_row

Place = Callable[[Model, Space, Space], Array]


def knowing_twins(place: Place) -> Place:
    """`place`, with a new row that equals a fitted row placed as that row.

    A new row comes without its similarity to itself, so its distance to an equal fitted row is not quite 0.
    Equal rows are found by a random projection of their entries instead.
    """

    @wraps(place)
    def placed(model: Model, fitted: Space, new: Space) -> Array:
        positions = place(model, fitted, new)
        gapped = fitted.kind in ("kernel", "distances") and is_sparse(fitted.given(slice(1)))
        if fitted.kind != "kernel" and not gapped:
            return positions
        probe = np.random.default_rng(0).standard_normal(len(fitted))

        def projections(space: Space) -> Array:
            width = 64 if gapped else len(fitted)
            return row_by_row(lambda rows: space.given(rows, fitted) @ probe, len(space), width)

        known, asked = projections(fitted), projections(new)
        order, rounding = np.argsort(known), 1e-13 * np.abs(known).max()
        twins = order[np.searchsorted(known[order][:-1], asked - rounding)]
        if (equal := np.abs(known[twins] - asked) <= rounding).any():
            positions[equal] = place(model, fitted, fitted.take(twins[equal]))
        return positions

    return placed
