"""Linear discriminant analysis (Fisher, 1936), by scikit-learn."""

from __future__ import annotations

import warnings
from typing import Annotated

import numpy as np

from glyphfold.api import (
    Embedder,
    Embedding,
    Explanation,
    InputError,
    Model,
    NotApplicableError,
    Space,
    is_sparse,
)
from glyphfold_plugins.embedders._eigen import signs
from glyphfold_plugins.embedders._loadings import explain_linearly
from glyphfold_plugins.embedders._principal import place_linearly, principal_axes, project

_WIDEST = 1000
_COMPONENTS = 100
_SHRINKAGE = 1e-6  # keeps an axis finite along which the classes do not overlap at all


def lda(
    space: Space,
    dims: int,
    seed: int,
    *,
    components: Annotated[
        int | None, "principal components to work in; by default all, unless rows are few"
    ] = None,
) -> Embedding:
    """Linear discriminant analysis: the straight axes that best set the classes apart."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    known = space.labels >= 0
    values, labels = space.coordinates if known.all() else space.coordinates[known], space.labels[known]
    (rows, width), classes = values.shape, len(np.unique(labels))
    if not 2 <= classes < rows:
        raise NotApplicableError("It needs two classes or more, and more labelled rows than classes.")
    if components is not None and components < 1:
        raise InputError(f"The option components must be at least 1, not {components}.")
    # With about as many columns as rows, any classes can be set apart, and no new row follows suit.
    ample = width <= min((rows - classes) // 2, _WIDEST)
    count = components or (width if ample else max(dims, min((rows - classes) // 3, _COMPONENTS)))
    scale = np.ones(width)
    if count >= width and not is_sparse(values):  # units then change only the rounding, so even them out
        spans = np.ptp(values, axis=0).astype(float)
        scale = np.divide(1, spans, out=np.zeros(width), where=spans > 0)
        values = (values - values[0].astype(float)) * scale
    mean, found, _ = principal_axes(values, min(count, rows - classes))
    whitening = found.vectors / np.sqrt(found.values[:, None])
    kept = min(dims, classes - 1, len(whitening))
    try:
        fitted = LinearDiscriminantAnalysis(solver="eigen", shrinkage=_SHRINKAGE)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a class with one row
            fitted.fit(project(values, mean, whitening), labels)
    except np.linalg.LinAlgError:
        raise NotApplicableError(
            "The rows of each class are all alike, so it has no spread to go by."
        ) from None
    axes = fitted.scalings_[:, :kept].T @ whitening * scale
    axes *= signs(axes)[:, None]
    model = {"mean": np.asarray(space.coordinates.mean(axis=0, dtype=float)), "axes": axes}
    notes = (f"It worked in the {count:,} leading principal components of {width:,} columns.",) * (
        count < width
    )
    return Embedding(place_linearly(model, space, space), model, not notes, notes)


def explain(model: Model, space: Space) -> Explanation:
    return explain_linearly(model, space, ["One unit on each axis is the spread within the classes."])


PLUGIN = Embedder(
    "lda",
    lda,
    needs=("labels", "features"),
    reads_labels=True,
    place=place_linearly,
    explain=explain,
    any_order=True,
)
