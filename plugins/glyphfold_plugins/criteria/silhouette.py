"""The silhouette (Rousseeuw, 1987), with the classes as clusters."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Criterion, Measurement, NotApplicableError, Pair, Space, grouped

_AMPLE = 10_000  # rows in each class, beyond which shuffled labels score 0 to within 0.01
_SUMMARISED_ROWS = 5000
_CELLS = {1: 64, 2: 12, 3: 6}  # along each axis of a class
_SAMPLED_ROWS = 6000


def silhouette(pair: Pair) -> Measurement:
    """How much nearer each row is, on average, to its own class than to the nearest other class."""
    classes = [rows for rows in grouped(pair.labels) if len(rows)]
    if len(classes) < 2:
        raise NotApplicableError("It needs two classes or more.")
    sizes, rows = np.array([len(members) for members in classes]), pair.queries
    labels = (np.cumsum(np.bincount(pair.labels) > 0) - 1)[pair.labels[rows]]
    own = np.arange(len(rows)), labels
    if len(rows) == len(pair) or len(pair) <= _SUMMARISED_ROWS:
        means = _mean_distances(pair.layout, rows, classes)
    elif pair.is_original or pair.positions.shape[1] not in _CELLS:
        most = max(500, _SAMPLED_ROWS // len(classes))  # the rows are in a random order
        means = _mean_distances(pair.layout, rows, [members[:most] for members in classes])
    else:
        means = _mean_distances_to_cells(pair.positions, rows, classes)
        means[own] *= sizes[labels] / np.maximum(sizes[labels] - 1, 1)  # a row is not its own classmate
    within, means[own] = means[own], np.inf
    between = means.min(axis=1)
    larger = np.maximum(within, between)
    per_row = (sizes[labels] > 1) * (between - within) / np.where(larger > 0, larger, 1)
    return Measurement.of_rows(pair, per_row, chance=0.0 if sizes.min() >= _AMPLE else np.nan)


def _mean_distances(space: Space, rows: Array, classes: list[Array]) -> Array:
    """From each of `rows` to the other rows of each class."""
    members, sizes = np.concatenate(classes), np.array([len(own) for own in classes])
    starts = np.cumsum(sizes) - sizes
    totals = space.map_distances(
        lambda _, distances: np.add.reduceat(distances, starts, axis=1), rows, to=space.take(members)
    )
    own = np.full(len(space), -1)
    own[members] = np.repeat(np.arange(len(classes)), sizes)
    return np.asarray(totals / np.maximum(sizes - (own[rows, None] == np.arange(len(classes))), 1))


def _mean_distances_to_cells(positions: Array, rows: Array, classes: list[Array]) -> Array:
    """`_mean_distances` in a large layout, with each class summed up by the cells of a grid."""
    means, asked = np.empty((len(rows), len(classes))), positions.take(rows, axis=0)
    unit = np.ptp(asked) or 1.0
    for column, members in enumerate(classes):
        origin = positions[members[0]]
        centres, variances, counts = _cells((positions.take(members, axis=0) - origin).T.copy() / unit)
        # A cell's rows are on average farther away than its centre, by their variance across the line to it.
        squares = (centres**2).sum(axis=0) + variances * (1 - 1 / len(centres))
        ends = np.vstack([-2 * centres, squares, np.ones(len(counts))], dtype=np.float32)
        points = (asked - origin) / unit
        starts = np.column_stack([points, np.ones(len(rows)), np.einsum("ij,ij->i", points, points)])
        squares = starts.astype(np.float32) @ ends
        totals = np.sqrt(np.abs(squares, out=squares), out=squares) @ counts.astype(np.float32)
        means[:, column] = totals / len(members)
    return means


def _cells(axes: Array) -> tuple[Array, Array, Array]:
    """The centre (by axis), variance and rows of each cell of a grid that follows the points' quantiles."""
    side, count = _CELLS[len(axes)], axes.shape[1]
    if count <= 2 * side ** len(axes):
        return axes, np.zeros(count), np.ones(count)
    cell = np.zeros(count, np.int16)
    for axis in axes:
        sample = np.sort(axis[:1000])
        cell *= side
        # Cosine spacing gives the long tails more cells than equal counts would.
        for edge in sample[((1 - np.cos(np.arange(1, side) * np.pi / side)) / 2 * len(sample)).astype(int)]:
            cell += axis > edge
    cell, counts = cell.astype(np.intp), np.bincount(cell)
    used = np.flatnonzero(counts)
    centres = np.array([np.bincount(cell, axis)[used] for axis in axes]) / counts[used]
    squares = np.bincount(cell, np.einsum("ij,ij->j", axes, axes))[used] / counts[used]
    return centres, np.maximum(squares - (centres**2).sum(axis=0), 0), counts[used].astype(float)


PLUGIN = Criterion(
    "silhouette",
    silhouette,
    reads_labels=True,
    needs_layout=False,
    bounds=(-1, 1),
    aspect="classes",
    priority=63,
    thread_safe=True,
)
