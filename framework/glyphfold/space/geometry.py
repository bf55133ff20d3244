"""Where distances come from: a metric on features, or a matrix that the user gave."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Protocol

import numpy as np

from glyphfold.dataset import Array, Dataset, Matrix, dense, is_sparse, rows_of
from glyphfold.runtime.threads import in_threads, shares
from glyphfold.space.distance import Distance, Fill
from glyphfold.space.memo import Memo

Rows = Array | slice

_ABOVE_ALL = 1.1
_LANDMARKS = 500
_PATH_LANDMARKS, _KEPT_PATHS = 1000, 200_000_000


class Geometry(Protocol):
    """Some rows, between which distances can be measured."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Rows) -> Any:
        """Some of the rows, as a geometry of the same kind."""

    @property
    def cost(self) -> float:
        """Rough work for one distance, in columns of a matrix product."""

    @property
    def rounding(self) -> float:
        """Distances closer than this are ties."""

    def measurer(self) -> Any:
        """A function `measure(geometry, out=None)` that gives the distances from those rows to these."""


@dataclass(frozen=True)
class Points:
    """Prepared rows under a metric."""

    points: Matrix
    distance: Distance
    indexes: Memo = field(default_factory=Memo)
    """What searches among these rows have built."""

    def __len__(self) -> int:
        return int(self.points.shape[0])

    def __getitem__(self, rows: Rows) -> Points:
        return Points(rows_of(self.points, rows), self.distance)

    @property
    def is_vector_space(self) -> bool:
        """Dense points under a plain norm: they can be averaged, and put in a search tree."""
        return self.distance.norm is not None and not self.distance.nominal and not is_sparse(self.points)

    @property
    def cost(self) -> float:
        return self.distance.cost(self.points)

    @property
    def rounding(self) -> float:
        return self.distance.rounding

    def measurer(self) -> Any:
        fill: Fill = self.distance.toward(self.points)

        def measure(rows: Points, out: Array | None = None) -> Array:
            out = np.empty((len(rows), len(self))) if out is None else out
            fill(rows.points, out)
            return out

        return measure


@dataclass(frozen=True)
class Given:
    """Rows of a kernel or distance matrix. Fitted rows are its columns too."""

    matrix: Matrix
    rows: Array
    own: Array | None
    """For a kernel, the similarity of each row of the matrix to itself."""
    graph: Matrix | None = None
    """For sparse distances, the fitted matrix: an unknown pair is as far apart as its shortest path."""
    rounding: float = 0.0

    @classmethod
    def of(cls, data: Dataset, fitted: Dataset) -> Given:
        rows, matrix = np.arange(len(data)), fitted.values
        if data.kind == "distances":
            return cls(data.values, rows, None, matrix if is_sparse(matrix) else None)
        own = np.asarray(matrix.diagonal(), float)
        if not own.any():  # an affinity graph: nothing is more like a row than the row itself
            own = np.full(len(own), _ABOVE_ALL * float(matrix.max()))
        return cls(data.values, rows, own if data is fitted else _own_of_new(data.values, matrix, own))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Rows) -> Given:
        return replace(self, rows=self.rows[rows])

    @property
    def cost(self) -> float:
        return 50.0 if self.graph is None else 5000.0

    def entries(self, columns: Given) -> Matrix:
        """The matrix's own entries, from these rows to those."""
        if is_sparse(self.matrix):
            return self.matrix[self.rows][:, columns.rows]
        if 8 * len(columns) < self.matrix.shape[1]:
            return self.matrix[np.ix_(self.rows, columns.rows)]
        return self.matrix[self.rows].take(columns.rows, axis=1)

    def measurer(self) -> Any:
        size, kept = self.matrix.shape[0], Memo()
        # Paths from a few landmarks are found once, rather than from each of the many rows.
        few = 2 * len(self) < size and len(self) * size <= _KEPT_PATHS and len(self) <= _PATH_LANDMARKS

        def paths(rows: Given) -> Array:
            if few and rows.matrix is self.matrix is self.graph:
                return kept.once("paths", self._paths)[:, rows.rows].T
            return rows._paths()[:, self.rows]

        def measure(rows: Given, out: Array | None = None) -> Array:
            out = np.empty((len(rows), len(self))) if out is None else out
            out[:] = dense(rows.entries(self))
            if rows.own is not None and self.own is not None:
                out[:] = np.sqrt(np.maximum(rows.own[rows.rows, None] + self.own[self.rows] - 2 * out, 0))
            elif self.graph is not None and (unknown := out == 0).any():
                out[unknown] = paths(rows)[unknown]
            if rows.matrix is self.matrix:
                out[rows.rows[:, None] == self.rows] = 0
            return out

        return measure

    def _paths(self) -> Array:
        from scipy.sparse import bmat, csr_array
        from scipy.sparse.csgraph import dijkstra

        graph: Any = self.graph
        size, sources = graph.shape[0], self.rows
        if self.matrix is not graph:  # new rows join the graph by edges that lead only out of them
            graph = bmat([[graph, csr_array((size, len(self)))], [csr_array(self.matrix[self.rows]), None]])
            sources = size + np.arange(len(self))
        paths = dijkstra(graph, directed=self.matrix is not self.graph, indices=sources)[:, :size]
        # No path is longer than all the edges together.
        return np.asarray(np.minimum(paths, self.graph.sum() / 2))  # type: ignore[union-attr]


def _own_of_new(new: Matrix, kernel: Matrix, own: Array) -> Array:
    """New rows' similarity to themselves, which is not given: by Nyström's formula, unless it is constant."""
    if np.ptp(own) <= 1e-9 * np.abs(own).max():
        return np.full(new.shape[0], own[0])
    marks = np.unique(np.linspace(0, len(own) - 1, _LANDMARKS).astype(int))
    inverse = np.linalg.pinv(dense(kernel[marks][:, marks]), 1e-10, hermitian=True)

    def spanned(matrix: Matrix) -> Array:
        rows = dense(matrix[:, marks])
        return np.asarray(((rows @ inverse) * rows).sum(axis=1))

    return np.asarray(spanned(new) + np.mean(own - spanned(kernel)))


@dataclass(frozen=True)
class Remembered:
    """Rows of a small data set, all of whose distances have been measured."""

    matrix: Array
    rows: Array
    rounding: float
    cost: float = 20.0

    @classmethod
    def of(cls, points: Points) -> Remembered:
        """Measure each pair once."""
        matrix, bands = np.empty((len(points), len(points))), shares(len(points), 200, 400)
        measures = [points[band].measurer() for band in bands]

        def fill(tile: tuple[int, int]) -> None:
            columns, rows = bands[tile[0]], bands[tile[1]]
            block = measures[tile[0]](points[rows])
            matrix[rows, columns], matrix[columns, rows] = block, block.T

        # The diagonal's tiles come last, as BLAS does them in half the time.
        in_threads(fill, [*combinations(range(len(bands)), 2), *((i, i) for i in range(len(bands)))])
        np.fill_diagonal(matrix, 0)
        return cls(matrix, np.arange(len(points)), points.rounding)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Rows) -> Remembered:
        return replace(self, rows=self.rows[rows])

    def measurer(self) -> Any:
        if np.array_equal(self.rows, np.arange(len(self.matrix))):
            return lambda rows, out=None: self.matrix.take(rows.rows, axis=0, out=out, mode="clip")
        return lambda rows, out=None: self.matrix[rows.rows].take(self.rows, axis=1, out=out, mode="clip")
