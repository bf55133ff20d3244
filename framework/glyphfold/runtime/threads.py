"""Running independent pieces of work: on this machine's threads, or on a cluster where one is in use."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Protocol, TypeVar

from glyphfold.runtime.blas import limit_this_thread
from glyphfold.runtime.blas import one_blas_thread as one_blas_thread
from glyphfold.runtime.progress import stage

Item = TypeVar("Item")
Result = TypeVar("Result")

_SHARES = 4
_WAVE = 32  # tasks for each core whose results are held at once

_thread = threading.local()


class Cluster(Protocol):
    """Something that computes `function(shared, item)` elsewhere and yields the results in order."""

    def __call__(
        self, function: Callable[[Any, Any], Any], shared: Any, items: Sequence[Any], threads: bool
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


def shares(total: int, least: int, most: int) -> list[slice]:
    """Even `blocks` of at most `most` rows: enough for a few threads, if each then has `least`.

    They do not depend on the machine, and so neither does the rounding of what is summed over them.
    """
    count = max(1, -(-total // max(1, most)))
    while count < _SHARES and total >= 2 * count * least:
        count *= 2
    return blocks(total, -(-total // count))


def in_threads(function: Callable[[Item], Result], items: Iterable[Item], title: str = "") -> list[Result]:
    """`function` of each item, in order, on all cores. `title` names a progress bar.

    Keep each item under about a second, so that Ctrl-C is answered promptly. BLAS is held to one
    thread meanwhile, and a nested call runs on its caller's thread.
    """
    items = list(items)
    with stage(title, len(items)) as advance:
        return _threaded(function, items, advance)


def as_tasks(
    function: Callable[[Any, Item], Result],
    shared: Any,
    items: Sequence[Item],
    title: str = "",
    *,
    threads: bool = True,
    send: bool = True,
) -> Iterator[Result]:
    """`function(shared, item)` of each item, in order, on the cluster if one is in use.

    A task returns its result and changes nothing else. `threads=False` takes the items one by one, for tasks
    that use every core themselves. `send=False` is for work that is quicker done than sent.
    """
    cluster = _cluster.get() if send and not _is_nested() else None
    with stage(title, len(items)) as advance:
        if cluster is not None:
            for result in cluster(function, shared, items, threads):
                advance()
                yield result
        else:
            for wave in blocks(len(items), _WAVE * cores() if threads else 1):
                yield from _threaded(partial(function, shared), items[wave], advance)


@contextmanager
def using_cluster(cluster: Cluster | None) -> Iterator[None]:
    """Send the tasks started inside this context to `cluster`."""
    token = _cluster.set(cluster)
    try:
        yield
    finally:
        _cluster.reset(token)


def _pool(threads: int) -> ThreadPoolExecutor:
    """Kept, as starting threads costs more than a small job. A forked process inherits none of them.

    Each calling thread has its own: in a shared one, a caller that holds a lock could wait for ever behind
    another's items that need that lock.
    """
    if getattr(_thread, "pool_for", None) != (key := (os.getpid(), threads)):
        _thread.pool, _thread.pool_for = ThreadPoolExecutor(threads, "glyphfold", _become_worker), key
    pool: ThreadPoolExecutor = _thread.pool
    return pool


def _become_worker() -> None:
    _thread.working = True
    limit_this_thread()


def _is_nested() -> bool:
    return getattr(_thread, "working", False)


def _threaded(
    function: Callable[[Item], Result], items: Sequence[Item], advance: Callable[[], None]
) -> list[Result]:
    """Of several failures the earliest item's is raised, whichever thread was quicker."""

    def work(item: Item) -> Result:
        result = function(item)
        advance()
        return result

    if _is_nested() or min(len(items), threads := cores()) < 2:
        return [work(item) for item in items]
    with one_blas_thread():
        pool, futures = _pool(threads), []
        try:
            for item in items:
                futures.append(pool.submit(work, item))
            return [future.result() for future in futures]
        except BaseException:
            wait([future for future in futures if not future.cancel()])
            raise
