"""Seeded splits to hold rows out. They are drawn over slots, so row order and class names play no part."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array, grouped

HELD_OUT = 0.3


def held_out_splits(labels: Array, first_copy: Array, seed: int) -> list[tuple[Array, Array]]:
    """Stratified (fitting, held-out) slots of the labelled rows. Equal rows stay on one side."""
    slots = np.flatnonzero(labels >= 0)
    _, first, group = np.unique(first_copy[slots], return_index=True, return_inverse=True)
    classes = labels[slots[first]]
    quota = np.rint(np.bincount(classes) * HELD_OUT)
    rng, splits = np.random.default_rng(seed), []
    for _ in range(10 if len(slots) <= 500 else 6 if len(slots) <= 20_000 else 3):
        held = (_turns(classes, rng) < quota[classes])[group]
        splits.append((slots[~held], slots[held]))
    return splits


def _turns(labels: Array, rng: np.random.Generator) -> Array:
    """Each row's place in a random queue of its own class."""
    shuffled = rng.permutation(len(labels))
    queue = shuffled[np.concatenate(grouped(labels[shuffled]))]
    turns = np.empty(len(labels), np.int64)
    turns[queue] = np.arange(len(labels)) - np.searchsorted(labels[queue], labels[queue])
    return turns
