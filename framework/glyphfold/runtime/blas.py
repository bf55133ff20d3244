"""Holding BLAS to one thread. Its threads would compete with ours, and their number changes its rounding.

Some libraries have one setting for the whole process, and others one for each calling thread.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple


class _Libraries(NamedTuple):
    """The loaded ones, each with `get_num_threads` and `set_num_threads`."""

    process_wide: list[Any]
    per_thread: list[Any]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, as suits small or thin products. Any number of threads may do so at once."""
    limit = _limits.get(os.getpid()) or _limits.setdefault(os.getpid(), _ProcessLimit())
    limit.take(_libraries(len(sys.modules)).process_wide)
    own = limit_this_thread()
    try:
        yield
    finally:
        for library, threads in own:
            library.set_num_threads(threads)
        limit.release()


def limit_this_thread() -> list[tuple[Any, int]]:
    """Hold the libraries that are set for each thread to one. Returns each with its former setting."""
    before = [(library, library.get_num_threads()) for library in _libraries(len(sys.modules)).per_thread]
    for library, _ in before:
        library.set_num_threads(1)
    return before


class _ProcessLimit:
    """The first holder sets it, and the last one lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0
        self._before: dict[str, tuple[Any, int]] = {}

    def take(self, libraries: list[Any]) -> None:
        with self._lock:
            self._holders += 1
            for library in libraries:
                if library.filepath not in self._before:
                    self._before[library.filepath] = library, library.get_num_threads()
                    _set_from_any_thread(library, 1)

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            while self._before and not self._holders:
                _set_from_any_thread(*self._before.popitem()[1])


_limits: dict[int, _ProcessLimit] = {}
"""By process, since a forked one has none of the threads that held the limit or its lock."""


def _set_from_any_thread(library: Any, threads: int) -> None:
    """threadpoolctl heeds only the thread that last set OpenBLAS's limit, until that claim is cleared."""
    clear = getattr(library, "clear_controlling_thread", lambda force: None)
    clear(force=True)
    library.set_num_threads(threads)
    clear(force=True)


class _Accelerate:
    """Apple's BLAS, which threadpoolctl does not know. From macOS 15 it runs on one thread or on all."""

    _MULTI_THREADED, _SINGLE_THREADED = 0, 1  # in Apple's thread_api.h

    def __init__(self) -> None:
        import ctypes

        library = ctypes.CDLL("/System/Library/Frameworks/Accelerate.framework/Accelerate")
        self._get, self._set = library.BLASGetThreading, library.BLASSetThreading

    def get_num_threads(self) -> int:
        return 1 if self._get() == self._SINGLE_THREADED else 0

    def set_num_threads(self, threads: int) -> None:
        self._set(self._SINGLE_THREADED if threads == 1 else self._MULTI_THREADED)


@lru_cache(1)
def _libraries(modules: int) -> _Libraries:
    """Finding them takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    found = _Libraries([], [])
    for library in ThreadpoolController().select(user_api="blas").lib_controllers:
        kind = library.internal_api, getattr(library, "threading_layer", "")
        own = kind[0] == "mkl" or (kind == ("openblas", "openmp") and sys.platform != "win32")
        (found.per_thread if own else found.process_wide).append(library)
    if sys.platform == "darwin":
        with suppress(OSError, AttributeError):
            found.per_thread.append(_Accelerate())
    return found
