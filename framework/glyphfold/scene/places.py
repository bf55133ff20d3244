"""Where in a layout the names of categories belong."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array, Categories
from glyphfold.scene.frame import Frame

_SIDE = 48
_MOST_NAMED = 150
_STANDS_OUT = 0.22
"""A category is named where its share of the rows around is this far from its usual share towards 1."""
_FEW = 6
"""So few categories are named only if most can be: the legend does the rest better."""


def anchors(frame: Frame, categories: Categories) -> dict[int, Array]:
    """For each category that stands out somewhere, a point amid its rows there, in the frame's units."""
    codes = categories.codes[frame.sample_rows]
    sizes = np.bincount(codes + 1)[1:]
    seen = frame.sample @ frame.home.rotation[:2].T
    if not sizes.any():
        return {}
    cells = ((seen - seen.min(axis=0)) / (np.ptp(seen, axis=0).max() or 1) * (_SIDE - 1)).astype(np.intp)
    cells = cells[:, 0] * _SIDE + cells[:, 1]
    reach = float(np.clip(_SIDE / np.sqrt(len(codes)) * 1.5, 1.5, 4))
    bell = np.exp(-0.5 * np.square((np.arange(_SIDE)[:, None] - np.arange(_SIDE)) / reach))

    def density(some: Array) -> Array:
        counts = np.bincount(some, minlength=_SIDE**2).reshape(_SIDE, _SIDE)
        return np.asarray(bell @ counts @ bell).ravel()

    everyone, found = density(cells[codes >= 0]), {}
    for code in np.argsort(-sizes, kind="stable")[: min(_MOST_NAMED, np.count_nonzero(sizes))].tolist():
        own = np.flatnonzero(codes == code)
        around = density(cells[own])[cells[own]]
        itself = len(own) > 3  # or a row with nothing near would stand out
        shares = (around - itself) / (everyone[cells[own]] - 0.9 * itself)
        peak = (around * shares).argmax()
        usual = min(0.9, len(own) / sizes.sum())
        if np.quantile(shares, 0.6) >= usual + _STANDS_OUT * (1 - usual):
            distances = np.hypot(*(seen[own] - seen[own[peak]]).T)
            found[code] = np.median(frame.sample[own[distances <= np.quantile(distances, 0.7)]], axis=0)
    present = np.count_nonzero(sizes)
    return found if 2 * len(found) > present or present > _FEW else {}


def radius(frame: Frame, rows: Array, point: Array) -> float:
    """The distance from a point within which half of these rows of the frame's sample lie."""
    return float(np.median(np.linalg.norm(frame.sample[rows] - point, axis=1))) if rows.any() else 0.0
