"""Cutting a picture into small clumps: the basins of its smoothed density on a grid."""

from __future__ import annotations

from itertools import product

import numpy as np

from glyphfold.dataset import Array, grouped

_ROWS_PER_CLUMP, _MOST_CLUMPS = 25, 150
_FRAME = 4.0  # radii from the middle; rows beyond that are cut on a grid of their own
_SMOOTHING = 1.5  # the bandwidth, in cells
_DEEPEST = 8
# Noise smoothed at `factor · radius / count^(1/dims)` has about `count` peaks.
_BANDWIDTH_FACTOR = {1: 0.45, 2: 0.5, 3: 0.45}


def find_clumps(positions: Array) -> Array:
    """Each row's clump, numbered from 0, or −1 for a row that lies far from every clump.

    A clump with far more than its share of the rows is cut again, at its own scale.
    """
    total = len(positions)
    usual, fewest = max(_ROWS_PER_CLUMP, total / _MOST_CLUMPS), max(6, min(12, total // 300), total // 2000)
    clumps, count = np.full(total, -1, np.int32), 0
    waiting = [(np.arange(total), 0)]
    while waiting:
        rows, depth = waiting.pop()
        points = np.array(positions.take(rows, axis=0).T, float, order="C")
        basins, outside = _basins(points, max(2 if depth else 10, len(rows) / usual), fewest, not depth)
        if depth and np.bincount(basins + 1).max() > 0.9 * len(rows) and not outside.any():
            basins = _halves(points, fewest)
        for members in grouped(basins + 1)[1:]:
            if 3 * usual < len(members) and depth < _DEEPEST and (not depth or len(members) < len(rows)):
                waiting.append((rows[members], depth + 1))
            elif len(members):
                clumps[rows[members]], count = count, count + 1
        if np.count_nonzero(outside) >= fewest and depth < _DEEPEST:
            waiting.append((rows[outside], depth + 1))
    return clumps


def middle_and_radius(points: Array) -> tuple[Array, float]:
    """Of points given axis by axis: their mean and their spread about it, the farthest fiftieth apart."""
    middle = points.mean(axis=1)
    for _ in range(2):
        squares = np.square(points - middle[:, None]).sum(axis=0)
        last = int(0.98 * (len(squares) - 1))
        near = squares <= np.partition(squares, last)[last]
        middle = points @ near / np.count_nonzero(near)
    return middle, float(np.sqrt(np.square(points - middle[:, None]).sum(axis=0)[near].mean()))


def _basins(points: Array, wanted: float, fewest: int, strays: bool) -> tuple[Array, Array]:
    """Each point's basin or −1, and which points lie outside the grid.

    A basin of too few points joins the nearest other, unless `strays` are allowed and that is far away.
    """
    from scipy.ndimage import gaussian_filter
    from scipy.spatial import cKDTree

    dims, total = points.shape
    middle, radius = middle_and_radius(points)
    points = points - middle[:, None]
    if radius <= 1e-12 * np.abs(middle).max():  # nearly all are one point
        outside = np.abs(points).max(axis=0) > 1e-9 * np.abs(middle).max()
        return -outside.astype(np.int64), outside
    outside = np.abs(points).max(axis=0) > _FRAME * radius
    cell = _BANDWIDTH_FACTOR[dims] * radius / wanted ** (1 / dims) / _SMOOTHING
    cells = np.floor(points[:, ~outside] / cell).astype(np.int64)
    cells -= cells.min(axis=1, keepdims=True) - 1  # an empty border, so that every cell has all neighbours
    shape = tuple(cells.max(axis=1) + 2)
    homes = np.ravel_multi_index(tuple(cells), shape)
    counts = np.bincount(homes, minlength=int(np.prod(shape)))
    occupied = np.flatnonzero(counts)
    density = gaussian_filter(counts.reshape(shape).astype(float), _SMOOTHING, mode="constant")
    found = np.unique_inverse(_peaks(density, occupied)).inverse_indices
    sizes = np.bincount(found, counts[occupied])
    if sizes.max() < fewest:
        found[:] = 0
    elif (small := sizes[found] < fewest).any():
        places = np.transpose(np.unravel_index(occupied, shape))
        gaps, nearest = cKDTree(places[~small]).query(places[small])
        found[small] = np.where(strays & (gaps * cell > radius), -1, found[~small][nearest])
    counts[occupied] = found
    basins = np.full(total, -1)
    basins[~outside] = counts[homes]
    return basins, outside


def _peaks(density: Array, starts: Array) -> Array:
    """Where steepest ascent ends, from each of some cells. Cells are positions in the flat grid."""
    moves = np.array(list(product((0, -1, 1), repeat=density.ndim)))
    steps = moves @ (np.array(density.strides) // density.itemsize)
    lengths = np.maximum(1, np.linalg.norm(moves, axis=1))
    heights, at, climbing = density.ravel(), starts.copy(), np.arange(len(starts))
    while len(climbing):
        cells, which = np.unique_inverse(at[climbing])
        rises = heights.take(cells[:, None] + steps, mode="clip") - heights[cells, None]
        step = steps[np.argmax(rises / lengths, axis=1)][which]
        at[climbing] += step
        climbing = climbing[step != 0]
    return at


def _halves(points: Array, fewest: int) -> Array:
    """A clump with one peak is cut across its longest axis."""
    centred = points - points.mean(axis=1, keepdims=True)
    beyond = np.linalg.eigh(centred @ centred.T)[1][:, -1] @ centred > 0
    enough = fewest <= np.count_nonzero(beyond) <= len(beyond) - fewest
    return np.asarray(beyond & enough, np.int64)


def adjacency(positions: Array, clumps: Array) -> tuple[Array, Array]:
    """For each pair of clumps: whether no wide empty space parts them, and whether their means lie near."""
    from scipy.spatial import cKDTree

    dims, count = positions.shape[1], clumps.max() + 1
    middle, radius = middle_and_radius(np.array(positions.T, float))
    cell = max(0.06 if dims < 3 else 0.1, 1.5 / len(positions) ** (1 / max(2, dims))) * radius or 1.0
    held = np.unique(np.column_stack([np.floor((positions - middle) / cell), clumps]), axis=0)
    pairs = held[:, -1].astype(int)[cKDTree(held[:, :-1]).query_pairs(2.1, output_type="ndarray")]
    touch = np.zeros((count, count), bool)
    touch[pairs[:, 0], pairs[:, 1]] = True
    # Where rows lie thinly, their nearest rows say more than cells do.
    gaps, nearest = cKDTree(positions).query(positions, [*range(1, min(8, len(positions)) + 1)])
    touch[clumps[np.nonzero(gaps <= radius)[0]], clumps[nearest[gaps <= radius]]] = True
    means = np.array([positions[rows].mean(axis=0) for rows in grouped(clumps)])
    return touch | touch.T, np.linalg.norm(means[:, None] - means, axis=2) < 0.6 * radius
