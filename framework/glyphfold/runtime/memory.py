"""Refusing work that cannot fit in memory, before it starts."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path

from glyphfold.errors import NotApplicableError

_ALWAYS_FITS = 64 << 20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """Bytes that this process can still take: the least left by the machine, a container and ulimit."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        for limit, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            cap = process.rlimit(limit)[0]
            if cap != psutil.RLIM_INFINITY:
                room.append(cap - taken)
        for path in _CONTAINER_LIMITS:
            with suppress(OSError, ValueError):
                room.append(int(Path(path).read_text()) - used.rss)
    return max(0, int(min(room)))


def require_memory(size: float, what: str, remedy: str) -> None:
    """Refuse `what`, which needs `size` bytes, if they are not to be had."""
    if size > _ALWAYS_FITS and size > (room := available_memory()):
        raise NotApplicableError(
            f"{what} needs about {size / 1e9:,.1f} GB of memory and {room / 1e9:,.1f} GB is free. {remedy}"
        )
