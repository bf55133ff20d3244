"""Under `ulimit -v`, addresses are scarce. Importing this module before Arrow keeps it from wasting them.

Arrow's own allocator reserves a gigabyte at once. The system's takes as much through fragments, unless
it maps each large buffer by itself, and reserves 64 MB for each thread, unless they share one arena.
This is what lets data larger than a cap of 2 GB be laid out; without a cap, nothing is changed.
"""

import ctypes
import os
import sys

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # glibc's malloc.h

if sys.platform == "linux":
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_MMAP_THRESHOLD, 256 << 10)
            mallopt(_M_ARENA_MAX, 1)
