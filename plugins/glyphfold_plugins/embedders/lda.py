"""Linear discriminant analysis (Fisher, 1936)."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from glyphfold.api import (
    Array,
    Embedder,
    Embedding,
    Explanation,
    InputError,
    Matrix,
    Model,
    NotApplicableError,
    Range,
    Space,
    blocks,
    grouped,
    in_threads,
    is_sparse,
)
from glyphfold_plugins.embedders._eigen import leading_of, signs
from glyphfold_plugins.embedders._loadings import explain_linearly
from glyphfold_plugins.embedders._principal import place_linearly, principal_axes

_WIDEST = 1000
_COMPONENTS = 100
_BLOCK_CELLS = 1 << 16
_NO_SPREAD = 1e-12
_SHRINKAGE = 1e-6  # keeps an axis finite along which the classes do not overlap at all


def lda(
    space: Space,
    dims: int,
    seed: int,
    *,
    components: Annotated[
        int | None,
        "principal components to work in; by default all, unless rows are few",
        Range(2, 100, log=True),
    ] = None,
) -> Embedding:
    """Linear discriminant analysis: the straight axes that best set the classes apart."""
    known = space.labels >= 0
    values, labels = space.coordinates if known.all() else space.coordinates[known], space.labels[known]
    members = [rows for rows in grouped(labels) if len(rows)]
    (rows, width), classes = values.shape, len(members)
    if not 2 <= classes < rows:
        raise NotApplicableError("It needs two classes or more, and more labelled rows than classes.")
    if components is not None and components < 1:
        raise InputError(f"The option components must be at least 1, not {components}.")
    # With about as many columns as rows, any classes can be set apart, but new rows will not be.
    ample = width <= min((rows - classes) // 2, _WIDEST)
    count = components or (width if ample else max(dims, min((rows - classes) // 3, _COMPONENTS)))
    asked = min(count, rows - classes)
    # Where every column takes part, their units change only the rounding.
    mean, found, _ = principal_axes(values, asked, unitless=width <= asked)
    whitening = found.vectors / np.sqrt(found.values[:, None] * (rows - 1) / rows)
    # Whitened, each direction's variance is 1, and what does not lie between the classes lies within them.
    weights = np.sqrt([len(own) / rows for own in members])[:, None]
    centres = weights * _centres(values, members, mean) @ whitening.T
    spread = 1 - np.square(centres).sum() / max(1, len(whitening))
    if not len(whitening) or spread < _NO_SPREAD:
        raise NotApplicableError("The rows of each class are all alike, so it has no spread to go by.")
    between = leading_of(centres.T @ centres, min(dims, classes - 1, len(whitening)))
    within = (1 - _SHRINKAGE) * np.maximum(1 - between.values, 0) + _SHRINKAGE * spread
    axes = between.vectors / np.sqrt(within[:, None]) @ whitening
    model = {"mean": mean, "axes": axes * signs(axes)[:, None]}
    notes = [f"It worked in the {count:,} leading principal components of {width:,} columns."] * (
        count < width
    )
    titles = tuple(f"LD{axis + 1}" for axis in range(len(axes)))
    positions = place_linearly(model, space, space)
    return Embedding(positions, model, not notes, tuple(notes), axes=titles)


def _centres(values: Matrix, members: list[Array], mean: Array) -> Array:
    """Each class's mean, less the mean of all."""

    def centre(rows: Array) -> Array:
        if is_sparse(values):
            return np.asarray(values[rows].mean(axis=0, dtype=float) - mean)
        parts = (values[rows[part]] - mean for part in blocks(len(rows), _BLOCK_CELLS // len(mean)))
        return np.asarray(sum(np.ones(len(part)) @ part for part in parts) / len(rows))

    return np.array(
        in_threads(centre, members) if values.size > 8 * _BLOCK_CELLS else [*map(centre, members)]
    )


def explain(model: Model, space: Space) -> Explanation:
    return explain_linearly(model, space, ["One unit on each axis is the spread within the classes."])


PLUGIN = Embedder(
    "lda",
    lda,
    needs=("labels", "features"),
    reads_labels=True,
    place=place_linearly,
    explain=explain,
)
