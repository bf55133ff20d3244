"""The criteria beside ZADU and scikit-learn, and a whole default comparison.

With `--avx2`, numba, OpenBLAS and NumPy are kept from AVX-512, which most laptops lack.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import glyphfold as gf
from benchmarks.inputs import blobs, fashion_50
from benchmarks.timing import Timed, show, timed, timed_process

FIVE = ["trustworthiness", "continuity", "mrre", "lcmc", "neighborhood-hit"]
ONLY_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt,+sse4.2,+f16c,+movbe",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
TWO = ["stress", "pearson"]


def ours(values: Any, labels: Any, positions: Any, criteria: list[str]) -> dict[str, Any]:
    return gf.score(gf.load(values, label=labels), positions, criteria)


def zadu(values: Any, labels: Any, positions: Any, measures: list[str]) -> list[dict[str, float]]:
    from zadu import ZADU

    specs = [{"id": measure, "params": {}} for measure in measures]
    return list(ZADU(specs, values).measure(positions, labels))


def million() -> None:
    """In a process of its own, so that the peak memory is its own."""
    values, labels = blobs(1_000_000, 50, apart=0.5)
    run = timed(partial(ours, values, labels, values[:, :2].copy(), FIVE + TWO), repeats=1)
    print(run.seconds, run.result["trustworthiness"].margin)


def ten_thousand() -> None:
    from sklearn.manifold import trustworthiness

    values, labels = (array[:10_000] for array in fashion_50())
    given = values, labels, np.ascontiguousarray(values[:, :2])
    ours(*(array[:3000] for array in given), FIVE + TWO)
    both = timed(partial(ours, *given, FIVE[:2]), repeats=5)
    five, two = timed(partial(ours, *given, FIVE), repeats=5), timed(partial(ours, *given, TWO), repeats=5)
    peer = timed(partial(zadu, *given, ["tnc"]))
    gap = max(abs(both.result[name].value - peer.result[0][name]) for name in FIVE[:2])
    show("trustworthiness and continuity, 10,000×50", both, "ZADU", peer, 50, f"differs by {gap:.1e}")
    peer = timed(partial(trustworthiness, values, given[2], n_neighbors=20))
    gap = abs(both.result["trustworthiness"].value - peer.result)
    show("trustworthiness and continuity, 10,000×50", both, "scikit-learn", peer, 20, f"differs by {gap:.1e}")
    show("stress and Pearson, 10,000×50", two, "ZADU", timed(partial(zadu, *given, ["sn_stress", "pr"])), 5)
    peer = timed(partial(zadu, *given, ["tnc", "mrre", "lcmc", "nh"]))
    show("five neighbour criteria, 10,000×50", five, "ZADU", peer, 50)
    process = timed_process("-c", "from benchmarks.criteria import million; million()", repeats=1)
    seconds, margin = map(float, process.result.split())
    note = f"trustworthiness ±{margin:.4f}"
    show("those seven, 1,000,000×50", Timed(seconds, process.peak), "ZADU's five on 10,000", peer, 1, note)


def whole_process() -> None:
    import pandas as pd

    values, labels = blobs(1000, 12, classes=3)
    frame = pd.DataFrame(values.round(3)).add_prefix("measure ")
    frame = frame.assign(site=np.random.default_rng(0).choice(list("abcd"), 1000), kind=labels)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "table.csv", index=False)
        run = timed_process("-m", "glyphfold", "compare", path, "--label", "kind", patience=60)
    floor = timed_process("-c", "import sklearn.manifold, pandas")
    show("default compare of 1,000×13, whole process", run, "importing the peers", floor, 1 / 3)


if __name__ == "__main__":
    if "--avx2" in sys.argv:
        subprocess.run([sys.executable, "-m", "benchmarks.criteria"], env=os.environ | ONLY_AVX2, check=True)
    else:
        from llvmlite.binding import get_host_cpu_name

        print("Processor:", os.environ.get("NUMBA_CPU_NAME") or get_host_cpu_name())
        whole_process()
        ten_thousand()
