"""What either way of finding groups returns, and how repeated rows are spared the work."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from glyphfold.api import Array, Space, blocks, grouped, is_sparse

TIED_WORK = 1e10
"""Distances to compare, some seconds' worth, before rows are given up as too tied to be scored exactly."""


class TooManyTiesError(Exception):
    """So many rows are about equally near that the work has become quadratic, or worse."""


class Relation(NamedTuple):
    group: Array
    """For each row, some row of its group; the same for the whole group."""
    shell: Array
    has_ball: Array
    links: Array

    def with_twins(self, kept: Array, twins: Array) -> Relation:
        """For all rows, where row i repeats `kept[twins[i]]`. Twins with a ball are related."""
        rows, has_ball = np.arange(len(twins)), self.has_ball[twins]
        repeats = np.flatnonzero(has_ball & (kept[twins] != rows))
        links = np.vstack([kept[self.links], np.column_stack([repeats, kept[twins[repeats]]])])
        return Relation(np.where(has_ball, kept[self.group[twins]], rows), self.shell[twins], has_ball, links)


def distinct(space: Space) -> tuple[Array | None, Array]:
    """Rows that differ in place or class (None if all do), and the position among them of each row's twin."""
    nothing = None, np.empty(0, int)
    if space.distance is None:
        return nothing
    points, labels = space.points, space.labels
    # Equal rows get equal keys, so a sort brings them together; neighbours are then compared in full.
    direction = np.sin(np.arange(1.0, points.shape[1] + 1))
    keys = points @ direction if is_sparse(points) else np.einsum("ij,j->i", points, direction)
    if np.diff(np.sort(keys)).all():
        return nothing
    order = np.argsort(keys)
    order = order[np.concatenate(grouped(labels[order]))]
    new = np.concatenate([[True], (np.diff(keys[order]) != 0) | (np.diff(labels[order]) != 0)])
    alike = np.flatnonzero(~new)
    for part in blocks(len(alike), (1 << 21) * len(labels) // max(1, points.size)):
        new[alike[part]] = (points[order[alike[part]]] != points[order[alike[part] - 1]]).sum(axis=1) > 0
    twins = np.empty(len(order), int)
    twins[order] = np.cumsum(new) - 1
    return np.minimum.reduceat(order, np.flatnonzero(new)), twins


def leaders(parents: Array) -> Array:
    """The row that each one's chain of parents ends in."""
    while not np.array_equal(above := parents[parents], parents):
        parents = above
    return parents


def tolerance(space: Space) -> tuple[float, float]:
    """`space.tie`, as a factor and a constant for the kernels."""
    return float(space.tie(1.0) - space.tie(0.0)), float(space.tie(0.0))
