"""The data that benchmarks run on."""

from __future__ import annotations

import gzip
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

FASHION = Path("/usr/share/datasets/fashion-mnist")


@cache
def fashion() -> tuple[Any, Any]:
    """Fashion-MNIST (Zalando Research): 70,000 pictures of 28×28 bytes, and their classes."""
    if not FASHION.exists():
        raise SystemExit("This benchmark needs Debian's package dataset-fashion-mnist.")

    def read(kind: str, header: int) -> Any:
        files = (FASHION / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
        return np.concatenate(
            [np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=header) for f in files]
        )

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)


@cache
def fashion_50() -> tuple[Any, Any]:
    """Fashion-MNIST reduced to its 50 leading principal components."""
    pictures, labels = fashion()
    pixels = pictures.reshape(len(pictures), -1).astype(np.float32) / 255
    pixels -= pixels.mean(axis=0)
    axes = np.linalg.eigh(pixels.T @ pixels)[1][:, :-51:-1]
    return (pixels @ axes).astype(float), labels


def blobs(rows: int, columns: int, classes: int = 10, apart: float = 1.0, seed: int = 0) -> tuple[Any, Any]:
    """Unit Gaussian clouds, whose centres are spread by `apart` along each axis."""
    rng = np.random.default_rng(seed)
    labels, centres = rng.integers(classes, size=rows), apart * rng.standard_normal((classes, columns))
    values = rng.standard_normal((rows, columns))
    for start in range(0, rows, 50_000):
        values[start : start + 50_000] += centres[labels[start : start + 50_000]]
    return values, labels


def diamonds() -> Any:
    """53,940 diamonds with seven measures and three grades, as plotnine ships them."""
    from plotnine.data import diamonds

    return diamonds


def word_counts(rows: int, words: int = 20_000, topics: int = 8, seed: int = 0) -> tuple[Any, Any]:
    """Sparse counts of invented documents: Zipf's law, with a vocabulary that shifts by topic."""
    from scipy.sparse import csr_array

    rng = np.random.default_rng(seed)
    labels = rng.integers(topics, size=rows)
    drawn = rng.zipf(1.2, (rows, 120)) % words
    drawn = np.where(rng.random(drawn.shape) < 0.4, (drawn + 500 * labels[:, None]) % words, drawn)
    at = np.repeat(np.arange(rows, dtype=np.int32), drawn.shape[1]), drawn.ravel().astype(np.int32)
    return csr_array((np.ones(drawn.size), at), shape=(rows, words)), labels


def awkward(name: str) -> tuple[Any, Any]:
    """One of `AWKWARD`, and its label."""
    if name == "diamonds":
        return diamonds(), "cut"
    if name == "sparse text":
        return word_counts(10_000)
    values, labels = blobs(
        *{"wide": (1000, 20_000, 4, 0.1), "100 classes": (20_000, 30, 100)}.get(name, (20_000, 30))
    )
    if name == "a 1% class":
        labels = (labels == 0) & (np.arange(len(labels)) % 10 == 0)
    if name == "heavy ties":
        values = np.clip(values[:, :6].round(), -2, 2)
    return (values.astype(np.float32) if name == "float32" else values), labels


AWKWARD = ("diamonds", "wide", "sparse text", "100 classes", "a 1% class", "heavy ties", "float32", "float64")
