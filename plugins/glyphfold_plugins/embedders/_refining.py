"""What t-SNE and UMAP share: both refine a first layout, from neighbours under the data's metric."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, NotApplicableError, Space
from glyphfold_plugins.embedders.mds import mds


def first_layout(space: Space, dims: int, seed: int) -> Array:
    """Classical scaling with unit spread, shaken a little so that no axis is flat."""
    if len(space) < dims + 2:
        raise NotApplicableError(f"It needs at least {dims + 2} different rows. Use pca or mds.")
    start = mds(space, dims, seed).positions
    start = np.pad(start / start[:, 0].std(), ((0, 0), (0, dims - start.shape[1])))
    return np.asarray(start + 0.01 * np.random.default_rng(seed).standard_normal(start.shape))


def too_slow(space: Space) -> str:
    return "It is slow; name it to have it."
