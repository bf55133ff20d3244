"""Noticing a layout that has squeezed the rows into a few points."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array
from glyphfold.space import Space

NOTE = "It has collapsed to a few points, so it is not ranked."

_LOOKED_AT = 1000
_CELL = 1e-3  # of the picture's width: about a pixel
_FEW = 12
_SQUEEZED = 20


def has_collapsed(space: Space, positions: Array) -> bool:
    """Whether nine rows in ten lie in a few pixels, far closer together than they are in the data."""
    count = min(len(positions), _LOOKED_AT)
    rows = np.arange(count) * len(positions) // count
    seen = positions.take(rows, axis=0)
    low, high = np.sort(seen.T)[:, [count // 100, -1 - count // 100]].T
    if not (width := float((high - low).max())):
        return not np.ptp(positions, axis=0).any() or _spread(space.take(rows[:200]))[0] > 0
    cells = np.rint((seen - low) / np.where(high > low, (high - low) * _CELL, 1))
    numbered = np.clip(cells, -4 / _CELL, 4 / _CELL) @ (10 / _CELL) ** np.arange(cells.shape[1])
    counts = np.unique(numbered, return_counts=True)[1]
    few = min(max(_FEW, len(space.classes) + 1), len(rows) // 5)
    if np.sort(counts)[::-1][:few].sum() < 0.9 * len(rows):
        return False
    together = numbered[:200, None] == numbered[:200]
    in_data, data_width = _spread(space.take(rows[:200]), together)
    in_layout, width = _spread(Space.of_positions(seen[:200], None), together)
    return in_data * width > _SQUEEZED * in_layout * data_width


def _spread(space: Space, together: Array | None = None) -> tuple[float, float]:
    """The median distance between rows that lie together, and the mean between all."""
    distances = space.distances()
    return float(np.median(distances if together is None else distances[together])), float(distances.mean())
