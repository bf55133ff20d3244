"""The pull of neighbours on each other."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from glyphfold.api import Array, InputError, Matrix, in_threads

_WINDOW = 4096  # rows among which those with about as many edges are grouped
_TASK_EDGES = 400_000
_MOST_ROWS = 1 << 24  # an edge's 32 bits then leave 8 for its weight


class Attraction:
    """The gradient of `−Σ affinity·log(similarity)`, over 2. The similarity is `1/(1 + a·d^2b)`.

    With t-SNE's `a` and `b` of 1, that is `Σ affinity·similarity·(yᵢ − yⱼ)` for row i.
    """

    def __init__(self, affinities: Matrix, a: float = 1.0, b: float = 1.0) -> None:
        from glyphfold_plugins.descent.edge_kernels import LANES, pack

        size, degrees = affinities.shape[0], np.diff(affinities.indptr)
        if size > _MOST_ROWS:
            raise InputError(f"A descent takes at most {_MOST_ROWS:,} rows. Declare fit_rows.")
        rows = np.lexsort((degrees, np.arange(size) // _WINDOW)).astype(np.uint32)
        self._rows = np.pad(rows, (0, -size % LANES), mode="edge").reshape(-1, LANES)
        self._bounds = np.concatenate([[0], np.cumsum(degrees[self._rows].max(axis=1))])
        self._edges = np.zeros((self._bounds[-1], LANES), np.uint32)
        self._shift = max(8, (size - 1).bit_length())
        unit = float(affinities.data.max()) ** 0.5 / ((1 << 32 - self._shift) - 2)
        self._curve = np.array([a, b, a * b * unit**2], np.float32)
        tasks = min(-(-self._edges.size // _TASK_EDGES), 16 + size // 50_000)
        cuts = np.unique(np.searchsorted(self._bounds, np.linspace(0, self._bounds[-1], tasks + 1)))
        self._tasks = list(pairwise(cuts.tolist()))
        graph = affinities.indptr, affinities.indices, affinities.data.astype(np.float32, copy=False)

        def fill(task: tuple[int, int]) -> None:
            for group in range(*task):
                pack(*graph, self._rows[group], unit, self._shift, self._edges[self._bounds[group] :])

        in_threads(fill, self._tasks)

    def __call__(self, positions: Array) -> Array:
        from glyphfold_plugins.descent.edge_kernels import attract

        dims = positions.shape[1]
        positions = np.ascontiguousarray(positions, np.float32)
        plane = positions if dims == 2 else np.zeros((len(positions), 2), np.float32)
        for axis in range(0 if dims == 2 else min(dims, 2)):
            plane[:, axis] = positions[:, axis]
        height, out = positions[:, 2:].ravel(), np.zeros_like(positions)

        def pull(task: tuple[int, int]) -> None:
            bounds, rows = self._bounds[task[0] :], self._rows[task[0] : task[1]]
            attract(self._edges, bounds, rows, self._shift, plane, height, self._curve, out)

        in_threads(pull, self._tasks)
        return out
