"""The embedders beside their peers. Name some of the parts below to run only those."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from sklearn import decomposition, manifold
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

import glyphfold as gf
from benchmarks.inputs import blobs, fashion, fashion_50
from benchmarks.timing import Timed, show, timed, timed_process

METHODS = ("pca", "lda", "mds", "kernel-pca", "kernel", "isomap", "laplacian", "parametric")


def ours(values: Any, method: str, kind: str = "features", **options: Any) -> Timed:
    return timed(partial(gf.embed, gf.load(values, kind=kind), method, dims=3, **options))


def race(what: str, mine: Timed, name: str, peer: Callable[[], Any], goal: float, rows: Any) -> None:
    """Show both times, and both layouts' trustworthiness to `rows`."""
    with warnings.catch_warnings(action="ignore"):
        theirs = timed(peer)
    data = gf.load(rows)
    a, b = (
        gf.score(data, layout, ["trustworthiness"])["trustworthiness"].value
        for layout in (mine.result.positions, theirs.result)
    )
    verdict = "met" if a >= b - 0.005 else "MISSED"
    show(what, mine, name, theirs, goal, f"| trustworthiness {a:.4f} against {b:.4f} ({verdict})")


def median_gamma(rows: Any) -> float:
    return float(0.5 / np.median(euclidean_distances(rows[:1000], squared=True)))


def pca() -> None:
    pixels = fashion()[0].reshape(70_000, -1)
    for dtype in (np.float32, np.float64):
        rows = pixels.astype(dtype)
        peer = partial(decomposition.PCA(3, svd_solver="covariance_eigh").fit_transform, rows)
        show(f"pca, 70,000×784 {dtype.__name__}", ours(rows, "pca"), "scikit-learn", timed(peer), 1 / 1.3)


def isomap() -> None:
    rows = fashion_50()[0][:10_000]
    peer = manifold.Isomap(n_neighbors=10, n_components=3, eigen_solver="arpack", path_method="D", n_jobs=-1)
    race(
        "isomap, 10,000×50", ours(rows, "isomap"), "scikit-learn", partial(peer.fit_transform, rows), 15, rows
    )


def laplacian() -> None:
    rows = fashion_50()[0]
    peer = manifold.SpectralEmbedding(3, n_neighbors=15, eigen_solver="amg", n_jobs=-1, random_state=0)
    race("laplacian, 70,000×50", ours(rows, "laplacian"), "amg", partial(peer.fit_transform, rows), 4, rows)


def kernel() -> None:
    rows = fashion_50()[0][:8000]
    matrix = rbf_kernel(rows, gamma=median_gamma(rows))
    peer = partial(manifold.spectral_embedding, matrix, n_components=3, eigen_solver="lobpcg", random_state=0)
    race("kernel, 8,000×8,000", ours(matrix, "kernel", "kernel"), "lobpcg", peer, 4, rows)
    loaded = timed(lambda: gf.embed(gf.load(matrix, kind="kernel"), "kernel"))
    show("kernel, 8,000×8,000, with loading and checking it", loaded, "lobpcg", timed(peer), 4)


def kernel_pca() -> None:
    rows = fashion_50()[0][:8000]
    gamma = median_gamma(rows)
    peer = partial(decomposition.KernelPCA, 3, eigen_solver="arpack", random_state=0)
    fit = partial(peer(kernel="rbf", gamma=gamma).fit_transform, rows)
    race("kernel-pca, 8,000×50, exact", ours(rows, "kernel-pca", exact=True), "scikit-learn", fit, 2, rows)
    matrix = rbf_kernel(rows, gamma=gamma)
    fit = partial(peer(kernel="precomputed").fit_transform, matrix)
    race("kernel-pca, 8,000×8,000", ours(matrix, "kernel-pca", "kernel"), "scikit-learn", fit, 2, rows)


def together() -> None:
    """Those of a default comparison that need no descent, with the neighbour search that they share."""
    values, labels = fashion_50()
    methods = ["pca", "lda", "linear", "nonlinear", "isomap", "laplacian"]
    rng = np.random.default_rng(0)
    for size in (3500, 70_000, 1_000_000):
        rows = np.arange(size) if size <= len(values) else rng.integers(len(values), size=size)
        noise = 0.2 * rng.standard_normal((size, 50)) if size > len(values) else 0
        data = gf.load(values[rows] + noise, label=labels[rows])
        run = timed(partial(gf.compare, data, methods, criteria=[], dims=2), repeats=1)
        each = ", ".join(f"{name} {layout.seconds:.2f}" for name, layout in run.result.layouts.items())
        if size >= len(values):  # the first size only loads the kernels
            show(f"six embedders together, {size:,}×50", run, note=f"| {each}")


def parametric() -> None:
    rows, labels = fashion_50()
    p = LogisticRegression(max_iter=1000).fit(rows[-10_000:], labels[-10_000:]).predict_proba(rows[:20_000])
    size, log_priors = len(p), np.log(p.mean(axis=0))

    def objective(unknowns: Any) -> tuple[float, Any]:
        positions, centres = np.split(unknowns.reshape(-1, 3), [size])
        logits = positions @ centres.T + (log_priors - (centres**2).sum(axis=1) / 2)
        logits -= logits.max(axis=1, keepdims=True)
        q = np.exp(logits)
        totals = q.sum(axis=1, keepdims=True)
        excess = p - q / totals
        value = np.log(totals).sum() - np.vdot(p, logits)
        value += 1e-3 * np.vdot(positions, positions) + 1e-4 * size * np.vdot(centres, centres)
        by_centres = (excess.sum(axis=0)[:, None] + 2e-4 * size) * centres - excess.T @ positions
        return value, np.vstack([2e-3 * positions - excess @ centres, by_centres]).ravel()

    start = 0.1 * np.random.default_rng(0).standard_normal(3 * (size + 10))
    mine = ours(p, "parametric", "probabilities")
    peer = timed(lambda: minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 600}))
    reached = objective(np.vstack([mine.result.positions, *mine.result.centres.values()]))[0]
    verdict = "met" if reached <= 1.01 * peer.result.fun else "MISSED"
    note = f"| objective {reached:,.0f} against {peer.result.fun:,.0f} in {peer.result.nit} steps ({verdict})"
    show("parametric, 20,000×10", mine, "L-BFGS", peer, 30, note)


def shapes() -> None:
    """Wide rows, sparse text and many classes."""
    rng = np.random.default_rng(0)
    topics = rng.integers(20, size=10_000)
    words = (
        rng.zipf(1.3, (10_000, 100)) + 997 * topics[:, None] * rng.integers(2, size=(10_000, 100))
    ) % 50_000
    text = sparse.csr_array((np.ones(words.size), (np.repeat(np.arange(10_000), 100), words.ravel())))
    for name, (values, labels), metric in (
        ("1,000×20,000", blobs(1000, 20_000, apart=0.1), "euclidean"),
        ("sparse 10,000×50,000, cosine", (text.log1p(), topics), "cosine"),
        ("20,000×100 in 100 classes", blobs(20_000, 100, classes=100), "euclidean"),
    ):
        for method in METHODS[:-1]:
            data = gf.load(values, label=labels, metric=metric)
            show(f"{method}, {name}", timed(partial(gf.embed, data, method), patience=1))


def million() -> None:
    """Each in a process of its own, whose peak memory includes the data."""
    for method in METHODS:
        tenth, whole = (
            timed_process("-m", "benchmarks.embedders", "--alone", method, rows, repeats=1)
            for rows in (100_000, 1_000_000)
        )
        note = f"| a tenth: {float(tenth.result):.2f} s | under 4 GB: {'met' if whole.peak < 4 else 'MISSED'}"
        show(f"{method}, 1,000,000 rows", Timed(float(whole.result), whole.peak), note=note)


def alone(method: str, rows: int) -> None:
    values, labels = blobs(rows, 10 if method == "parametric" else 50, apart=0.7)
    if method == "parametric":
        values = np.exp(2 * values)
        values /= values.sum(axis=1, keepdims=True)
    load = partial(gf.load, kind="probabilities" if method == "parametric" else "features")
    gf.embed(load(values[:5000], label=labels[:5000]), method)
    print(timed(lambda: gf.embed(load(values, label=labels), method), repeats=1).seconds)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--alone"]:
        alone(sys.argv[2], int(sys.argv[3]))
    else:
        for part in (pca, isomap, laplacian, kernel, kernel_pca, together, parametric, shapes, million):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
