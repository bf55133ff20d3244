import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
from threadpoolctl import threadpool_info

from glyphfold.runtime import blas
from glyphfold.runtime.threads import in_threads, one_blas_thread


def threads(*_):
    np.ones((9, 9)) @ np.ones(9)
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_the_limit_holds_until_the_last_of_several_callers_is_done():
    before, first, second = threads(), ExitStack(), ExitStack()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.enter_context, one_blas_thread()).result()
        other.submit(second.enter_context, one_blas_thread()).result()
        one.submit(first.close).result()
        assert other.submit(in_threads, threads, range(4)).result() == [{1}] * 4
        other.submit(second.close).result()
        assert threads() == before


def test_accelerate_is_held_to_one_thread_in_each_thread_that_works(monkeypatch):
    """Its two calls are imitated: Apple keeps the mode for each thread, 0 for many threads and 1 for one."""
    modes = threading.local()

    def mode(*_):
        return getattr(modes, "mode", 0)

    def limited():
        with one_blas_thread():
            inside = [mode(), *in_threads(mode, range(4))]
        return inside, mode()

    imitation = SimpleNamespace(BLASGetThreading=mode, BLASSetThreading=lambda m: setattr(modes, "mode", m))
    with monkeypatch.context() as patch:
        patch.setattr(ctypes, "CDLL", lambda _: imitation)
        found = blas._Libraries([], [blas._Accelerate()])
    monkeypatch.setattr(blas, "_libraries", lambda _: found)
    with ThreadPoolExecutor(1) as caller:
        assert caller.submit(limited).result() == ([1] * 5, 0)
