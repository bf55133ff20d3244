"""Parametric Embedding (Iwata, Saito, Ueda, Stromsten, Griffiths and Tenenbaum, 2004)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

import numpy as np

from glyphfold.api import (
    Array,
    Embedder,
    Embedding,
    InputError,
    Model,
    Range,
    Space,
    blocks,
    grouped,
    in_threads,
    stage,
)
from glyphfold_plugins.embedders._eigen import leading_of, signs

Objective = Callable[[Array], tuple[float, Array]]

_AXES = 3  # the compiled solver's; an axis on which all centres are 0 stays 0
_SAMPLE = 2000
_MOST_STARTS, _ROUGH_SAMPLE = 20, 500
_START_CENTRES = 200  # in all starts together, so many classes get fewer starts
_CLASS_SAMPLE = 30
_STEPS = 300
_BLOCK_CELLS = 1 << 16


def parametric(
    space: Space,
    dims: int,
    seed: int,
    *,
    row_penalty: Annotated[
        float, "how hard each row is pulled to the origin", Range(1e-5, 0.1, log=True)
    ] = 1e-3,
    centre_penalty: Annotated[
        float, "how hard each class centre is pulled to the origin, per row", Range(1e-6, 0.01, log=True)
    ] = 1e-4,
    exact: Annotated[bool, "fit the class centres on every row, not on a sample"] = False,
) -> Embedding:
    """Parametric Embedding: rows and class centres, placed to give a classifier's probabilities back."""
    if not (0 < row_penalty < np.inf and 0 <= centre_penalty < np.inf):
        raise InputError("The row_penalty must be above 0, and the centre_penalty at least 0.")
    p = _probabilities(space)
    priors = p.mean(axis=0, dtype=float)
    present = np.flatnonzero(priors > 0)
    if len(present) < 2:
        raise InputError("Only one class has any probability, so there is nothing to place the rows between.")

    def sampled(size: int) -> tuple[Array, Objective]:
        rows, shares = _sample(p, size)
        sample = np.ascontiguousarray(p[rows][:, present], float)
        return sample, objective(sample, shares, priors[present], row_penalty, centre_penalty)

    # The objective has many local minima, a percent or so apart: try several starts on a few rows.
    (few, roughly), (rows, closely) = sampled(_ROUGH_SAMPLE), sampled(len(p) if exact else _SAMPLE)
    starts = _first_centres(few, min(dims, _AXES, len(present) - 1), seed)
    minima = [_minimise(roughly, start, 1e-4)[0] for start in starts]
    centres, converged = _minimise(closely, min(minima, key=lambda centres: closely(centres)[0]), 1e-7)
    turn = np.linalg.svd(centres * np.sqrt(priors[present, None]), full_matrices=False).Vh
    centres = centres @ turn.T * signs(turn @ centres.T)
    model = {
        "centres": centres,
        "classes": present,
        "priors": priors[present],
        "penalty": np.array([row_penalty]),
    }
    notes = [] if converged else [f"The class centres were still moving after {_STEPS} steps."]
    if len(rows) < len(p):
        notes.append(
            f"The class centres were fitted on {len(rows):,} of {len(p):,} rows; exact=true fits on all."
        )
    padded, names = np.pad(centres, ((0, 0), (0, dims - centres.shape[1]))), space.data.probability_names
    named = {names[k]: centre for k, centre in zip(present, padded, strict=True)}
    return Embedding(place(model, space, space), model, not notes, tuple(notes), named, axes=())


def place(model: Model, fitted: Space, new: Space) -> Array:
    p, centres = _probabilities(new), model["centres"]
    positions = np.zeros((len(p), _AXES))

    def fill(rows: slice) -> None:
        given = np.ascontiguousarray(p[rows][:, model["classes"]], float)
        _settle(given, centres, model["priors"], float(model["penalty"][0]), positions[rows])

    in_threads(fill, blocks(len(p), _BLOCK_CELLS // len(centres)), "Placing rows")
    return positions[:, : centres.shape[1]]


def objective(p: Array, shares: Array, priors: Array, row_penalty: float, centre_penalty: float) -> Objective:
    """From centres to the objective per row and its gradient, with each row at its best position.

    `shares` weights the rows and sums to 1. As the rows are at their best, their movement adds nothing
    to the gradient.
    """
    positions = np.zeros((len(p), _AXES))  # each call starts from the last one's

    def evaluate(centres: Array) -> tuple[float, Array]:
        losses, q = _settle(p, centres, priors, row_penalty, positions)
        excess = (p - q).T * shares
        gradient = (excess.sum(axis=1)[:, None] + 2 * centre_penalty) * centres
        gradient -= excess @ positions[:, : centres.shape[1]]
        return float(shares @ losses + centre_penalty * np.square(centres).sum()), gradient

    return evaluate


def _settle(p: Array, centres: Array, priors: Array, penalty: float, positions: Array) -> tuple[Array, Array]:
    from glyphfold_plugins.embedders._mixture_kernels import settle

    axes, q = np.zeros((_AXES, len(centres))), np.empty_like(p)
    axes[: centres.shape[1]] = centres.T
    biases = np.log(priors) - np.vecdot(centres, centres) / 2
    return settle(p, axes, biases, float(penalty), 1e-13, positions, q), q


def _probabilities(space: Space) -> Array:
    if space.data.probabilities is None:
        raise InputError(
            "The method parametric places rows by their class probabilities, and these have none."
        )
    return space.data.probabilities


def _sample(p: Array, size: int) -> tuple[Array, Array]:
    """Rows and the share of the whole that each stands for. A rare likeliest class gets more than its due."""
    if len(p) <= size:
        return np.arange(len(p)), np.full(len(p), 1 / len(p))
    classes = [rows for rows in grouped(p.argmax(axis=1)) if len(rows)]
    taken = [rows[: max(_CLASS_SAMPLE, size * len(rows) // len(p))] for rows in classes]
    shares = [
        np.full(len(few), len(rows) / len(few) / len(p)) for few, rows in zip(taken, classes, strict=True)
    ]
    return np.concatenate(taken), np.concatenate(shares)


def _first_centres(p: Array, axes: int, seed: int) -> Array:
    """An eigenmap of how often classes are confused, shaken a little and then more and more."""
    classes = p.shape[1]
    confusion = p.T @ p / len(p) + 1e-3 / classes**2
    roots = np.sqrt(confusion.sum(axis=1))
    centres = leading_of(confusion / roots / roots[:, None], axes + 1).vectors[1:].T / roots[:, None]
    shakes = np.linspace(0.1, 1.5, np.clip(_START_CENTRES // classes, 1, _MOST_STARTS))[:, None, None]
    noise = np.random.default_rng(seed).standard_normal((len(shakes), classes, axes))
    return np.asarray(2 * centres + shakes * noise)


def _minimise(function: Objective, start: Array, tolerance: float) -> tuple[Array, bool]:
    from scipy.optimize import minimize

    def flat(centres: Array) -> tuple[float, Array]:
        value, gradient = function(centres.reshape(start.shape))
        advance()
        return value, gradient.ravel()

    with stage("Fitting class centres") as advance:
        options = {"maxiter": _STEPS, "ftol": tolerance, "gtol": 1e-6, "maxcor": 30}
        found = minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape), found.nit < _STEPS


PLUGIN = Embedder("parametric", parametric, needs=("probabilities",), place=place)
