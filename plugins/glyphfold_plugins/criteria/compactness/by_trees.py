"""Groups in few dimensions, by searching kd-trees."""

from __future__ import annotations

from math import inf

import numpy as np

from glyphfold.api import Array, Space, blocks, in_threads
from glyphfold_plugins.criteria.compactness.relation import TIED_WORK, Relation, TooManyTiesError, tolerance

NARROW, WIDE = 3, 8
"""Points are padded to one of these widths, for each of which the kernels are compiled."""

_BLOCK = 8192


def relate(space: Space, kept: Array | None, limited: bool) -> Relation:
    """The relation among the `kept` rows. If `limited`, it gives up where ties make it slow."""
    from glyphfold_plugins.criteria.compactness import tree_kernels as kernels

    distance, rows = space.distance, slice(None) if kept is None else kept
    assert distance is not None and distance.norm is not None
    labels, width = space.labels[rows].astype(np.int32), space.points.shape[1]
    size, axes = len(labels), (0,) * (NARROW if width <= NARROW else WIDE)
    points = np.zeros((size, len(axes)))
    points[:, :width] = space.points[rows]
    gauge = kernels.Gauge(
        axes, float(distance.norm), distance.norm == 2 and not distance.squared, *tolerance(space)
    )
    tree, order = kernels.planted(points, labels, gauge)
    reach, anchor, shell = np.empty(size), np.empty(size, np.int64), np.zeros(size, bool)
    balls = kernels.Balls(reach, anchor, shell)
    allowance = _BLOCK * max(16_000, TIED_WORK / size) if limited else inf

    def find_shell(part: slice) -> None:
        if not kernels.find_shell(tree, gauge, part.start, part.stop, allowance, balls, kernels.room(size)):
            raise TooManyTiesError

    in_threads(find_shell, blocks(size, _BLOCK), "Finding the shell")
    group, places = np.arange(size), np.empty(size, np.int64)

    def join(members: Array) -> Array:
        hubs = members[shell[members]]
        shell_tree, shuffled = kernels.planted(
            points.take(hubs, axis=0), np.zeros(len(hubs), np.int32), gauge
        )
        hubs = hubs[shuffled]
        places[hubs] = np.arange(len(hubs))
        joined, links, count = np.zeros(2 * len(hubs), bool), np.empty((len(members), 2), np.int64), 0
        stack = kernels.room(0)[0]
        for part in blocks(len(members), 8 * _BLOCK):
            count += kernels.join(
                points, members[part], balls, places, shell_tree, hubs, gauge, joined, group, links[count:], stack
            )
        return links[:count]

    with_ball = np.flatnonzero(reach > 0)
    codes = tree.labels[with_ball].astype(np.min_scalar_type(labels.max()))
    classes = np.split(with_ball[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes))[:-1])
    links = in_threads(join, [members for members in classes if len(members)], "Joining groups")
    while not np.array_equal(above := group[group], group):
        group = above
    back = np.empty(size, np.int64)
    back[order] = np.arange(size)
    pairs = order[np.vstack([np.empty((0, 2), np.int64), *links])]
    return Relation(order[group][back], shell[back], (reach > 0)[back], pairs)
