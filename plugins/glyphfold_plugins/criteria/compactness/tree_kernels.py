"""The searches of compactness on a kd-tree. Under norm 2, distances here are squared."""

from __future__ import annotations

from math import inf
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from glyphfold.api import Array, compiled
from glyphfold_plugins.criteria.compactness.tree import (
    AXIS,
    CHILD,
    CLASS,
    PARENT,
    START,
    STOP,
    Point,
    Tree,
    new_stack,
)

_LANES = 32
# Where each quantity lies in `Scratch.lanes`. The key is a row's class, or its reach. The coordinates of the
# target are followed by those of the row.
_KEY, _BEST, _LIMIT, _TARGET = range(0, 4 * _LANES, _LANES)
_FAR = 1e300
_RECENT = 8  # rows before this one that are tried for a short link

_kernel, _inlined = compiled(), compiled(forceinline=True)


class DistanceRule(NamedTuple):
    """How distances are measured and compared."""

    origin: Point
    norm: float
    rooted: bool
    """Ties are judged on the square roots."""
    relative: float
    absolute: float


class Balls(NamedTuple):
    """For each row of a tree."""

    reach: Array
    """Its radius, less rounding."""
    anchor: Array
    """A shell row in its ball."""
    shell: Array


class Scratch(NamedTuple):
    """What one thread's searches write in."""

    stack: Array
    lanes: Array
    visited: Array
    """Leaves that may hold a nearest row."""
    minima: Array
    """For each of those, each lane's least distance in it."""
    enemies: Array

    @classmethod
    def of(cls, tree: Tree) -> Scratch:
        (size, width), leaves = tree.points.shape, len(tree.nodes) // 2 + 2
        lanes, minima = np.empty(_TARGET + 2 * width * _LANES), np.empty((leaves, _LANES))
        return cls(new_stack(), lanes, np.empty(leaves, np.int64), minima, np.empty((size, 2), np.int64))


def _read(values: Array, at: int, step: int, like: Point) -> Point:
    """As many values as `like` has, `step` apart."""
    return tuple(values[at::step][: len(like)])


@overload(_read, jit_options={"forceinline": True})
def _compile_read(values, at, step, like):  # type: ignore[no-untyped-def]
    """numba builds a tuple only from a literal, so there is one for each width of tree."""

    def narrow(values, at, step, like):  # type: ignore[no-untyped-def]
        return values[np.uint64(at)], values[np.uint64(at + step)], values[np.uint64(at + 2 * step)]

    def wide(values, at, step, like):  # type: ignore[no-untyped-def]
        first, second = _read(values, at, step, like[:3]), _read(values, at + 3 * step, step, like[:3])
        return first + second + (values[np.uint64(at + 6 * step)], values[np.uint64(at + 7 * step)])

    return narrow if len(like) == 3 else wide


@_inlined
def _at(table: Array, row: int, first: int, rule: DistanceRule) -> Point:
    return _read(table[np.uint64(row)], first, 1, rule.origin)


@_inlined
def _in_lane(lanes: Array, first: int, rule: DistanceRule) -> Point:
    return _read(lanes, first, _LANES, rule.origin)


@_inlined
def _added(total: float, gap: float, norm: float) -> float:
    return total + gap if norm == 1 else total + gap * gap if norm == 2 else max(total, gap)


@_inlined
def _apart(one: Point, other: Point, norm: float) -> float:
    total = 0.0
    for a in range(len(one)):
        total = _added(total, abs(one[a] - other[a]), norm)
    return total


@_inlined
def _to_box(point: Point, low: Point, high: Point, norm: float) -> float:
    total = 0.0
    for a in range(len(point)):
        total = _added(total, abs(point[a] - min(max(point[a], low[a]), high[a])), norm)
    return total


@_inlined
def _nudged(distance: float, way: float, rule: DistanceRule) -> float:
    """The furthest that a distance can be raised (`way` 1) or lowered (−1) and still tie with itself."""
    plain = np.sqrt(distance) if rule.rooted else distance
    plain = max(0.0, plain + way * (plain * rule.relative + rule.absolute))
    return plain * plain if rule.rooted else plain


@_inlined
def _leader(
    tree: Tree, node: int, lanes: Array, size: int, in_ball: bool, rule: DistanceRule, norm: float
) -> int:
    """The last lane for which a node may hold a nearest row, or −1."""
    width, kind, leader = len(rule.origin), tree.nodes[node, CLASS], -1
    low, high = _at(tree.boxes, node, 0, rule), _at(tree.boxes, node, width, rule)
    for q in range(size):
        target, row = (
            _in_lane(lanes, _TARGET + q, rule),
            _in_lane(lanes, _TARGET + width * _LANES + q, rule),
        )
        wanted = _to_box(row, low, high, norm) < lanes[_KEY + q] if in_ball else lanes[_KEY + q] != kind
        leader = max(leader, q if wanted & (_to_box(target, low, high, norm) <= lanes[_LIMIT + q]) else -1)
    return leader


@_inlined
def _scan(
    tree: Tree, leaf: int, lanes: Array, least: Array, in_ball: bool, rule: DistanceRule, norm: float
) -> None:
    """Each lane's least distance to the rows of a leaf that it seeks."""
    for q in range(len(least)):
        least[q] = inf
    for j in range(tree.nodes[leaf, START], tree.nodes[leaf, STOP]):
        point, label = _at(tree.points, j, 0, rule), tree.labels[j]
        for q in range(len(least) if in_ball else 0):
            row = _in_lane(lanes, _TARGET + len(point) * _LANES + q, rule)
            bar = 0.0 if _apart(row, point, norm) < lanes[_KEY + q] else inf
            least[q] = min(least[q], bar + _apart(_in_lane(lanes, _TARGET + q, rule), point, norm))
        for q in range(0 if in_ball else len(least)):
            bar = 0.0 if lanes[_KEY + q] != label else inf
            least[q] = min(least[q], bar + _apart(_in_lane(lanes, _TARGET + q, rule), point, norm))


@_kernel
def _walk(tree: Tree, rule: DistanceRule, size: int, in_ball: bool, scratch: Scratch) -> tuple[int, int]:
    """Find each lane's best distance. Returns the number of leaves noted in `scratch`, and the work.

    Neighbouring rows visit much the same nodes, so they walk the tree together, each in a lane of the
    processor's vectors. Naming the usual norm gives it loops without the other norms' arithmetic.
    """
    nodes, stack, lanes, norm = tree.nodes, scratch.stack, scratch.lanes, rule.norm
    stack[0], top, seen, work = 0, 1, 0, 0
    while top:
        node, top, work = stack[top - 1], top - 1, work + 2
        if norm == 1:
            leader = _leader(tree, node, lanes, size, in_ball, rule, 1.0)
        else:
            leader = _leader(tree, node, lanes, size, in_ball, rule, norm)
        child = nodes[node, CHILD]
        if leader >= 0 and child:
            upper = lanes[_TARGET + nodes[node, AXIS] * _LANES + leader] >= tree.boxes[node, -1]
            stack[top], stack[top + 1], top = child + 1 - upper, child + upper, top + 2
        elif leader >= 0:
            least = scratch.minima[seen][:size]
            if norm == 1:
                _scan(tree, node, lanes, least, in_ball, rule, 1.0)
            else:
                _scan(tree, node, lanes, least, in_ball, rule, norm)
            useful, work = 0, work + nodes[node, STOP] - nodes[node, START]
            for q in range(size):
                useful += least[q] <= lanes[_LIMIT + q]
                lanes[_BEST + q] = min(lanes[_BEST + q], least[q])
                lanes[_LIMIT + q] = _nudged(lanes[_BEST + q], 1.0, rule)
            scratch.visited[seen], seen = node, seen + (useful > 0)
    return seen, 8 * work


@_kernel
def _nearest(tree: Tree, rule: DistanceRule, asked: Array, balls: Balls, scratch: Scratch) -> tuple[int, int]:
    """For each (row, target) in `asked`, find the rows nearest to the target. Returns a count and the work.

    If the target is the row itself, they are its enemies: they go into `scratch.enemies` and are counted,
    as −1 if they do not fit. If it is an enemy, they are sought in the row's ball, and marked as shell.
    """
    points, lanes, width, norm = tree.points, scratch.lanes, len(rule.origin), rule.norm
    in_ball = asked[0, 0] != asked[0, 1]
    for q in range(len(asked)):
        row, target = _at(points, asked[q, 0], 0, rule), _at(points, asked[q, 1], 0, rule)
        for a in range(width):
            lanes[_TARGET + a * _LANES + q], lanes[_TARGET + (width + a) * _LANES + q] = target[a], row[a]
        lanes[_KEY + q] = balls.reach[asked[q, 0]] if in_ball else tree.labels[asked[q, 0]]
        lanes[_BEST + q] = _apart(row, target, norm) if in_ball else _FAR
        lanes[_LIMIT + q] = _nudged(lanes[_BEST + q], 1.0, rule)
    seen, work = _walk(tree, rule, len(asked), in_ball, scratch)
    count = 0
    for q in range(len(asked)):
        i, limit = asked[q, 0], lanes[_LIMIT + q]
        row, target = _at(points, i, 0, rule), _at(points, asked[q, 1], 0, rule)
        if not in_ball:
            balls.reach[i] = _nudged(lanes[_BEST + q], -1.0, rule)
        for leaf in range(seen if balls.reach[i] else 0):
            if scratch.minima[leaf, q] > limit:
                continue
            for j in range(tree.nodes[scratch.visited[leaf], START], tree.nodes[scratch.visited[leaf], STOP]):
                point, work = _at(points, j, 0, rule), work + 2
                if _apart(target, point, norm) > limit:
                    continue
                if in_ball and _apart(row, point, norm) < balls.reach[i]:
                    balls.anchor[i] = j
                    if not balls.shell[j]:  # writing only once keeps the threads' caches in step
                        balls.shell[j] = True
                elif not in_ball and tree.labels[j] != tree.labels[i]:
                    if count == len(scratch.enemies):
                        return -1, work
                    scratch.enemies[count, 0], scratch.enemies[count, 1], count = i, j, count + 1
    return count, work


@_kernel
def find_shell(
    tree: Tree, rule: DistanceRule, rows: Array, allowance: float, balls: Balls, scratch: Scratch
) -> bool:
    """Fill in `balls` for some rows, each given twice. False if that takes more work than the `allowance`."""
    start, step = 0, _LANES
    while start < len(rows) and allowance > 0:
        count, work = _nearest(tree, rule, rows[start : start + step], balls, scratch)
        start, step, allowance = start + step * (count >= 0), step if count >= 0 else 1, allowance - work
        for first in range(0, count, _LANES):
            allowance -= _nearest(
                tree, rule, scratch.enemies[first : min(first + _LANES, count)], balls, scratch
            )[1]
            if allowance <= 0:
                break
    return allowance > 0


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


@_inlined
def _climbed(tree: Tree, node: int, point: Point, reach: float, norm: float) -> tuple[int, int]:
    """The next ancestor whose other side is within reach of a point, and its child there; −1 at the root."""
    while node:
        parent: Any = np.int64(tree.nodes[node, PARENT])
        gap = point[tree.nodes[parent, AXIS]] - tree.boxes[parent, 2 * len(point)]
        if (gap * gap if norm == 2 else abs(gap)) < reach or (gap < 0) != (node & 1):
            return parent, ((node - 1) ^ 1) + 1
        node = parent
    return 0, -1


@_kernel
def join(
    points: Array,
    members: Array,
    balls: Balls,
    tree: Tree,
    hubs: Array,
    leaves: Array,
    rule: DistanceRule,
    joined: Array,
    group: Array,
    links: Array,
    stack: Array,
) -> int:
    """Join rows of one class to the shell rows in their balls, and count the links that it took.

    `tree` holds the class's shell rows, which are the rows `hubs`; `leaves` gives such a row's leaf in it.
    A node whose rows are known to be in one group is `joined`, and that group's rows pass over it.
    """
    nodes, boxes, norm, count = tree.nodes, tree.boxes, rule.norm, 0
    for m in range(len(members)):
        row = closest = members[m]
        point, reach, least = _at(points, row, 0, rule), balls.reach[row], balls.reach[row]
        for k in range(max(0, m - _RECENT), m):
            distance = _apart(point, _at(points, members[k], 0, rule), norm)
            shares = _apart(point, _at(points, balls.anchor[members[k]], 0, rule), norm) < reach
            if shares & (distance < least):
                closest, least = members[k], distance
        count = _link(group, row, closest, links, count)
        above = node = leaves[balls.anchor[row]]
        while node >= 0:
            stack[0], top = node, 1
            while top:
                node, top = stack[top - 1], top - 1
                start, stop, child = nodes[node, START], nodes[node, STOP], nodes[node, CHILD]
                if (
                    _to_box(point, _at(boxes, node, 0, rule), _at(boxes, node, len(point), rule), norm)
                    >= reach
                ):
                    continue
                if joined[node] and _root(group, hubs[start]) == _root(group, row):
                    continue
                if child:
                    stack[top], stack[top + 1], top = child, child + 1, top + 2
                    continue
                for j in range(start, stop):
                    if _apart(point, _at(tree.points, j, 0, rule), norm) < reach:
                        count = _link(group, row, hubs[j], links, count)
                root = _root(group, hubs[start])
                while stop > start and _root(group, hubs[stop - 1]) == root:
                    stop -= 1
                while stop == start:
                    joined[node], sibling = True, ((node - 1) ^ 1) + 1
                    if not node or not joined[sibling] or _root(group, hubs[nodes[sibling, START]]) != root:
                        break
                    node = np.int64(nodes[node, PARENT])
            above, node = _climbed(tree, above, point, reach, norm)
    return count
