"""How a command ends when the user or the machine is at fault: one message, and exit status 2."""

from __future__ import annotations

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from glyphfold.errors import GlyphfoldError
from glyphfold.runtime.progress import clear_progress

_OUTPUT_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF)
# How the dynamic loader and the threading module say that `ulimit -v` has been reached.
_NO_MEMORY = (
    "failed to map segment",
    "cannot allocate memory",
    "cannot map zero-fill",
    "can't start new thread",
)


@contextmanager
def reporting_failures() -> Iterator[None]:
    """Any other exception is a fault in Glyphfold, and keeps its traceback for the bug report."""
    _prepare_streams()
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # as in `| head`: the reader has all that it wants
        _discard_output()
        sys.exit(1)
    except Exception as error:
        if not (message := _message(error)):
            raise
        from glyphfold.cli.printing import say

        clear_progress()
        with suppress(OSError):
            say(f"Error: {message}")
        _discard_output()
        sys.exit(2)


def _message(error: Exception) -> str:
    if isinstance(error, GlyphfoldError):
        return str(error)
    if isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in _NO_MEMORY):
        return "Out of memory. Allow the command more (see ulimit -v), or try --sample ROWS."
    if not (isinstance(error, OSError) and error.errno):
        return ""
    if error.filename is None and error.errno in _OUTPUT_ERRORS:
        return f"Cannot write the output: {error.strerror}. Free some space, or send it elsewhere."
    return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."


def _prepare_streams() -> None:
    """No letter is unprintable, and a closed stream fails only a command that has results to print."""
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
            stream.reconfigure(errors="backslashreplace")


def _discard_output() -> None:
    """Python flushes the streams as it exits, and would report the same failure again."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
