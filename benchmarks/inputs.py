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
