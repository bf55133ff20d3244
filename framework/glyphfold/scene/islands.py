"""Which of a picture's gaps the data has: a line round each island, and bridges between its pieces."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array
from glyphfold.scene.frame import Frame

_LEAST_PIECE = 0.004
"""Of all the rows. A smaller piece of an island is a few strays."""
_SIDE = 220
"""Cells along the side of the grid on which outlines are traced."""


def outlines_and_bridges(frame: Frame, islands: Array) -> tuple[tuple[Array, ...], Array]:
    """`islands` has each row's island, or −1. The results are in the frame's units.

    Only a flat layout has outlines: closed paths. Bridges are segments × 2 ends × 3.
    """
    of_rows = islands[frame.sample_rows]
    reach = float(np.clip(2.4 * np.sqrt(frame.area / max(1, len(of_rows))), 0.035, 0.12))
    pieces = np.zeros(len(of_rows), int)
    bridges: list[Array] = []
    for island in np.unique(of_rows[of_rows >= 0]):
        own = np.flatnonzero(of_rows == island)
        pieces[own] = _pieces(frame.sample[own], 0.8 * reach, max(8, _LEAST_PIECE * len(of_rows)))
        own = own[pieces[own] > 0]
        bridges += [
            ends
            for ends in _joins(frame.sample[own], pieces[own])
            if np.linalg.norm(ends[1] - ends[0]) > 2 * reach
        ]
    settled = pieces > 0
    flat = len(frame.axes) == 2 and settled.any()
    return _outlines(frame.sample[settled, :2], of_rows[settled], reach) if flat else (), np.reshape(
        bridges, (-1, 2, 3)
    )


def _pieces(points: Array, cell: float, least: float) -> Array:
    """Each point's set of touching cells, from 1; or 0 if that has too few points and is not the largest."""
    from scipy import ndimage

    cells = ((points - points.min(axis=0)) / cell).astype(np.intp)
    occupied = np.zeros(cells.max(axis=0) + 1, bool)
    occupied[tuple(cells.T)] = True
    pieces = ndimage.label(occupied, np.ones((3, 3, 3)))[0][tuple(cells.T)]
    sizes = np.bincount(pieces)
    return np.where(sizes[pieces] >= min(least, sizes.max()), pieces, 0)


def _joins(points: Array, pieces: Array) -> list[Array]:
    """The shortest segments that join all the pieces (Prim's algorithm)."""
    from scipy.spatial import cKDTree

    gaps, nearest, found = np.full(len(points), np.inf), np.zeros_like(points), []
    joined, latest = np.zeros(len(points), bool), pieces == pieces[0]
    while not (joined := joined | latest).all():
        distances, at = cKDTree(points[latest]).query(points[~joined])
        closer = distances < gaps[~joined]
        rows = np.flatnonzero(~joined)[closer]
        gaps[rows], nearest[rows] = distances[closer], points[latest][at[closer]]
        end = np.where(joined, np.inf, gaps).argmin()
        found.append(np.array([nearest[end], points[end]]))
        latest = pieces == pieces[end]
    return found


def _outlines(points: Array, islands: Array, reach: float) -> tuple[Array, ...]:
    """Round the land that is within `reach` of an island's rows, and nearer to them than to any others."""
    from contourpy import contour_generator
    from scipy import ndimage

    low = points.min(axis=0) - 3 * reach
    cell = (np.ptp(points, axis=0).max() + 6 * reach) / _SIDE
    grid = np.full((_SIDE, _SIDE), -1)
    grid[tuple(((points - low) / cell).astype(np.intp).T[::-1])] = islands
    distances, nearest = ndimage.distance_transform_edt(grid < 0, return_indices=True)
    land, found = np.where(distances * cell <= reach, grid[tuple(nearest)], -1), []
    for island in np.unique(islands):
        smooth = ndimage.gaussian_filter((land == island).astype(np.float32), 0.5 * reach / cell)
        for path in contour_generator(z=smooth).lines(0.57):  # above a half, so that neighbours do not touch
            x, y = (low + (np.asarray(path) + 0.5) * cell).T
            if x[:-1] @ y[1:] - x[1:] @ y[:-1] > 0:  # anticlockwise: not a lake
                found.append(np.column_stack([x, y, 0 * x]))
    return tuple(found)
