"""Refusing work that cannot fit in memory, before it starts, and giving memory back."""

from __future__ import annotations

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from glyphfold.errors import NotApplicableError

_ALWAYS_FITS = 64 << 20
_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For version 2 and version 1: the controller, its limit, and the counts of what the kernel cannot reclaim.
_CGROUP_FILES = (
    ("", "memory.max", ("anon", "shmem")),
    ("memory", "memory.limit_in_bytes", ("total_rss", "total_shmem")),
)

MANY_ROWS = 400_000


def available_memory() -> int:
    """Bytes that this process can still take: the least left by the machine, its cgroups and ulimit."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        for limit, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            cap = process.rlimit(limit)[0]
            if cap != psutil.RLIM_INFINITY:
                room.append(cap - taken)
        room += _left_by_cgroups(used.rss)
    return max(0, int(min(room)))


def require_memory(size: float, what: str, remedy: str) -> None:
    """Refuse `what`, which needs `size` bytes, if they are not to be had."""
    if size > _ALWAYS_FITS and size > (room := available_memory()):
        raise NotApplicableError(
            f"{what} needs about {size / 1e9:,.1f} GB of memory and {room / 1e9:,.1f} GB is free. {remedy}"
        )


def _left_by_cgroups(own: int) -> Iterator[int]:
    """A container's limit is on the top cgroup. Slurm and systemd put theirs on one between it and ours."""
    ours: dict[str, Path] = {}
    with suppress(OSError, ValueError):
        for _, controllers, path in (line.split(":", 2) for line in _MEMBERSHIP.read_text().splitlines()):
            ours |= dict.fromkeys(controllers.split(","), Path(path.lstrip("/")))
    for controller, limit, counts in _CGROUP_FILES:
        group = ours.get(controller, Path())
        for folder in (_CGROUPS / controller / level for level in (group, *group.parents)):
            with suppress(OSError, ValueError):  # no such cgroup here, or the limit "max"
                yield int((folder / limit).read_text()) - max(own, _in_use(folder, counts))


def _in_use(cgroup: Path, counts: tuple[str, ...]) -> int:
    """What all the cgroup's processes hold, such as a job's other tasks. Cached files do not count."""
    with suppress(OSError, ValueError):
        lines = (line.split() for line in (cgroup / "memory.stat").read_text().splitlines())
        return sum(int(size) for name, size in lines if name in counts)
    return 0


def release_memory(rows: int) -> None:
    """Between two stages of work on many rows, return what the first has freed to the system.

    Spaces refer to each other, and glibc keeps what each thread has freed: a gigabyte for a million rows.
    """
    if rows > MANY_ROWS:
        gc.collect()
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)
