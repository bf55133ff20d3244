"""One row's nearest rows in the data, for the viewer."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.errors import InputError
from glyphfold.pipeline.workspace import Workspace
from glyphfold.space import Space


class Lookup:
    """The rows are prepared for measuring at the first call."""

    def __init__(self, data: Dataset) -> None:
        self._data = data

    def __call__(self, row: int, k: int) -> Array:
        """Nearest first. Empty for a row that is not in memory, or under an absent plugin's metric."""
        held, none = self._data.sample, np.empty(0, np.int64)
        at = np.array([row]) if held is None else np.flatnonzero(held == row)
        try:
            found = self._space.neighbors(k, rows=at, exact=True).indices.ravel() if len(at) else none
        except InputError:
            return none
        return found if held is None else np.asarray(held[found])

    @cached_property
    def _space(self) -> Space:
        workspace = Workspace(self._data)
        return workspace.fitted_on(workspace.spec, None)
