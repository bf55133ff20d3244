"""One writer of a study at a time."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from glyphfold.runtime.files import PathLike, beside, check_writable, reporting_failure
from glyphfold.runtime.termination import unwinding_on_termination


@contextmanager
def locked(path: PathLike) -> Iterator[Path]:
    """The file that `path` leads to, which no other writer touches until the block ends."""
    target = check_writable(path, study=True)
    with unwinding_on_termination(), reporting_failure(path, study=True), _holding(beside(target, "lock")):
        yield target


@contextmanager
def _holding(lock: Path) -> Iterator[None]:
    """Wait for the lock. The system releases it if the process dies, and its file is removed after use."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(lock):
            yield
        return
    import fcntl  # filelock would leave its file behind here

    while True:
        with lock.open("a" if os.access(lock, os.W_OK) or not lock.exists() else "r") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX)
            try:
                current = os.path.samestat(os.fstat(stream.fileno()), lock.stat())
            except FileNotFoundError:
                current = False
            if current:  # else its last holder removed it while we waited
                try:
                    yield
                finally:
                    with suppress(OSError):
                        lock.unlink()
                return
