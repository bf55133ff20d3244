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


@compiled()
def join(inside: Array, first: int, hubs: Array, group: Array, links: Array) -> int:
    """Join rows, from `first` on, to the shell rows `inside` their balls, and count the links that it took.

    A shell row's hub is a row whose ball holds it: itself, or, if its ball is empty, the first to come.
    """
    count = 0
    for i in range(len(inside)):
        row = first + i
        for s in range(len(hubs)):
            if inside[i, s] and hubs[s] < 0:
                hubs[s] = row
            elif inside[i, s] and group[hubs[s]] != group[row]:
                old, new = group[row], group[hubs[s]]
                for j in range(len(group)):
                    group[j] = new if group[j] == old else group[j]
                links[count, 0], links[count, 1] = row, hubs[s]
                count += 1
    return count
