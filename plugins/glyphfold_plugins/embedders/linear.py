"""Saidov's linear mapping: "Data Visualization and its Proof by Compactness Criterion", IJISA, 2017."""

from __future__ import annotations

from typing import Annotated, Literal

import numpy as np

from glyphfold.api import (
    Array,
    Dataset,
    Embedder,
    Embedding,
    Explanation,
    Model,
    Range,
    Space,
    blocks,
    dense,
    in_threads,
    is_sparse,
    require_memory,
)
from glyphfold_plugins._formulas import Inputs, exact, number, plain, shifted, summed
from glyphfold_plugins.saidov.classes import axes_of, axis_titles, first_classes, summarised, too_slow
from glyphfold_plugins.saidov.explaining import explanation, feature_table
from glyphfold_plugins.saidov.weights import Weights, codes, weigh

Signs = Literal["auto", "margin", "means"]

_ALL_SIGNS = 12  # up to this many features, every choice of signs is tried
_SEARCHED = 256  # weaker features keep the sign of their class means
_PRINTED_TERMS = 20_000
_TIE = 1e-12


def linear(
    space: Space,
    dims: int,
    seed: int,
    *,
    signs: Annotated[
        Signs,
        "margin: the widest margin; means: those of the class means; auto: margin unless classes overlap",
        Range.of("auto", "margin", "means"),
    ] = "auto",
) -> Embedding:
    """Saidov's linear mapping: weighted sums of the features, each fitted on its own part of the rows."""
    data, labels = space.data, space.labels
    firsts = first_classes(labels, space.classes)
    require_memory(
        8.0 * len(firsts) * (2 * len(space) + 16 * len(data.columns)),
        f"Fitting each of {len(firsts):,} classes against the rest",
        "Merge small classes.",
    )
    if len(firsts) > 1:
        parts = [np.arange(len(space))] * len(firsts)
        weights = weigh(data.values, data.columns, labels, firsts)
    else:
        parts = _parts(labels == firsts[0], dims, seed)
        weights = Weights.stacked([weigh(data.values, data.columns, labels, firsts, rows) for rows in parts])
        firsts = firsts.repeat(len(parts))
    by_means = np.where(weights.first_mean < weights.rest_mean - _TIE, -1, 1)
    model = vars(weights) | {"slopes": weights.slope * by_means}
    if signs != "means":

        def search(fit: int) -> Array:
            first = labels[parts[fit]] == firsts[fit]
            return _widest(model, data, fit, parts[fit][first], parts[fit][~first], signs == "margin")

        model["slopes"] = np.array([search(fit) for fit in range(len(firsts))])
    rows = blocks(len(space), (1 << 20) * len(space) // max(1, data.values.size))
    scores = np.vstack(in_threads(lambda block: _estimates(model, data.take(block)), rows))
    model |= summarised(scores, labels, firsts, dims)
    few = "loadings" not in model and len(parts) < dims
    note = "Each axis needs its own rows of both classes, and the smaller class has too few."
    return Embedding(
        axes_of(model, scores), model, notes=(note,) if few else (), axes=axis_titles(model, space.classes)
    )


def _parts(first: Array, dims: int, seed: int) -> list[Array]:
    """A part for each axis, each with its share of both classes."""
    rows = np.random.default_rng(seed).permutation(len(first))
    rows = rows[np.argsort(first[rows], kind="stable")]
    count = min(dims, int((~first).sum()))
    return [np.sort(rows[part::count]) for part in range(count)]


def _estimates(model: Model, data: Dataset, fits: slice = slice(None)) -> Array:
    """Each row's generalized estimate under each fit."""
    slopes, cuts = model["slopes"][fits], model["cut"][fits]
    if is_sparse(data.values):
        return np.asarray(data.values @ slopes.T - (slopes * cuts).sum(axis=1) + _nominal(model, data, fits))
    # Moving the origin first keeps a large offset out of the products.
    centred = np.subtract(data.values, cuts[0], order="C")
    estimates = np.einsum("rf,sf->rs", centred, slopes) - (slopes * (cuts - cuts[0])).sum(axis=1)
    return np.asarray(estimates + _nominal(model, data, fits))


def _nominal(model: Model, data: Dataset, fits: slice) -> Array:
    tables = Weights.of_model(model).tables(data.columns)
    return sum((table[fits].T[codes(data.values, j)] for j, table in tables.items()), np.zeros((1, 1)))


def _widest(model: Model, data: Dataset, fit: int, own: Array, rest: Array, even_if_negative: bool) -> Array:
    """One fit's slopes, with the signs that put its `own` rows furthest above the `rest`.

    Only extreme rows decide a margin. So the search runs on a few rows, and takes in more until they hold
    the extremes of its answer. More rows can only narrow a margin, so a negative one ends it early.
    """
    start, only = model["slopes"][fit], slice(fit, fit + 1)
    ranked = Weights.of_model(model).ranked(fit, data.columns)
    free = ranked[start[ranked] != 0][:_SEARCHED][::-1]
    count = 64 if len(free) <= _ALL_SIGNS else 512
    lowest, highest, flipped = own[:count], rest[:count], np.zeros(len(free), bool)
    while len(free):
        few = data.take(np.concatenate([lowest, highest]))
        changes = -2 * start[free] * (dense(few.values[:, free]) - model["cut"][fit, free])
        flipped, margin = _flips(_estimates(model, few, only)[:, 0], changes.T, len(lowest), flipped)
        if margin < -_TIE and not even_if_negative:
            break
        slopes = start.copy()
        slopes[free[flipped]] *= -1
        rough = data.values @ slopes.astype(data.values.dtype) + _nominal(model, data, only)[:, 0]
        if own[rough[own].argmin()] in lowest and rest[rough[rest].argmax()] in highest:
            return np.asarray(slopes)
        lowest = np.union1d(lowest, own[rough[own].argpartition(min(count, len(own) - 1))[:count]])
        highest = np.union1d(highest, rest[(-rough[rest]).argpartition(min(count, len(rest) - 1))[:count]])
        count *= 2
    return np.asarray(start)


def _flips(estimates: Array, changes: Array, first: int, flipped: Array) -> tuple[Array, float]:
    """Which signs to flip, and the margin then. Flipping sign j adds `changes[j]` to the estimates."""

    def margins(candidates: Array) -> Array:
        return np.asarray(candidates[:, :first].min(axis=1) - candidates[:, first:].max(axis=1))

    def earliest_best(found: Array) -> int:
        return int((found >= found.max() - _TIE).argmax())

    if len(changes) <= _ALL_SIGNS:
        choices = np.arange(1 << len(changes))[:, None] >> np.arange(len(changes)) & 1
        parts = blocks(len(choices), (1 << 17) // len(estimates))
        found = np.concatenate([margins(estimates + choices[part] @ changes) for part in parts])
        return choices[earliest_best(found)] == 1, float(found.max())
    found = margins(np.array([estimates, estimates + flipped @ changes]))
    flipped, margin = flipped & (found[1] > found[0]), float(found.max())
    while True:
        found = margins(estimates + flipped @ changes + np.where(flipped[:, None], -changes, changes))
        if found.max() <= margin + _TIE:
            return flipped, margin
        flipped[earliest_best(found)] ^= True
        margin = float(found.max())


def place(model: Model, fitted: Space, new: Space) -> Array:
    return axes_of(model, _estimates(model, new.data))


def explain(model: Model, space: Space) -> Explanation:
    weights, inputs, slopes = Weights.of_model(model), Inputs(space), model["slopes"]
    columns, tables, fits = inputs.columns, weights.tables(inputs.columns), np.eye(len(slopes))

    def formula(mix: Array, order: Array, origin: Array, less: float = 0) -> str:
        """A mix of the fits' estimates, as one sum of the features' distances from `origin`."""
        terms, mixed = [], mix @ slopes
        for j in order:
            if j in tables:
                terms += inputs.terms(j, mix @ tables[j])
            else:
                terms.append((mixed[j], shifted(inputs.value(j), exact(origin[j]))))
        constant = mix @ (slopes * (origin - weights.cut)).sum(axis=1) - less
        terms.append((np.sign(constant), number(abs(constant))))
        return "(\n    " + summed(terms, "\n    ") + "\n)"

    many, names, formulas = "loadings" in model, [f"r{fit + 1}" for fit in range(len(fits))], []
    account = ["Saidov's linear mapping. A weight of 1 means that one cut separates the classes."]
    for fit, first in enumerate(model["firsts"]):
        part = names[fit] if many else f"Axis {fit + 1}, fitted on its own part of the rows"
        account += ["", f"{part}: {plain(space.classes[first])} against the rest"]
        account += feature_table(weights, fit, columns)
        if not many:
            formulas.append(formula(fits[fit], weights.ranked(fit, columns), weights.cut[fit]))
        elif slopes.size <= _PRINTED_TERMS:
            account.append(f"{part} = {formula(fits[fit], weights.ranked(fit, columns), weights.cut[fit])}")
        else:
            account.append(f"  The formula of {part} is too long to print.")
    for axis in model.get("loadings", ()):
        order = np.argsort(-weights.weight.mean(axis=0), kind="stable")
        formulas.append(formula(axis, order, weights.low[0], axis @ model["centre"]))
    return explanation(model, space.classes, columns, account, names, formulas)


def unsuited(space: Space) -> str | None:
    return too_slow(space, len(space), 4e6 + 20 * len(space))


PLUGIN = Embedder(
    "linear",
    linear,
    needs=("labels", "features"),
    reads_labels=True,
    place=place,
    explain=explain,
    unsuited=unsuited,
)
