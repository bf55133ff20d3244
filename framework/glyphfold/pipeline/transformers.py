"""Any scikit-learn transformer as an embedder."""

from __future__ import annotations

from typing import Any

from glyphfold.dataset import Array, dense
from glyphfold.errors import InputError
from glyphfold.plugin.contract import Embedder, Embedding
from glyphfold.space import Space


class _LiveModel(dict[str, Array]):
    """A model with nothing to save: the fitted object could only be pickled, and a study holds no pickle."""

    estimator: Any


def own_dims(transformer: Any) -> int | None:
    """The number of components that the transformer was set to, if it can be drawn."""
    components = getattr(_steps(transformer)[-1], "n_components", None)
    return components if components in (2, 3) else None


def adapt(transformer: Any) -> Embedder:
    """It is given the coordinates, or the user's matrix, and the labels only if it cannot do without."""
    from sklearn.base import clone
    from sklearn.utils import get_tags

    def tags(step: Any) -> Any:
        return get_tags(step) if hasattr(step, "__sklearn_tags__") else None

    name = type(_steps(transformer)[-1]).__name__
    supervised = any(tags(step) and tags(step).target_tags.required for step in _steps(transformer))
    first = _steps(transformer)[0]
    takes_sparse = bool(tags(first) and tags(first).input_tags.sparse)
    precomputed = {
        key for key, value in vars(first).items() if isinstance(value, str) and value == "precomputed"
    }
    wants_kernel = bool(precomputed & {"kernel", "affinity"})

    def matrix(space: Space, fitted: Space) -> Any:
        if wants_kernel and space.kind != "kernel":
            raise InputError(
                f"{name} is set to a precomputed kernel, and the data is of the kind {space.kind}."
            )
        if precomputed:
            return dense(space.given(to=fitted)) if wants_kernel else space.distances(to=fitted)
        if space.distance is None:
            raise InputError(f"The data is a matrix of rows against rows. Set {name} to 'precomputed'.")
        return (space.coordinates if takes_sparse else dense(space.coordinates)).copy()  # it may write to it

    def fit(space: Space, dims: int, seed: int) -> Embedding:
        model = _LiveModel()
        model.estimator = clone(transformer, safe=False)
        for step in _steps(model.estimator):
            if getattr(step, "random_state", 0) is None:
                step.random_state = seed
        if hasattr(step, "n_components"):
            bounded = supervised and hasattr(
                step, "predict_proba"
            )  # a discriminant has one axis less than classes
            step.n_components = min(dims, space.width, len(set(space.labels)) - 1) if bounded else dims
        arguments = (matrix(space, space), space.labels) if supervised else (matrix(space, space),)
        if hasattr(model.estimator, "fit_transform"):
            positions = model.estimator.fit_transform(*arguments)
        else:
            positions = model.estimator.fit(*arguments).transform(arguments[0])
        return Embedding(_array(positions), model, notes=(" ".join(repr(transformer).split())[:500],))

    def place(model: Any, fitted: Space, new: Space) -> Array:
        return _array(model.estimator.transform(matrix(new, fitted)))

    placing = place if hasattr(transformer, "transform") else None
    # PCA and its like take a random_state for a solver, whose result hardly depends on it.
    stochastic = any(
        hasattr(step, "random_state")
        and not {"svd_solver", "eigen_solver", "n_oversamples"} & vars(step).keys()
        for step in _steps(transformer)
    )
    return Embedder(
        name,
        fit,
        reads_labels=supervised,
        uses_metric=bool(precomputed),
        stochastic=stochastic,
        place=placing,
    )


def _steps(transformer: Any) -> list[Any]:
    nested = getattr(transformer, "steps", None)
    return [inner for _, step in nested for inner in _steps(step)] if nested else [transformer]


def _array(positions: Any) -> Array:
    return dense(positions.to_numpy() if hasattr(positions, "to_numpy") else positions)
