"""The speed of `tsne`, `umap`, `fold`, `metric-mds` and of whole comparisons, beside the fastest peers.

Neighbour searches are included, and everything is compiled first. Name parts below to run only those.
"""

from __future__ import annotations

import sys
import warnings
from functools import cache, partial
from typing import Any

import numpy as np

import glyphfold as gf
from benchmarks.inputs import fashion_50
from benchmarks.timing import Timed, show, timed, timed_process


def peer_layout(name: str, rows: Any, dims: int) -> Any:
    if name == "tsne-h2pack":
        from tsne_h2pack import TSNE

        return TSNE(n_components=dims, perplexity=30, n_jobs=-1).fit_transform(rows)
    if name == "openTSNE":
        from openTSNE import TSNE

        return np.asarray(TSNE(dims, n_jobs=-1).fit(rows))
    if name == "SMACOF":
        from sklearn.manifold import MDS

        return MDS(dims, init="classical_mds").fit_transform(rows)
    if name == "PaCMAP":
        from pacmap import PaCMAP

        return PaCMAP(n_components=dims).fit_transform(rows)
    from umap import UMAP

    return UMAP(n_components=dims).fit_transform(rows)


@cache
def peer(name: str, size: int = 70_000, dims: int = 2) -> Timed:
    rows = fashion_50()[0]
    if name != "SMACOF":
        compiled(name, size > 4096)
    return timed(partial(peer_layout, name, rows[:size], dims), patience=2)


@cache
def compiled(name: str, large: bool) -> None:
    """The peers take another path, and compile other code, beyond a few thousand rows."""
    peer_layout(name, fashion_50()[0][: 5000 if large and name != "openTSNE" else 300], 2)


def race(method: str, size: int, dims: int, names: list[str], goal: float) -> None:
    from benchmarks.layout_quality import Quality

    rows = fashion_50()[0][:size]
    gf.embed(gf.load(fashion_50()[0][: min(size, 20_000)]), method, dims=dims)
    mine, quality = timed(lambda: gf.embed(gf.load(rows), method, dims=dims), patience=6), Quality(rows)
    name = min(names, key=lambda name: peer(name, size, dims).seconds)
    theirs = peer(name, size, dims)
    a, b = quality(mine.result.positions)[0], quality(theirs.result)[0]
    show(f"{method}, {size:,}×50 in {dims}D", mine, name, theirs, goal, f"| recall {a:.3f} against {b:.3f}")


def small() -> None:
    for size in (1000, 10_000):
        race("tsne", size, 2, ["tsne-h2pack"] + ["openTSNE"] * (size < 5000), 2)
        race("umap", size, 2, ["umap-learn"], 2)
        race("fold", size, 2, ["tsne-h2pack", "umap-learn", "PaCMAP"], 2)
    race("metric-mds", 1000, 2, ["SMACOF"], 2)
    race("metric-mds", 3000, 2, ["SMACOF"], 20)


def large() -> None:
    race("tsne", 70_000, 2, ["tsne-h2pack"], 4)
    race("umap", 70_000, 2, ["umap-learn"], 10)


def in_3d() -> None:
    race("tsne", 70_000, 3, ["tsne-h2pack"], 4)


def comparison() -> None:
    show("compare, 70,000×50 in 2D", alone("compare", 70_000), "one umap-learn fit", peer("umap-learn"), 1)


def million() -> None:
    theirs, name = peer("openTSNE"), "openTSNE of 70,000"
    show("fold, 1,000,000×50 in 2D (under 4 GB)", alone("fold", 1_000_000), name, theirs, 1)
    show("compare, 1,000,000×50 in 2D (under 6 GB)", alone("compare", 1_000_000), name, theirs, 1 / 3)


def alone(job: str, size: int) -> Timed:
    """In a process of its own, whose peak memory includes the data."""
    whole = timed_process("-m", "benchmarks.layouts", "--alone", job, size, repeats=1)
    return Timed(float(whole.result), whole.peak)


def run_alone(job: str, size: int) -> None:
    rows, labels = fashion_50()

    def work(rows: Any, labels: Any) -> Any:
        data = gf.load(rows, label=labels)
        return gf.compare(data, dims=2) if job == "compare" else gf.embed(data, job, dims=2)

    work(rows[:21_000], labels[:21_000])
    if size > len(rows):
        rng = np.random.default_rng(0)
        drawn = rng.integers(len(rows), size=size)
        rows, labels = rows.astype(np.float32)[drawn], labels[drawn]
        rows += 0.2 * rng.standard_normal(rows.shape, np.float32)
    print(timed(partial(work, rows, labels), repeats=1).seconds)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:2] == ["--alone"]:
        run_alone(sys.argv[2], int(sys.argv[3]))
    else:
        for part in (small, large, in_3d, comparison, million):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
