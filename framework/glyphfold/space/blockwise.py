"""Going through the distances from many rows to many others, a block at a time, on threads or a cluster."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.runtime.threads import as_tasks, shares
from glyphfold.space.geometry import Geometry

_HANDLING = 50  # the work of looking at one distance, in the units of `Geometry.cost`
_THREAD_WORK = 1e7  # about a tenth of a millisecond
_CLUSTER_WORK = 1e10
_TASK_PAIRS = 1 << 22


class Scratch(threading.local):
    """Each thread's own memory for blocks, since fresh pages for every block would cost a third more."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Scratch, ()

    def block(self, rows: int, columns: int, name: str = "") -> Array:
        kept = vars(self).get(name)
        if kept is None or kept.size < rows * columns:
            kept = vars(self)[name] = np.empty(rows * columns)
        return kept[: rows * columns].reshape(rows, columns)


def work_of(queries: int, targets: int, cost: float) -> float:
    """Of measuring and looking at every distance, in the units of `Geometry.cost`."""
    return queries * targets * (cost + _HANDLING)


def block_rows(targets: int, cost: float = 1) -> int:
    """Query rows in a block of distances: enough to repay reading the targets, few enough to stay small."""
    in_cache = max(64 if cost > 8 else 1, (1 << 16) // max(1, targets))
    return max(1, min(in_cache, (1 << 25) // max(1, targets)))


def task_rows(queries: int, targets: int, cost: float, passes: int = 1) -> list[slice]:
    """The query rows of each task: a fraction of a second's work, or less so that each thread has some."""
    step = block_rows(targets, cost)
    least = max(16, int(_THREAD_WORK / work_of(passes, targets, cost)))
    return shares(queries, least, step * max(1, _TASK_PAIRS // (targets * passes * step)))


def each_block(
    queries: Geometry, targets: Geometry, use: Callable[[slice, Array], Any], title: str
) -> list[Any]:
    """`use(queries, distances)` for each block of the queries, in order."""
    size, cost, measure, scratch = len(targets), targets.cost, targets.measurer(), Scratch()

    def task(queries: Geometry, part: slice) -> list[Any]:
        step = block_rows(size, cost)
        runs = (slice(start, min(start + step, part.stop)) for start in range(part.start, part.stop, step))
        return [use(run, measure(queries[run], scratch.block(run.stop - run.start, size))) for run in runs]

    send = work_of(len(queries), size, cost) > _CLUSTER_WORK
    tasks = as_tasks(task, queries, task_rows(len(queries), size, cost), title, send=send)
    return [result for results in tasks for result in results]
