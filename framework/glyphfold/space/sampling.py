"""A sample of rows in which every class has its share."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array, grouped


def stratified(codes: Array, size: int, rng: np.random.Generator, rare: int = 50) -> Array:
    """`size` positions, ascending, with each class in proportion. How the classes are numbered plays no part.

    A small class keeps `rare` rows, if it has them and there is room; it always keeps one.
    """
    classes = sorted((rows for rows in grouped(codes) if len(rows)), key=lambda rows: rows[0])
    counts = np.array([len(rows) for rows in classes])
    floor = np.minimum(counts, max(1, min(rare, size // (2 * len(counts)))))
    quota, low, high = floor, 0.0, 1.0
    for _ in range(50):  # the largest share of each class that keeps within the size
        share = (low + high) / 2
        candidate = np.maximum(floor, np.ceil(share * counts).astype(np.int64))
        quota, low, high = (candidate, share, high) if candidate.sum() <= size else (quota, low, share)
    quota[np.flatnonzero(quota < counts)[: max(0, size - quota.sum())]] += 1
    chosen = [rng.choice(rows, count, replace=False) for rows, count in zip(classes, quota, strict=True)]
    return np.sort(np.concatenate(chosen))
