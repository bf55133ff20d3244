"""Timings beside the fastest peer. Run one topic as `python -m benchmarks.TOPIC`."""

import os

# These pin OpenBLAS to an older processor. They must go before NumPy is first imported.
for _pinned in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_pinned, None)
