"""A kd-tree, and the searches of compactness on it. Under norm 2, distances here are squared."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from glyphfold.api import Array, compiled

_LEAF = 24
_DEPTH = 1 << 15  # halving a float's range along each of 8 axes cannot go deeper
_RECENT = 8  # rows before this one that are tried for a short link
_START, _STOP, _CHILD, _PARENT, _AXIS, _CLASS = range(6)
_STREAK = 4
_MIXED = -1

# These allocate nothing, and counting references to arrays that threads share would slow them badly.
_kernel, _inlined = compiled(_nrt=False), compiled(_nrt=False, forceinline=True)


class Gauge(NamedTuple):
    """How distances are measured and compared."""

    axes: tuple[int, ...]
    """Only its length counts: as part of the type, it lets loops over the axes unroll."""
    norm: float
    rooted: bool
    """Ties are judged on the square roots."""
    relative: float
    absolute: float


class Tree(NamedTuple):
    """Rows in the order of the leaves. A node's two children are neighbours, the first at an odd place."""

    points: Array
    labels: Array
    leaves: Array
    """Each row's leaf."""
    nodes: Array
    boxes: Array
    """For each node, its rows' least values, their greatest, and where it is split."""


class Balls(NamedTuple):
    """For each row of a tree."""

    reach: Array
    """Its radius, less rounding."""
    anchor: Array
    """A shell row in its ball."""
    shell: Array


def room(rows: int) -> Array:
    """A stack, and three lists of rows."""
    return np.empty((4, max(rows + 1, _DEPTH)), np.int64)


def planted(points: Array, labels: Array, gauge: Gauge) -> tuple[Tree, Array]:
    """A tree of the points, which it reorders in place, and where each of them was."""
    size, width = points.shape
    nodes, boxes = np.empty((2 * size, 6), np.int32), np.empty((2 * size, 2 * width + 1))
    tree = Tree(points, np.empty(size, np.int32), np.empty(size, np.int32), nodes, boxes)
    order = np.arange(size)
    _build(tree, gauge, labels, order, np.empty(_DEPTH, np.int64))
    return tree, order


@_kernel
def _build(tree: Tree, gauge: Gauge, labels: Array, order: Array, stack: Array) -> None:
    """Split each box in the middle of its longest side, which ties and outliers do not upset."""
    points, nodes, boxes, width = tree.points, tree.nodes, tree.boxes, len(gauge.axes)
    nodes[0, _START], nodes[0, _STOP], stack[0], top, count = 0, len(points), 0, 1, 1
    while top:
        top -= 1
        node = stack[top]
        start, stop, axis = np.uint64(nodes[node, _START]), np.uint64(nodes[node, _STOP]), 0
        for a in range(width):
            low = high = points[start, a]
            for i in range(start, stop):
                low, high = min(low, points[i, a]), max(high, points[i, a])
            boxes[node, a], boxes[node, width + a] = low, high
            if high - low > boxes[node, width + axis] - boxes[node, axis]:
                axis = a
        low, high = boxes[node, axis], boxes[node, width + axis]
        if stop - start <= _LEAF or not low < high:
            nodes[node, _CHILD], nodes[node, _CLASS] = 0, labels[order[start]]
            for i in range(start, stop):
                tree.leaves[i], tree.labels[i] = node, labels[order[i]]
                if tree.labels[i] != nodes[node, _CLASS]:
                    nodes[node, _CLASS] = _MIXED
            continue
        middle, split = low / 2 + high / 2 if low / 2 + high / 2 > low else high, start
        for i in range(start, stop):
            below = points[i, axis] < middle
            for a in range(width):
                points[i, a], points[split, a] = points[split, a], points[i, a]
            order[i], order[split] = order[split], order[i]
            split += np.uint64(below)
        nodes[node, _CHILD], nodes[node, _AXIS], boxes[node, 2 * width] = count, axis, middle
        nodes[count, _START], nodes[count, _STOP], nodes[count, _PARENT] = start, split, node
        nodes[count + 1, _START], nodes[count + 1, _STOP], nodes[count + 1, _PARENT] = split, stop, node
        stack[top], stack[top + 1] = count + 1, count
        top, count = top + 2, count + 2
    for node in range(count - 1, -1, -1):
        child = nodes[node, _CHILD]
        if child:
            alike = nodes[child, _CLASS] == nodes[child + 1, _CLASS]
            nodes[node, _CLASS] = nodes[child, _CLASS] if alike else _MIXED


@_inlined
def _fields(nodes: Array, node: int) -> tuple[int, int, int, int, int]:
    at = np.uint64(node)
    return nodes[at, _START], nodes[at, _STOP], nodes[at, _CHILD], nodes[at, _AXIS], nodes[at, _CLASS]


@_inlined
def _added(total: float, gap: float, norm: float) -> float:
    return total + gap if norm == 1 else total + gap * gap if norm == 2 else max(total, gap)


@_inlined
def _between(points: Array, i: int, others: Array, j: int, gauge: Gauge) -> float:
    total = 0.0
    for a in range(len(gauge.axes)):
        total = _added(total, abs(points[np.uint64(i), a] - others[np.uint64(j), a]), gauge.norm)
    return total


@_inlined
def _to_box(points: Array, i: int, boxes: Array, node: int, gauge: Gauge) -> float:
    total, width = 0.0, len(gauge.axes)
    for a in range(width):
        x, box = points[np.uint64(i), a], np.uint64(node)
        total = _added(total, abs(x - min(max(x, boxes[box, a]), boxes[box, width + a])), gauge.norm)
    return total


@_inlined
def _nudged(distance: float, way: float, gauge: Gauge) -> float:
    """The furthest that a distance can be raised (`way` 1) or lowered (−1) and still tie with itself."""
    plain = np.sqrt(distance) if gauge.rooted else distance
    plain = max(0.0, plain + way * (plain * gauge.relative + gauge.absolute))
    return plain * plain if gauge.rooted else plain


@_inlined
def _climbed(
    points: Array, i: int, within: float, nodes: Array, boxes: Array, node: int, gauge: Gauge
) -> tuple[int, int]:
    """The next ancestor whose split passes `within` reach of a point, and its other child; −1 at the root."""
    while node:
        parent = np.uint64(nodes[np.uint64(node), _PARENT])
        gap = points[np.uint64(i), np.uint64(nodes[parent, _AXIS])] - boxes[parent, 2 * len(gauge.axes)]
        if _added(0.0, abs(gap), gauge.norm) <= within or (gap < 0) != (node & 1):
            return np.int64(parent), ((node - 1) ^ 1) + 1
        node = np.int64(parent)
    return 0, -1


@_kernel
def _nearest(
    tree: Tree, gauge: Gauge, target: int, row: int, reach: float, best: float, stack: Array, found: Array
) -> tuple[int, float, int]:
    """The rows nearest to `target`, which are no further than `best`: their number, distance, and the work.

    For `row` itself they are sought in other classes; for an enemy, in the row's class, within its `reach`.
    """
    points, labels, leaves, nodes, boxes = tree
    label, friends, bounded = labels[row], target != row, reach < np.inf
    limit, count, work = _nudged(best, 1.0, gauge), 0, 0
    above = node = np.int64(leaves[target])
    while node >= 0:
        stack[0], top = node, 1
        while top:
            top, work = top - 1, work + 4
            node = stack[top]
            start, stop, child, axis, kind = _fields(nodes, node)
            unwanted = (kind != _MIXED) & ((kind == label) != friends)
            if unwanted | (_to_box(points, target, boxes, node, gauge) > limit):
                continue
            if bounded and _to_box(points, row, boxes, node, gauge) >= reach:
                continue
            if child:
                upper = points[target, axis] >= boxes[node, 2 * len(gauge.axes)]
                stack[top], stack[top + 1], top = child + 1 - upper, child + upper, top + 2
                continue
            work += stop - start
            for j in range(np.uint64(start), np.uint64(stop)):
                distance = _between(points, target, points, j, gauge)
                if distance > limit or (labels[j] == label) != friends:
                    continue
                if not bounded or _between(points, row, points, j, gauge) < reach:
                    found[count], count = j, count + 1
                    if distance < best:
                        best, limit = distance, _nudged(distance, 1.0, gauge)
        above, node = _climbed(points, target, limit, nodes, boxes, above, gauge)
    kept = 0
    for k in range(count):
        found[kept] = found[k]
        kept += _between(points, target, points, found[k], gauge) <= limit
    return kept, best, work


@_kernel
def find_shell(
    tree: Tree, gauge: Gauge, start: int, stop: int, allowance: float, balls: Balls, room: Array
) -> bool:
    """Fill in some rows of `balls`. False if that takes more work than the `allowance`."""
    points, labels, (reach, anchor, shell) = tree.points, tree.labels, balls
    stack, enemies, witnesses, closest = room[0], room[1], room[2], room[3]
    enemy, streak, held = start, 0, 0  # one row's enemy is a good first guess at the next one's
    for row in range(start, stop):
        known = _between(points, row, points, enemy, gauge) if labels[enemy] != labels[row] else np.inf
        count, radius, work = _nearest(tree, gauge, row, row, np.inf, known, stack, enemies)
        streak = streak + 1 if row > start and enemies[0] == enemy and labels[row] == labels[row - 1] else 0
        enemy, reach[row], allowance = enemies[0], _nudged(radius, -1.0, gauge), allowance - work
        if streak == _STREAK:
            # Where classes lie apart, long runs of rows share an enemy, and their balls all hold the
            # rows of the whole class that are nearest to it.
            held, _, work = _nearest(tree, gauge, enemy, row, np.inf, np.inf, stack, closest)
            allowance -= work
        for k in range(count if reach[row] > 0 else 0):
            found, marked, work = closest, held if k == 0 and streak >= _STREAK else 0, held
            for m in range(marked):
                if _between(points, row, points, closest[m], gauge) >= reach[row]:
                    marked = 0
            if not marked:
                found, known = witnesses, _between(points, enemies[k], points, row, gauge)
                marked, _, work = _nearest(tree, gauge, enemies[k], row, reach[row], known, stack, found)
            for m in range(marked):
                if not shell[found[m]]:  # writing only once keeps the threads' caches in step
                    shell[found[m]] = True
            anchor[row], allowance = found[0], allowance - work
            if allowance < 0:
                break
        if allowance < 0:
            return False
    return True


@_inlined
def _root(group: Array, row: int) -> int:
    while group[row] != row:
        group[row] = group[group[row]]
        row = group[row]
    return row


@_inlined
def _link(group: Array, row: int, other: int, links: Array, count: int) -> int:
    """Put two rows in one group, and return the number of links so far."""
    mine, theirs = _root(group, row), _root(group, other)
    if mine == theirs:
        return count
    group[max(mine, theirs)] = min(mine, theirs)
    links[count, 0], links[count, 1] = row, other
    return count + 1


@_kernel
def join(
    points: Array,
    members: Array,
    balls: Balls,
    places: Array,
    tree: Tree,
    hubs: Array,
    gauge: Gauge,
    joined: Array,
    group: Array,
    links: Array,
    stack: Array,
) -> int:
    """Join rows of one class to the shell rows in their balls, and count the links that it took.

    `tree` holds the class's shell rows, which are the rows `hubs`; `places` leads back from those.
    A node whose rows are known to be in one group is `joined`, and that group's rows pass over it.
    """
    nodes, boxes, reach, anchor, count = tree.nodes, tree.boxes, balls.reach, balls.anchor, 0
    for m in range(len(members)):
        row = closest = members[m]
        within = least = reach[row]
        for k in range(max(0, m - _RECENT), m):
            distance = _between(points, row, points, members[k], gauge)
            if distance < least and _between(points, row, points, anchor[members[k]], gauge) < within:
                closest, least = members[k], distance
        count = _link(group, row, closest, links, count)
        above = node = np.int64(tree.leaves[places[anchor[row]]])
        while node >= 0:
            stack[0], top = node, 1
            while top:
                top -= 1
                node = stack[top]
                start, stop, child, _, _ = _fields(nodes, node)
                if _to_box(points, row, boxes, node, gauge) >= within:
                    continue
                if joined[node] and _root(group, hubs[start]) == _root(group, row):
                    continue
                if child:
                    stack[top], stack[top + 1], top = child, child + 1, top + 2
                    continue
                for j in range(start, stop):
                    if _between(points, row, tree.points, j, gauge) < within:
                        count = _link(group, row, hubs[j], links, count)
                root = _root(group, hubs[start])
                while stop > start and _root(group, hubs[stop - 1]) == root:
                    stop -= 1
                while stop == start:
                    joined[node], sibling = True, ((node - 1) ^ 1) + 1
                    if not node or not joined[sibling] or _root(group, hubs[nodes[sibling, _START]]) != root:
                        break
                    node = np.int64(nodes[node, _PARENT])
            above, node = _climbed(points, row, within, nodes, boxes, above, gauge)
    return count
