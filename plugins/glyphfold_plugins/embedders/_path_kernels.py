"""Shortest paths from many sources at once. The innermost loops run over the sources, and vectorise."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, compiled


@compiled(fastmath={"nnan", "nsz"})
def relax(starts: Array, ends: Array, lengths: Array, paths: Array) -> None:
    """Shorten `paths`, rows by sources, along the edges of an undirected graph until none gets shorter.

    Bellman and Ford's method, sweeping up and down in turn. With the rows in breadth-first order a few
    sweeps do, and that is several times quicker than Dijkstra's method for each source.
    """
    rows, sources = paths.shape
    changed, seen = np.ones(rows, np.int64), np.zeros(rows, np.int64)  # by a clock that ticks at each change
    best, clock, before, upward = np.empty(sources), 1, 0, True
    while clock > before:
        before = clock
        for step in range(rows):
            row = step if upward else rows - 1 - step
            since, seen[row], visited = seen[row], clock, False
            for edge in range(starts[row], starts[row + 1]):
                other, length = ends[edge], lengths[edge]
                if changed[other] > since:
                    if not visited:
                        visited = True
                        for j in range(sources):
                            best[j] = paths[row, j]
                    for j in range(sources):
                        best[j] = min(best[j], paths[other, j] + length)
            shorter = 0
            for j in range(sources if visited else 0):
                shorter += best[j] < paths[row, j]
                paths[row, j] = best[j]
            if shorter:
                clock += 1
                changed[row] = clock
        upward = not upward


@compiled(fastmath={"nnan", "nsz"})
def extend(paths: Array, neighbors: Array, distances: Array) -> Array:
    """Paths to the same sources from new rows, each of which steps first to one of its neighbours."""
    out = np.full((len(neighbors), paths.shape[1]), np.inf)
    for row in range(len(out)):
        best = out[row]
        for k in range(neighbors.shape[1]):
            theirs, length = paths[neighbors[row, k]], distances[row, k]
            for j in range(len(best)):
                best[j] = min(best[j], theirs[j] + length)
    return out
