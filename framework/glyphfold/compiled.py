"""Compiling inner loops with numba."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, releasing the GIL and cached on disk.

    Keep a cached kernel and its helpers in one file, since numba watches only that file for edits,
    and pass no compiled function as an argument, since that recompiles in every process.
    """

    def compile_lazily(function: Function) -> Function:
        import numba

        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # no writable cache folder, or no source file
            return cast(Function, numba.njit(**settings)(function))

    return compile_lazily
