"""One row's nearest rows in the data, for the viewer."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.errors import InputError
from glyphfold.pipeline.workspace import Workspace
from glyphfold.runtime.threads import blocks, in_threads
from glyphfold.space import Space
from glyphfold.space.fit import LARGE_CELLS


class Lookup:
    """It does nothing until it is called, and keeps no copy of large data."""

    def __init__(self, data: Dataset) -> None:
        self._data = data

    def __call__(self, row: int, k: int) -> Array:
        """Nearest first. None for a row that is not in memory, or under an absent plugin's metric."""
        held, none = self._data.sample, np.empty(0, np.int64)
        at = np.array([row]) if held is None else np.flatnonzero(held == row)
        try:
            found = self._nearest(at, k) if len(at) else none
        except InputError:
            return none
        return found if held is None else np.asarray(held[found])

    @cached_property
    def _space(self) -> Space:
        workspace = Workspace(self._data)
        return workspace.fitted_on(workspace.spec, None)

    def _nearest(self, at: Array, k: int) -> Array:
        space = self._space
        if self._data.values.size <= LARGE_CELLS or self._data.pairwise:
            return space.neighbors(k, rows=at, exact=True).indices.ravel()
        query = space.take(at)
        query.distances()  # fits the metric here, once, rather than in every thread

        def best_of(part: slice) -> tuple[Array, Array]:
            distances = space.take(part).distances(to=query)[:, 0]
            best = np.argpartition(distances, min(k, len(distances) - 1))[: k + 1]
            return best + part.start, distances[best]

        found = in_threads(best_of, blocks(len(space), (1 << 20) // space.width))
        rows, distances = map(np.concatenate, zip(*found, strict=True))
        rows = rows[np.lexsort((rows, distances))]
        return np.asarray(rows[rows != at[0]][:k])
