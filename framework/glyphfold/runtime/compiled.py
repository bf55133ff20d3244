"""Compiling inner loops with numba."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any, TypeVar, cast

from glyphfold.runtime.progress import stage

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, releasing the GIL and cached on disk.

    Keep a cached kernel and its helpers in one file, since numba watches only that file for edits,
    and pass no compiled function as an argument, since that recompiles in every process.
    """

    def compile_lazily(function: Function) -> Function:
        import numba

        _announce_compiling()
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # no writable cache folder, or no source file
            return cast(Function, numba.njit(**settings)(function))

    return compile_lazily


@cache
def _announce_compiling() -> None:
    """A first run spends its time compiling, and should say so. A cached kernel raises no such event."""
    from numba.core import event

    class Announcer(event.Listener):
        def __init__(self) -> None:
            self._open: list[ExitStack] = []  # numba compiles under one lock, so the events nest

        def on_start(self, _: Any) -> None:
            self._open.append(ExitStack())
            self._open[-1].enter_context(
                stage("" if self._open[1:] else "Compiling, on the first run only", at_once=True)
            )

        def on_end(self, _: Any) -> None:
            self._open.pop().close()

    event.register("numba:compile", Announcer())  # type: ignore[no-untyped-call]
