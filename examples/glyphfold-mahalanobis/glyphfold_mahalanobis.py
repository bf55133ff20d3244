"""The Mahalanobis distance as a metric."""

from typing import Annotated

import numpy as np

from glyphfold.api import Array, Dataset, Distance, Matrix, Metric, dense, hookimpl, one_hot


def fit(
    data: Dataset, *, ridge: Annotated[float, "Added to each variance, as a share of it."] = 1e-6
) -> Distance:
    """The Euclidean distance once the columns are uncorrelated and of equal spread."""

    def expanded(values: Matrix) -> Array:
        return dense(one_hot(values, data.columns)[0]).astype(float)

    rows = expanded(data.values)
    centre, spread = rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov((rows - centre) / spread, rowvar=False)))
    whitening = axes / np.sqrt(np.maximum(variances, 0) + ridge) / spread[:, None]
    # Saying that it is a norm of prepared rows gets it matrix products and search trees.
    return Distance(prepare=lambda values: (expanded(values) - centre) @ whitening, norm=2)


@hookimpl
def glyphfold_metrics() -> list[Metric]:
    return [Metric("mahalanobis", fit)]
