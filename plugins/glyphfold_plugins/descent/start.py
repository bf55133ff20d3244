"""The layout that a descent starts from."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, NotApplicableError, Space, one_blas_thread
from glyphfold_plugins.embedders.mds import mds

_BULK = 0.9  # the share of rows that set the scale
_REACH = 2.0  # in radii of the bulk; rows further out are drawn in
_SHAKE = 0.01


def classical_layout(space: Space, dims: int) -> Array:
    """Classical scaling, worked out once for all the methods of a comparison. Missing axes are zero."""
    if len(space) < 3:
        raise NotApplicableError("It needs at least 3 different rows. Use pca or mds.")
    with one_blas_thread():  # a descent would magnify the rounding that threads bring
        positions = space.shared(("mds", dims), lambda: mds(space, dims, 0).positions)
    return np.pad(positions, ((0, 0), (0, dims - positions.shape[1])))


def classical_start(space: Space, dims: int, seed: int) -> Array:
    """`start_from` classical scaling, which under the Euclidean metric is PCA."""
    return start_from(classical_layout(space, dims), seed)


def start_from(positions: Array, seed: int | None = None) -> Array:
    """Positions centred, with about unit spread, and with far outliers drawn in.

    With a `seed` they are shaken a little, so that no axis is flat and no two rows coincide.
    """
    centred = positions - np.median(positions[:: 1 + len(positions) // 10_000], axis=0)
    radii = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    bulk = np.quantile(radii, _BULK, method="lower") or radii.max() or 1.0
    far = np.maximum(radii / (_REACH * bulk), 1)
    start = centred * (2 / bulk * (1 + np.tanh(np.log(far)) / 2) / far)[:, None]
    if seed is not None:
        start += _SHAKE * np.random.default_rng(seed).standard_normal(start.shape)
    return np.asarray(start, np.float32)
