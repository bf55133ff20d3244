"""A kd-tree whose nodes know their class."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from glyphfold.api import Array, compiled

Point = tuple[float, ...]
"""Its length is part of its type, so that loops over the axes unroll and its values stay in registers."""

START, STOP, CHILD, PARENT, AXIS, CLASS = range(6)
MIXED = -1

_LEAF = 16


class Tree(NamedTuple):
    """Rows in the order of the leaves. A node's two children are neighbours, the first at an odd place."""

    points: Array
    labels: Array
    leaves: Array
    """Each row's leaf."""
    nodes: Array
    boxes: Array
    """For each node, its rows' least values, their greatest, and where it is split."""


def new_stack() -> Array:
    return np.empty(1 << 15, np.int64)  # halving a float's range along each of 8 axes cannot go deeper


def planted(points: Array, labels: Array) -> tuple[Tree, Array]:
    """A tree of the points, which it reorders in place, and where each of them was."""
    size, width = points.shape
    nodes, boxes = np.empty((2 * size, 6), np.int32), np.empty((2 * size, 2 * width + 1))
    tree = Tree(points, np.empty(size, np.int32), np.empty(size, np.int32), nodes, boxes)
    order = np.arange(size)
    count = _build(tree, (0.0,) * width, labels, order, new_stack())
    return tree._replace(nodes=nodes[:count]), order


@compiled()
def _build(tree: Tree, origin: Point, labels: Array, order: Array, stack: Array) -> int:
    """Split each box in the middle of its longest side, which ties and outliers do not upset."""
    points, nodes, boxes, width = tree.points, tree.nodes, tree.boxes, len(origin)
    nodes[0, START], nodes[0, STOP], stack[0], top, count = 0, len(points), 0, 1, 1
    while top:
        top -= 1
        node = stack[top]
        start, stop, axis = np.uint64(nodes[node, START]), np.uint64(nodes[node, STOP]), 0
        for a in range(width):
            low = high = points[start, a]
            for i in range(start, stop):
                low, high = min(low, points[i, a]), max(high, points[i, a])
            boxes[node, a], boxes[node, width + a] = low, high
            if high - low > boxes[node, width + axis] - boxes[node, axis]:
                axis = a
        low, high = boxes[node, axis], boxes[node, width + axis]
        if stop - start <= _LEAF or not low < high:
            nodes[node, CHILD], nodes[node, CLASS] = 0, labels[order[start]]
            for i in range(start, stop):
                tree.leaves[i], tree.labels[i] = node, labels[order[i]]
                if tree.labels[i] != nodes[node, CLASS]:
                    nodes[node, CLASS] = MIXED
            continue
        middle, split = low / 2 + high / 2 if low / 2 + high / 2 > low else high, start
        for i in range(start, stop):
            below = points[i, axis] < middle
            for a in range(width):
                points[i, a], points[split, a] = points[split, a], points[i, a]
            order[i], order[split] = order[split], order[i]
            split += np.uint64(below)
        nodes[node, CHILD], nodes[node, AXIS], boxes[node, 2 * width] = count, axis, middle
        nodes[count, START], nodes[count, STOP], nodes[count, PARENT] = start, split, node
        nodes[count + 1, START], nodes[count + 1, STOP], nodes[count + 1, PARENT] = split, stop, node
        stack[top], stack[top + 1] = count + 1, count
        top, count = top + 2, count + 2
    for node in range(count - 1, -1, -1):
        child = nodes[node, CHILD]
        if child:
            alike = nodes[child, CLASS] == nodes[child + 1, CLASS]
            nodes[node, CLASS] = nodes[child, CLASS] if alike else MIXED
    return count
