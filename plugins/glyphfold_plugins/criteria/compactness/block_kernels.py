"""The shell and the groups of one class, from blocks of its distances."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, compiled


@compiled()
def mark_shell(
    own: Array, reach: Array, nearest: Array, back: Array, relative: float, absolute: float, shell: Array
) -> int:
    """Mark the rows of each ball that are nearest to its enemies, and return how many were looked at.

    `own` and `back` hold the distances to the class from some of its rows and from some enemies, and
    `nearest` says which of those enemies are each row's.
    """
    ball, work = np.empty(len(shell), np.int64), 0
    for row in range(len(own)):
        size, unmarked = -1, 0
        for enemy in range(len(back)):
            if not nearest[row, enemy]:
                continue
            if size < 0:
                size = 0
                for j in range(len(shell)):
                    ball[size] = j
                    size += own[row, j] < reach[row]
                    unmarked += (own[row, j] < reach[row]) & (not shell[j])
            if not unmarked:
                break
            least = np.inf
            for k in range(size):
                least = min(least, back[enemy, ball[k]])
            for k in range(size):
                if back[enemy, ball[k]] <= least + least * relative + absolute and not shell[ball[k]]:
                    shell[ball[k]] = True
                    unmarked -= 1
            work += size
    return work


@compiled()
def span(own: Array, inside: Array, related: Array, group: Array, parent: Array) -> None:
    """Fill in which rows are `related`, and each one's group and parent in the shortest spanning forest.

    `inside` says, for each shell row, whose balls hold it. The forest is Prim's; a root's parent stays.
    """
    size = len(own)
    for holders in inside:
        for row in range(size):
            if holders[row]:
                theirs = related[row]
                for j in range(size):
                    theirs[j] |= holders[j]
    waiting, gap = np.empty(size, np.int64), np.empty(size)
    for j in range(size):
        waiting[j], gap[j] = j, np.inf
    place = 0
    for left in range(size - 1, -1, -1):
        row = waiting[place]
        group[row] = group[parent[row]] if gap[place] < np.inf else row
        waiting[place], gap[place], place, least = waiting[left], gap[left], 0, np.inf
        for k in range(left):
            j = waiting[k]
            if related[row, j] and own[row, j] < gap[k]:
                gap[k], parent[j] = own[row, j], row
            if gap[k] < least:
                place, least = k, gap[k]


@compiled(inline="always")
def _unite(parents: Array, one: int, other: int) -> bool:
    """Put two members in one set, and say whether they were apart (Rem's algorithm, with splicing)."""
    while parents[one] != parents[other]:
        one, other = (one, other) if parents[one] > parents[other] else (other, one)
        above, parents[one] = parents[one], parents[other]
        if above == one:
            return True
        one = above
    return False


@compiled()
def holdings(inside: Array, first: int) -> Array:
    """Pairs of a row, counted from `first`, and a shell row `inside` its ball, if they join anything."""
    parents, pairs, count = np.arange(inside.shape[1]), np.empty((sum(inside.shape), 2), np.int64), 0
    for i in range(len(inside)):
        held = -1
        for s in range(inside.shape[1]):
            if inside[i, s] and (held < 0 or _unite(parents, held, s)):
                pairs[count, 0], pairs[count, 1], count, held = first + i, s, count + 1, s
    return pairs[:count].copy()


@compiled()
def join(pairs: Array, hubs: Array, parents: Array) -> Array:
    """Join rows to the shell rows that their balls hold, and return the links that it took.

    A shell row's hub is a row whose ball holds it: itself, or, if its ball is empty, the first to come.
    """
    links, count = np.empty_like(pairs), 0
    for i in range(len(pairs)):
        row, s = pairs[i, 0], pairs[i, 1]
        if hubs[s] < 0:
            hubs[s] = row
        elif _unite(parents, row, hubs[s]):
            links[count, 0], links[count, 1], count = row, hubs[s], count + 1
    return links[:count].copy()
