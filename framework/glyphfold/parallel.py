"""Running independent pieces of work: on this machine's threads, or on a cluster where one is in use."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Any, Protocol, TypeVar

from glyphfold.progress import stage

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


class Cluster(Protocol):
    """Something that computes `function(shared, item)` elsewhere and yields the results in order."""

    def __call__(
        self, function: Callable[[Any, Any], Any], shared: Any, items: Sequence[Any]
    ) -> Iterator[Any]:
        """Run the tasks."""


_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def blocks(total: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover `total` rows."""
    size = max(1, size)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def in_threads(function: Callable[[Item], Result], items: Iterable[Item], title: str = "") -> list[Result]:
    """`function` of each item, in order, on all cores. `title` names a progress bar.

    Keep each item under about a second, so that Ctrl-C is answered promptly. BLAS is held to one
    thread meanwhile, and a nested call runs on its caller's thread.
    """
    items = list(items)
    with closing(_threaded(function, items)) as results:
        return list(_counted(results, len(items), title))


def as_tasks(
    function: Callable[[Any, Item], Result],
    shared: Any,
    items: Sequence[Item],
    title: str = "",
    *,
    threads: bool = True,
) -> Iterator[Result]:
    """`function(shared, item)` of each item, in order, on the cluster if one is in use.

    Locally, `threads=False` takes the items one by one, for tasks that use every core themselves.
    """
    if (cluster := _cluster.get()) is not None:
        results = cluster(function, shared, items)
    elif threads:
        results = _threaded(partial(function, shared), items)
    else:
        results = (function(shared, item) for item in items)
    yield from _counted(results, len(items), title)


@contextmanager
def using_cluster(cluster: Cluster | None) -> Iterator[None]:
    """Send the tasks started inside this context to `cluster`."""
    token = _cluster.set(cluster)
    try:
        yield
    finally:
        _cluster.reset(token)


def _counted(results: Iterator[Result], total: int, title: str) -> Iterator[Result]:
    with stage(title, total) as advance:
        for result in results:
            advance()
            yield result


@lru_cache(1)
def _libraries(modules: int) -> Any:
    """Finding the loaded BLAS libraries takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _threaded(function: Callable[[Item], Result], items: Sequence[Item]) -> Any:
    if len(items) < 2 or cores() < 2 or getattr(_thread, "pooled", False):
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(cores(), initializer=setattr, initargs=(_thread, "pooled", True))
    try:
        with _libraries(len(sys.modules)).limit(limits=1, user_api="blas"):
            yield from pool.map(function, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
