"""Any embedder as a scikit-learn transformer."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from glyphfold.dataset import Array, Kind
from glyphfold.inputs import load
from glyphfold.pipeline.workspace import FEWEST_ROWS
from glyphfold.plugin.contract import Embedder
from glyphfold.plugin.registry import registry
from glyphfold.results.names import parse_spec
from glyphfold.workflows.calls import embed


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`Estimator("isomap", options={"neighbors": 12})`, for use in a Pipeline.

    A DataFrame of numbers counts as the array that it holds, as everywhere in scikit-learn. One with text or
    categories is read as `load` reads a table. After fitting, `layout_` is the `Layout`.
    """

    def __init__(
        self,
        method: str = "pca",
        *,
        n_components: int = 2,
        options: dict[str, Any] | None = None,
        metric: str | None = None,
        kind: Kind = "features",
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
    ) -> None:
        self.method, self.n_components, self.options = method, n_components, options
        self.metric, self.kind, self.random_state = metric, kind, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        if self._embedder.reads_labels:
            y = validate_data(self, y=y)
            check_classification_targets(y)
        X = self._validated(X, reset=True)
        label = y if self._embedder.reads_labels else None
        data = load(X, label=label, kind=self.kind, metric=self.metric)
        dims, seed = self.n_components, self.random_state or 0
        if isinstance(seed, np.random.RandomState | np.random.Generator):
            seed = int.from_bytes(seed.bytes(4))
        self.layout_ = embed(data, self.method, dims=dims, seed=seed, **self.options or {})
        self._n_features_out = self.n_components
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return self.fit(X, y).layout_.positions.copy()

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.layout_.transform(self._validated(X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._embedder.reads_labels
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.kind == "features"
        tags.input_tags.pairwise = self.kind in ("kernel", "distances")
        return tags

    @property
    def _embedder(self) -> Embedder:
        return registry().find(Embedder, parse_spec(self.method)[0])

    def _validated(self, X: Any, *, reset: bool) -> Any:
        if reset:
            self._reads_table = hasattr(X, "columns") and not _holds_only_numbers(X)
        X = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=self._reads_table and hasattr(X, "columns"),
            accept_sparse="csr",
            dtype=(np.float64, np.float32),
            ensure_all_finite="allow-nan",
            ensure_min_samples=FEWEST_ROWS if reset else 1,
        )
        return X.copy() if reset and hasattr(X, "copy") else X  # the layout keeps the rows, to place new ones


def _holds_only_numbers(frame: Any) -> bool:
    """Of a pandas or Polars frame."""
    return hasattr(frame, "dtypes") and all(
        dtype.kind in "biuf" if hasattr(dtype, "kind") else dtype.to_python() in (bool, int, float)
        for dtype in frame.dtypes
    )
