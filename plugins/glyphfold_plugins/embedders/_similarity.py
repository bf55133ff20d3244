"""Similarities between rows: the user's own kernel, or a function of their distances."""

from __future__ import annotations

from typing import Annotated, Literal, get_args

import numpy as np

from glyphfold.api import Array, InputError, Matrix, Model, NotApplicableError, Range, Space, is_sparse
from glyphfold_plugins.embedders._landmarks import first_rows, row_by_row

_Shape = Literal["exponential", "rbf"]
Shape = Annotated[
    _Shape,
    "similarity at distance d: rbf is exp(−d²/2·width²), exponential exp(−d/width)",
    Range.of(*get_args(_Shape)),
]
Width = Annotated[float | None, "the kernel's width; by default the median distance between rows"]
WidthFactor = Annotated[float, "multiplies the width", Range(0.1, 4, log=True)]

_MEDIAN_ROWS = 1000


def fit_kernel(space: Space, shape: str, width: float | None, factor: float) -> dict[str, Array]:
    """The kernel's part of a model. A kernel matrix needs none."""
    if space.kind == "kernel":
        return {}
    if width is None:
        width = _median_distance(first_rows(space, min(len(space), _MEDIAN_ROWS)))
    if not (0 < width < np.inf and 0 < factor < np.inf):
        raise InputError(f"The width and its factor must be positive numbers, not {width} and {factor}.")
    return {
        "width": np.array([factor * width], float),
        "power": np.array([get_args(_Shape).index(shape) + 1]),
    }


def _median_distance(space: Space) -> float:
    """Of those above 0. Selecting one place is several times quicker than `np.median`."""
    distances = row_by_row(space.distances, len(space), len(space))
    np.fill_diagonal(distances, 0)
    distances, zeros = distances.ravel(), np.count_nonzero(distances <= space.tie(0.0))
    if zeros == len(distances):
        raise NotApplicableError("The median distance between rows is 0. Try another metric.")
    distances.partition(middle := (zeros + len(distances)) // 2)
    return float(distances[:middle].max() + distances[middle]) / 2


def similarities(model: Model, space: Space, rows: slice, to: Space) -> Matrix:
    """A fresh block of similarities from some rows of `space` to every row of `to`."""
    if space.kind == "kernel":
        return space.given(rows, to).astype(float, copy=False)
    block = space.distances(rows, to)
    block *= 1 / model["width"][0]
    if model["power"][0] == 2:
        np.square(block, out=block)
    block *= -1 / model["power"][0]
    return np.exp(block, out=block)


def similarity_matrix(model: Model, space: Space) -> Matrix:
    """The similarities of all pairs of rows, sparse if the user's were."""
    if space.kind == "kernel" and is_sparse(space.given(slice(1))):
        return similarities(model, space, slice(None), space)
    size = len(space)
    return row_by_row(lambda rows: similarities(model, space, rows, space), size, size, "Relating rows")


def unless_kernel(space: Space) -> str | None:
    return (
        None if space.kind == "kernel" else "It is meant for a kernel matrix; name it to use an RBF kernel."
    )
