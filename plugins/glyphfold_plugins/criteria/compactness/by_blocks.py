"""Groups under any metric, from blocks of distances."""

from __future__ import annotations

from itertools import pairwise
from math import inf

import numpy as np

from glyphfold.api import Array, Space, blocks, in_threads, stage
from glyphfold_plugins.criteria.compactness.relation import TIED_WORK, Relation, TooManyTiesError, tolerance

AT_ONCE = 2000
"""Up to this many rows, all distances are held together and the links are the shortest that span."""

_ALL_LINKS = 2000
_BLOCK_CELLS = 1 << 20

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
    spaces = [space.take(members) for members in classes]

    def find_shell(task: tuple[slice, Space, slice]) -> None:
        members, theirs, part = task
        rows = slice(members.start + part.start, members.start + part.stop)
        own, enemies, nearest, reach[rows] = _survey(space, space.distances(rows), members, part.start)
        # Marks of its own, so that the work counted does not depend on the other threads.
        marks, work = np.zeros(len(theirs), bool), 0.0
        for some in blocks(len(enemies), step):
            back = space.distances(enemies[some], to=theirs)
            work += back.size + kernels.mark_shell(
                own, reach[rows], nearest[:, some].copy(), back, *tie, marks
            )
            if limited and work > 4 * TIED_WORK * step / len(space):
                raise TooManyTiesError
        shell[members.start + np.flatnonzero(marks)] = True

    tasks = [(m, s, part) for m, s in zip(classes, spaces, strict=True) for part in blocks(len(s), step)]
    in_threads(find_shell, tasks, "Finding the shell")
    links = [np.empty((0, 2), np.int64)]
    with stage("Joining groups", len(classes)) as advance:
        for members, theirs in zip(classes, spaces, strict=True):
            group[members], pairs = _joined(theirs, shell[members], reach[members])
            group[members] += members.start
            links.append(pairs + members.start)
            advance()
    return group, shell, reach, links


def _joined(space: Space, shell: Array, reach: Array) -> tuple[Array, Array]:
    """One class's groups, and links that span them."""
    from glyphfold_plugins.criteria.compactness import block_kernels as kernels

    group, links, count = np.arange(len(space)), np.empty((len(space), 2), np.int64), 0
    hubs = np.flatnonzero(shell)
    if len(hubs):
        targets, parts = space.take(hubs), blocks(len(space), _BLOCK_CELLS // len(hubs))
        hubs = np.where(reach[hubs] > 0, hubs, -1)

        def balls(rows: slice) -> Array:
            return np.asarray(space.distances(rows, to=targets) < reach[rows, None])

        for wave in blocks(len(parts), 64):
            for rows, inside in zip(parts[wave], in_threads(balls, parts[wave]), strict=True):
                count += kernels.join(inside, rows.start, hubs, group, links[count:])
    return group, links[:count]
