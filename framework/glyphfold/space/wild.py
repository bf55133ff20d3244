"""Wild cells: values so far from the rest of their column that they are probably typing errors or codes."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array, Dataset, is_sparse
from glyphfold.space.space import Space

_TAIL = 0.05
_REACH = 20
_SCREENED_ROWS = 2000


def wild_cells(data: Dataset) -> tuple[Array, Array]:
    """The rows and columns of a table's wild cells, as positions in `data.values`, column by column.

    With `lo` and `hi` a column's 5% and 95% quantiles, a cell is wild if it lies more than 20·(hi − lo)
    beyond either. A column with `lo = hi` has none, and nor has data that is not a table.
    """
    found = [np.empty((2, 0), np.int64)]
    if data.named and data.kind == "features" and not is_sparse(data.values):
        for column in _suspects(data):
            values = data.values[:, column].astype(float)
            low, high = np.nanquantile(values, [_TAIL, 1 - _TAIL])
            rows = np.flatnonzero(_beyond(values, values, low, high) & (high > low))
            found.append(np.array([rows, np.full(len(rows), column)]))
    rows, columns = np.hstack(found)
    return rows, columns


def wild_rows(space: Space) -> Array:
    """The positions in a space of the rows that hold a wild cell."""
    rows = space.shared("wild rows", lambda: np.unique(wild_cells(space.source)[0]))
    return rows if space._order is None or not len(rows) else np.flatnonzero(np.isin(space._order, rows))


def refitted(space: Space) -> Space:
    """The same rows, with gaps, scales and the metric fitted to them alone."""
    return Space.fitted(space._fit.source, space._order, space._fit.metric)


def under_fit_of(fitted: Space, new: Space) -> Space:
    """The rows of `new`, with the gaps, scales and metric of `fitted`."""
    return new if new._fit is fitted._fit else fitted.admit(new._source, new._order)


def _suspects(data: Dataset) -> Array:
    """The columns whose extremes would be wild by the quartiles of a sample, a far narrower range."""
    values = data.values
    chosen = np.random.default_rng(0).choice(len(values), min(len(values), _SCREENED_ROWS), replace=False)
    ordered = np.sort(values[chosen], axis=0)  # gaps come last
    known = len(ordered) - np.isnan(ordered).sum(axis=0)
    low, high = np.take_along_axis(ordered, np.array([known // 4, np.maximum(3 * known // 4 - 1, 0)]), axis=0)
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    suspect = (most > least) & ((known < min(len(values), 100)) | _beyond(least, most, low, high))
    suspect[data.nominal] = False
    return np.flatnonzero(suspect)


def _beyond(least: Array, most: Array, low: Array, high: Array) -> Array:
    return np.asarray(np.maximum(low - least, most - high) > _REACH * (high - low))
