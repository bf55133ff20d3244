"""Classical scaling (Torgerson, 1952), with landmarks as in de Silva and Tenenbaum (2004)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glyphfold.api import Array, Embedding, Matrix, Model, NotApplicableError, is_sparse
from glyphfold_plugins.embedders._eigen import leading
from glyphfold_plugins.embedders._landmarks import row_by_row
from glyphfold_plugins.embedders._principal import principal_axes, project
from glyphfold_plugins.embedders._products import multiplying

_SPARE_AXES = 7
_ROUNDING = 1e-12
_FAR = 1e5  # times the usual distance
_PROBES = 15


def products_of(distances: Array) -> Array:
    """−½·d², in place. Centred by rows and columns, these are the inner products."""
    np.square(distances, out=distances)
    return np.multiply(distances, -0.5, out=distances)


def classical_scaling(
    products: Matrix, dims: int, rows: int, to_landmarks: Callable[[slice], Matrix]
) -> Embedding:
    """Positions whose inner products are nearest to the centred `products` among the landmarks.

    The landmarks are the first of `rows` rows; `to_landmarks` gives the products of a block with them.
    """
    count, far = products.shape[0], _far_landmarks(products)
    if not far.any():
        return _scaled(products, dims, rows, to_landmarks)
    near = np.flatnonzero(~far)
    scaled = _scaled(products[np.ix_(near, near)], dims, rows, lambda part: to_landmarks(part)[:, near])
    model = {name: np.zeros((*part.shape[:-1], count)) for name, part in scaled.model.items()}
    for name, part in model.items():
        part[..., near] = scaled.model[name]
    note = f"Rows extremely far from all others, placed after the fit: {far.sum():,}."
    return replace(scaled, model=model, notes=(*scaled.notes, note))


def _far_landmarks(products: Matrix) -> Array:
    """A few landmarks so far away that centring their products would round away all the others'."""
    count = products.shape[0]
    if is_sparse(products):
        return np.zeros(count, bool)
    own, some = products.diagonal(), slice(_PROBES)
    squares = np.median(own[:, None] + own[some] - 2 * products[:, some], axis=1)
    far = squares > _FAR**2 * np.median(squares)
    return np.asarray(far & (np.median(squares) > 0) & (far.sum() <= min(max(3, count // 100), count // 4)))


def _scaled(products: Matrix, dims: int, rows: int, to_landmarks: Callable[[slice], Matrix]) -> Embedding:
    count = products.shape[0]
    times_products = multiplying(products)
    means = times_products(np.full((1, count), 1 / count))[0]

    def centred_product(vectors: Array) -> Array:
        images = times_products(vectors - vectors.mean(axis=1, keepdims=True))
        return np.asarray(images - images.mean(axis=1, keepdims=True))

    found = leading(centred_product, count, dims if count == rows else dims + _SPARE_AXES)
    kept = found.values > _ROUNDING * max(found.values[0], count * np.abs(means).max())
    if not kept.any():
        raise NotApplicableError("Nothing tells these rows apart. Try another metric, kernel or width.")
    axes = found.vectors[kept] / np.sqrt(found.values[kept, None])
    model = {"mean": means, "axes": axes - axes.mean(axis=1, keepdims=True)}
    if count == rows:
        return Embedding(axes.T * found.values[kept], model, found.converged, found.notes)
    # Close axes swap from sample to sample, so all the rows choose among the landmarks' leading ones.
    spread = row_by_row(lambda part: triangulate(model, to_landmarks(part)), rows, count, "Placing rows")
    turn = principal_axes(spread, dims)[1].vectors
    return Embedding(spread @ turn.T, model | {"axes": turn @ model["axes"]}, False, found.notes)


def numbered(method: str, positions: Array) -> tuple[str, ...]:
    """Titles such as "MDS 1", for axes that come in the order of their spread."""
    return tuple(f"{method} {axis + 1}" for axis in range(positions.shape[1]))


def triangulate(model: Model, products: Matrix) -> Array:
    """Positions of rows, from their products with the landmarks."""
    if is_sparse(products):
        return project(products, model["mean"], model["axes"])
    return np.asarray((products - model["mean"]) @ np.ascontiguousarray(model["axes"].T))
