"""Groups in few dimensions, by searching kd-trees."""

from __future__ import annotations

from math import inf

import numpy as np

from glyphfold.api import Array, Space, blocks, grouped, in_threads, is_sparse, shares
from glyphfold_plugins.criteria.compactness import by_blocks
from glyphfold_plugins.criteria.compactness.relation import (
    TIED_WORK,
    Relation,
    TooManyTiesError,
    leaders,
    tolerance,
)

NARROW, WIDE = 3, 8
"""Points are padded to one of these widths, for each of which the kernels are compiled."""

_BLOCK = 8192
_WORK_PER_ROW = 30_000  # ordinary rows take under a thousand


def suit(space: Space, rows: int, limited: bool) -> bool:
    """Whether trees can measure so many rows, beat blocks at it and, if `limited`, take only seconds."""
    distance = space.distance
    if distance is None or distance.norm is None or distance.nominal or is_sparse(space.points):
        return False
    if (width := space.points.shape[1]) <= NARROW:
        return rows > by_blocks.AT_ONCE
    # Each further dimension about doubles a search.
    return width <= WIDE and rows > 10_000 and (not limited or rows * 2**width <= 2e7)


def relate(space: Space, kept: Array | None, limited: bool) -> Relation:
    """The relation among the `kept` rows. If `limited`, it gives up where ties make it slow."""
    from glyphfold_plugins.criteria.compactness import tree_kernels as kernels
    from glyphfold_plugins.criteria.compactness.tree import new_stack, planted

    distance, rows = space.distance, slice(None) if kept is None else kept
    assert distance is not None and distance.norm is not None
    labels, width = space.labels[rows].astype(np.int32), space.points.shape[1]
    size, origin = len(labels), (0.0,) * (NARROW if width <= NARROW else WIDE)
    points = np.zeros((size, len(origin)))
    points[:, :width] = space.points[rows]
    rooted = distance.norm == 2 and not distance.squared
    rule = kernels.DistanceRule(origin, float(distance.norm), rooted, *tolerance(space))
    tree, order = planted(points, labels)
    reach, _, shell = balls = kernels.Balls(np.empty(size), np.empty(size, np.int64), np.zeros(size, bool))
    allowance = _BLOCK * max(_WORK_PER_ROW, TIED_WORK / size) if limited else inf

    def find_shell(part: slice) -> None:
        twice = np.arange(part.start, part.stop).repeat(2).reshape(-1, 2)
        if not kernels.find_shell(tree, rule, twice, allowance, balls, kernels.Scratch.of(tree)):
            raise TooManyTiesError

    in_threads(find_shell, shares(size, 512, _BLOCK), "Finding the shell")
    group, leaves = np.arange(size), np.empty(size, np.int64)

    def join(members: Array) -> Array:
        hubs = members[shell[members]]
        hub_tree, shuffled = planted(points.take(hubs, axis=0), np.zeros(len(hubs), np.int32))
        hubs = hubs[shuffled]
        leaves[hubs], joined = hub_tree.leaves, np.zeros(len(hub_tree.nodes), bool)
        links, count = np.empty((len(members), 2), np.int64), 0
        for part in blocks(len(members), 8 * _BLOCK):
            count += kernels.join(
                points,
                members[part],
                balls,
                hub_tree,
                hubs,
                leaves,
                rule,
                joined,
                group,
                links[count:],
                new_stack(),
            )
        return links[:count]

    with_ball = np.flatnonzero(reach > 0)
    classes = [with_ball[rows] for rows in grouped(tree.labels[with_ball])]
    links = in_threads(join, [members for members in classes if len(members)], "Joining groups")
    back = np.empty(size, np.int64)
    back[order] = np.arange(size)
    pairs = order[np.vstack([np.empty((0, 2), np.int64), *links])]
    return Relation(order[leaders(group)][back], shell[back], (reach > 0)[back], pairs)
