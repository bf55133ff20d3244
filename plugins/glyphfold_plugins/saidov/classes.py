"""From the fits of one class against the rest to axes and decision rules."""

from __future__ import annotations

import numpy as np

from glyphfold.api import Array, Column, Model, NotApplicableError, Space, blocks
from glyphfold_plugins.saidov.weights import weigh

_AFFORDABLE = 5e9


def first_classes(labels: Array, names: tuple[str, ...]) -> Array:
    """The classes to set against the rest: of two, the larger (a tie goes by name); of more, each."""
    sizes = np.bincount(labels)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        raise NotApplicableError("It needs rows of at least two classes.")
    return present if len(present) > 2 else np.array([min(present, key=lambda k: (-sizes[k], names[k]))])


def too_slow(space: Space, rows: int, further_work: float) -> str | None:
    """Why a comparison, which refits a method many times, should not take it. Work is in values weighed."""
    fits = len(space.classes) if len(space.classes) > 2 else 1
    values = space.take(slice(200)).data.values
    per_row = values.size / max(1, values.shape[0])  # a sparse matrix's size counts only what it stores
    if fits * (rows * per_row + further_work) <= _AFFORDABLE:
        return None
    return (
        f"Refitting it on every split would take minutes with {len(space):,} rows, {space.width:,} columns "
        f"and {len(space.classes):,} classes. Name it to run it anyway."
    )


def summarised(scores: Array, labels: Array, firsts: Array, dims: int) -> dict[str, Array]:
    """A model's rules and reduction, from columns of scores that each tell one of `firsts` from the rest."""
    model = {
        "firsts": firsts,
        "rules": np.array([_rule(s, labels == k) for s, k in zip(scores.T, firsts, strict=True)]),
    }
    if not model["rules"][:, 0].any():
        raise NotApplicableError("No feature tells the classes apart. Add a column whose values differ.")
    if len(set(firsts)) > 1:
        centre = scores.mean(axis=0)
        centred = (scores[rows] - centre for rows in blocks(len(scores), 1 << 16))
        variances, axes = np.linalg.eigh(sum(block.T @ block for block in centred))
        axes = axes.T[variances > 1e-12 * variances[-1]][::-1][:dims]
        # The sign comes from the rows, so that it does not depend on the order of the classes.
        along = (scores[:10_000] - centre) @ axes.T
        model |= {"centre": centre, "loadings": axes * np.where((along**3).sum(axis=0) < 0, -1, 1)[:, None]}
    return model


def axes_of(model: Model, scores: Array) -> Array:
    """Positions from scores. Unlike BLAS, einsum rounds equal rows alike wherever they lie."""
    if "loadings" not in model:
        return scores
    return np.asarray(np.einsum("rs,as->ra", scores - model["centre"], model["loadings"]))


def axis_titles(model: Model, classes: tuple[str, ...]) -> tuple[str, ...]:
    """Of two classes, each axis is a score for the first. Of more, it is a principal component of scores."""
    if "loadings" in model:
        return tuple(f"PC{axis + 1} of the class scores" for axis in range(len(model["loadings"])))
    return tuple(f"Score {axis} for {classes[first]}" for axis, first in enumerate(model["firsts"], 1))


def _rule(score: Array, first: Array) -> tuple[float, float, float, float]:
    """A score's weight and threshold, and the shares of the first class and of the rest that lie above it."""
    score = score.round(12)
    found = weigh(score[:, None], (Column(""),), first.view(np.uint8), np.array([1]))
    cut = float(found.cut[0, 0])
    above = score > cut
    gap = float(score.min(where=above, initial=score.max())) - cut
    # The shortest number well inside the gap, so that no rounding moves a fitted row across it.
    threshold = round(cut + gap / 2, int(np.ceil(-np.log10(gap / 2)))) if gap else cut
    return float(found.weight[0, 0]), threshold, above[first].mean(), above[~first].mean()
