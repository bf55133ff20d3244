"""Saidov's methods, through the public calls. Name parts to run only those: compactness, ties, mappings."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from sklearn.datasets import load_digits

import glyphfold as gf
from benchmarks.inputs import blobs
from benchmarks.timing import show, timed

MILLION = 1_000_000


def scored(points: Any, labels: Any) -> Any:
    return gf.score(gf.load(points, label=labels), points, ["compactness"])["compactness"]


def nearest_enemies(points: Any, labels: Any) -> None:
    """Only the first of compactness's three searches, under the same metric and on all cores."""
    scaled = points / np.ptp(points, axis=0)
    for code in np.unique(labels):
        tree = cKDTree(scaled[labels != code], balanced_tree=False)
        tree.query(scaled[labels == code], p=1, workers=-1)


def compactness() -> None:
    scored(*blobs(5000, 3))
    for name, classes, apart in (
        ("overlapping", 2, 0.3),
        ("far apart", 2, 10),
        ("touching", 2, 2),
        ("touching", 10, 3),
    ):
        points, labels = blobs(MILLION, 3, classes, apart)
        ours = timed(partial(scored, points, labels))
        assert ours.result.exact
        peer = timed(partial(nearest_enemies, points, labels))
        show(f"compactness, 1,000,000×3, {classes} classes {name}", ours, "cKDTree", peer, 1 / 1.5)


def ties() -> None:
    scored(*blobs(5000, 3))
    points, labels = blobs(MILLION, 3, 2, 2)
    layouts = {
        "a few points": np.sign(points),
        "a lattice": (10 * points).round(),
        "a line": points[:, :1] * [1, -2, 3],
        "a constant axis": points * [1, 1, 0],
        "two points, with noise": labels[:, None] + 1e-12 * points,
    }
    for name, layout in layouts.items():
        ours = timed(partial(scored, layout, labels), 1)
        show(f"compactness, 1,000,000 rows on {name}", ours, note="" if ours.result.exact else "(sampled)")


def mappings() -> None:
    pixels, digits = load_digits(return_X_y=True)
    for method in ("linear", "nonlinear"):
        show(f"{method}, digits", timed(partial(gf.embed, gf.load(pixels, label=digits), method)))
    values, labels = blobs(100_000, 30, 2, 0.2)
    ours = timed(partial(gf.embed, gf.load(values, label=labels), "nonlinear"))
    assert ours.result.exact
    columns = np.ascontiguousarray(values.T)
    peer = timed(lambda: [np.sort(columns[turn % 30])[0] for turn in range(870)])
    show("nonlinear, 100,000×30", ours, "870 sorts", peer, 1 / 10)
    for classes in (2, 10):
        values, labels = blobs(MILLION, 50, classes)
        data = gf.load(values, label=labels)
        for method in ("linear", "nonlinear"):
            show(f"{method}, 1,000,000×50, {classes} classes", timed(partial(gf.embed, data, method), 1))


if __name__ == "__main__":
    for part in (compactness, ties, mappings):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
