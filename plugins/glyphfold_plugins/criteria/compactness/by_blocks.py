"""Groups under any metric, from blocks of distances."""

from __future__ import annotations

from itertools import pairwise
from math import inf

import numpy as np

from glyphfold.api import Array, Space, as_tasks, blocks
from glyphfold_plugins.criteria.compactness.relation import (
    TIED_WORK,
    Relation,
    TooManyTiesError,
    leaders,
    tolerance,
)

AT_ONCE = 2000
"""Up to this many rows, all distances are held together and the links are the shortest that span."""

_ALL_LINKS = 2000
_BLOCK_CELLS = 1 << 20
_SENT_ROWS = 10_000  # fewer are not worth a cluster's while

Found = tuple[Array, Array, Array, list[Array]]
"""Each row's group, shell flag and reach (its radius, less rounding), and the links."""


def relate(space: Space, kept: Array | None, limited: bool) -> Relation:
    """The relation among the `kept` rows. If `limited`, it gives up where ties make it slow."""
    labels = space.labels if kept is None else space.labels[kept]
    order = np.argsort(labels, kind="stable")
    classes = [slice(*ends) for ends in pairwise([0, *np.cumsum(np.bincount(labels))]) if ends[0] < ends[1]]
    by_class = space.take(order if kept is None else kept[order])
    group, shell, reach, links = (
        _at_once(by_class, classes) if len(order) <= AT_ONCE else _in_blocks(by_class, classes, limited)
    )
    back = np.argsort(order)
    return Relation(order[group[back]], shell[back], reach[back] > 0, order[np.vstack(links)])


def _at_once(space: Space, classes: list[slice]) -> Found:
    from glyphfold_plugins.criteria.compactness import block_kernels as kernels

    distances, tie = space.distances(), tolerance(space)
    group, shell, reach = np.arange(len(space)), np.zeros(len(space), bool), np.empty(len(space))
    parent, related = np.zeros(len(space), np.int64), []
    for rows in classes:
        own, enemies, nearest, reach[rows] = _survey(space, distances[rows], rows, 0)
        kernels.mark_shell(own, reach[rows], nearest, distances[enemies, rows], *tie, shell[rows])
        related.append(np.zeros(own.shape, bool))
        inside = (own[:, shell[rows]] < reach[rows, None]).T.copy()
        kernels.span(own, inside, related[-1], group[rows], parent[rows])
        group[rows] += rows.start
        parent[rows] += rows.start
    if sum(map(np.count_nonzero, related)) - np.count_nonzero(reach > 0) > 2 * _ALL_LINKS:
        linked = np.flatnonzero(group != np.arange(len(space)))
        return group, shell, reach, [np.column_stack([linked, parent[linked]])]
    pairs = [np.argwhere(matrix) + rows.start for matrix, rows in zip(related, classes, strict=True)]
    return group, shell, reach, [ends[ends[:, 0] < ends[:, 1]] for ends in pairs]


def _survey(space: Space, distances: Array, members: slice, first: int) -> tuple[Array, Array, Array, Array]:
    """For a class's rows from its `first` on: distances in the class, enemies, whose they are, reaches."""
    own = distances[:, members].copy()
    np.fill_diagonal(own[:, first:], 0)
    distances[:, members] = inf
    radius = distances.min(axis=1)
    tie = space.tie(radius)
    # A row with an empty ball has no use for its enemies.
    nearest = distances <= np.where(radius > tie, radius + tie, -1)[:, None]
    enemies = np.flatnonzero(nearest.any(axis=0))
    return own, enemies, nearest.take(enemies, axis=1), radius - tie


def _in_blocks(space: Space, classes: list[slice], limited: bool) -> Found:
    from glyphfold_plugins.criteria.compactness import block_kernels as kernels

    group, shell, reach = np.arange(len(space)), np.zeros(len(space), bool), np.empty(len(space))
    step, tie = max(32, _BLOCK_CELLS // len(space)), tolerance(space)
    spaces, send = [space.take(members) for members in classes], len(space) > _SENT_ROWS

    def find_shell(space: Space, task: tuple[int, slice]) -> tuple[slice, Array, Array]:
        """Some rows of a class, their reaches, and the shell rows of their balls."""
        members, theirs, part = classes[task[0]], spaces[task[0]], task[1]
        rows = slice(members.start + part.start, members.start + part.stop)
        own, enemies, nearest, reaches = _survey(space, space.distances(rows), members, part.start)
        marks, work = np.zeros(len(theirs), bool), 0.0
        for some in blocks(len(enemies), step):
            back = space.distances(enemies[some], to=theirs)
            work += back.size + kernels.mark_shell(own, reaches, nearest[:, some].copy(), back, *tie, marks)
            if limited and work > 4 * TIED_WORK * step / len(space):
                raise TooManyTiesError
        return rows, reaches, members.start + np.flatnonzero(marks)

    tasks = [(index, part) for index, theirs in enumerate(spaces) for part in blocks(len(theirs), step)]
    for rows, reaches, marked in as_tasks(find_shell, space, tasks, "Finding the shell", send=send):
        reach[rows], shell[marked] = reaches, True
    targets = [
        theirs.take(np.flatnonzero(shell[members])) for theirs, members in zip(spaces, classes, strict=True)
    ]
    hubs = [members.start + np.flatnonzero(shell[members]) for members in classes]
    hubs = [np.where(reach[rows] > 0, rows, -1) for rows in hubs]

    def find_holders(reach: Array, task: tuple[int, slice]) -> Array:
        index, part = task
        inside = spaces[index].distances(part, to=targets[index]) < reach[classes[index]][part, None]
        return kernels.holdings(inside, classes[index].start + part.start)

    tasks = [
        (index, part)
        for index, rows in enumerate(hubs)
        if len(rows)
        for part in blocks(len(spaces[index]), max(32, _BLOCK_CELLS // len(rows)))
    ]
    found = as_tasks(find_holders, reach, tasks, "Joining groups", send=send)
    links = [kernels.join(pairs, hubs[index], group) for (index, _), pairs in zip(tasks, found, strict=True)]
    return leaders(group), shell, reach, [np.empty((0, 2), np.int64), *links]
