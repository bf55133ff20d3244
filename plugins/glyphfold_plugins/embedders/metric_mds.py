"""Metric multidimensional scaling, by SMACOF (de Leeuw, 1977) with momentum."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Embedder, Embedding, Model, Space, in_threads, one_blas_thread, shares, stage
from glyphfold_plugins.descent.start import classical_layout
from glyphfold_plugins.embedders._landmarks import (
    Exact,
    Landmarks,
    count_landmarks,
    first_rows,
    landmark_notes,
    row_by_row,
)
from glyphfold_plugins.embedders._twins import knowing_twins

_MOST_STEPS = 500
_MOMENTUM = 0.9
_SETTLED = 1e-4  # of the stress, over ten steps
_PERFECT = 1e-10  # the mean squared error, in typical distances, that is only rounding
_PLACING_STEPS, _PLACING_MOMENTUM = 12, 0.6
_SINGLE_RANGE = 1e3  # single precision serves while no distance is this many times the typical one


def metric_mds(
    space: Space, dims: int, seed: int, *, landmarks: Landmarks = None, exact: Exact = False
) -> Embedding:
    """Metric scaling: the positions whose distances are nearest to the data's, by least squares."""
    count = count_landmarks(space, dims, landmarks, exact)
    return space.shared(("metric-mds", dims, count), lambda: _fit(space, dims, count))


def _fit(space: Space, dims: int, count: int) -> Embedding:
    marks = first_rows(space, count)
    start, some = classical_layout(marks, dims), marks.distances(slice(20))
    unit = float(np.median(some[some > 0])) if some.any() else 1.0
    precision = np.float32 if some.max() < _SINGLE_RANGE * unit else np.float64
    distances = row_by_row(
        lambda rows: (marks.distances(rows) / unit).astype(precision), count, count, "Relating rows"
    )
    positions = np.zeros((count, 3), precision)
    # Without a shake, an axis that classical scaling left flat, or rows that it joined, would stay so.
    shake = 1e-4 * np.random.default_rng(0).standard_normal(start.shape)
    positions[:, :dims] = (start - np.median(start, axis=0)) / unit
    if _guttman(distances, positions)[1] > _PERFECT * count**2:
        positions[:, :dims] += shake
        positions = _smacof(distances, positions)
    model = {"landmarks": positions[:, :dims], "unit": np.array([unit])}
    found = unit * model["landmarks"].astype(float)
    if count < len(space):
        found = np.vstack([found, _place(model, marks, space, count, "Placing rows")])
    return Embedding(found, model, count == len(space), landmark_notes(space, count), axes=None)


def _guttman(distances: Array, positions: Array) -> tuple[Array, float]:
    from glyphfold_plugins.embedders._stress_kernels import relax

    others, moved = np.ascontiguousarray(positions.T), positions.copy()
    parts = shares(len(positions), 500_000 // len(positions) + 1, 1000)
    return moved, sum(in_threads(lambda rows: relax(distances[rows], others, 1, 0.0, moved[rows]), parts))


def _smacof(distances: Array, positions: Array) -> Array:
    """Nesterov's momentum, dropped for a step whenever the stress rises."""
    ahead, stresses = positions, [np.inf] * 10
    with stage("Lowering the stress"), one_blas_thread():
        for _ in range(_MOST_STEPS):
            moved, stress = _guttman(distances, ahead)
            momentum = _MOMENTUM if stress < stresses[-1] else 0.0
            ahead, positions = moved + momentum * (moved - positions), moved
            stresses.append(stress)
            if abs(stresses[-11] - stress) <= _SETTLED * stress:
                break
    return positions


@knowing_twins
def place(model: Model, fitted: Space, new: Space) -> Array:
    return _place(model, first_rows(fitted, len(model["landmarks"])), new)


def _place(model: Model, marks: Space, new: Space, first: int = 0, title: str = "") -> Array:
    """Each row from `first` on starts at its nearest landmark, and lowers its own stress against them all."""
    from glyphfold_plugins.embedders._stress_kernels import relax

    unit, (count, dims) = float(model["unit"][0]), model["landmarks"].shape
    known = np.pad(model["landmarks"], ((0, 0), (0, 3 - dims)))
    others = np.ascontiguousarray(known.T)

    def placed(rows: slice) -> Array:
        block = new.distances(slice(first + rows.start, first + rows.stop), marks)
        nearest = block.argmin(axis=1)
        positions, equal = known[nearest], block[np.arange(len(block)), nearest] <= marks.tie(0.0)
        scaled = np.minimum(block / unit, 1e15).astype(known.dtype)
        relax(scaled, others, _PLACING_STEPS, _PLACING_MOMENTUM, positions)
        positions[equal] = known[nearest[equal]]
        return np.asarray(unit * positions[:, :dims].astype(float))

    return row_by_row(placed, len(new) - first, count, title)


PLUGIN = Embedder("metric-mds", metric_mds, uses_metric=True, place=place, distinct_rows=True)
