"""The rows as a method sees them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from glyphfold.dataset import Array, Categories, Column, Dataset, Kind, Matrix, dense, is_sparse
from glyphfold.errors import NotApplicableError
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.threads import blocks, in_threads
from glyphfold.space.blockwise import each_block
from glyphfold.space.coordinates import Coordinates
from glyphfold.space.distance import RELATIVE_TIE, Distance, as_float
from glyphfold.space.fit import Fit, FitMetric, euclidean
from glyphfold.space.geometry import Geometry, Given, Points, Remembered, Rows
from glyphfold.space.memo import Memo
from glyphfold.space.neighbors import USUAL_DEPTH, Neighbors, nearest

Shared = TypeVar("Shared")

_SHOWN_ONLY = "pictures", "row_names", "lines", "groups", "extra_values"  # no method reads these
_REMEMBERED_ROWS = 2500
_REMEMBERED_COST = 100  # a cheaper distance is measured again sooner than it is looked up
_KEPT_NEIGHBORS = 100_000_000  # more than were asked for are kept only up to this many in all


class Space:
    """Rows in a fixed order, with their features, distances and neighbours. Treat all as read-only.

    The order is pseudo-random and does not depend on the input's, so any run of rows is a fair sample.
    """

    def __init__(self, source: Dataset, rows: Array | None, fit: Fit, labels: Categories | None) -> None:
        self._source, self._order, self._fit, self._labels = source, rows, fit, labels
        self._shared = Memo()
        """Results that do not depend on the labels; a relabelled copy shares them."""
        self._parent: tuple[Space, Rows] | None = None
        self._remembers = False

    @classmethod
    def fitted(cls, data: Dataset, rows: Array | None = None, metric: FitMetric = euclidean) -> Space:
        """Those rows of the data, with gaps, scales and the metric fitted to them alone."""
        if data.attributes or data.layouts or any(getattr(data, name) is not None for name in _SHOWN_ONLY):
            dropped: dict[str, Any] = dict.fromkeys(_SHOWN_ONLY)
            data = replace(data, attributes={}, layouts={}, extra_names=(), **dropped)
        fit = Fit(data, rows, metric)
        space = cls(data, rows, fit, data.labels if rows is None else data.labels and data.labels.take(rows))
        space._remembers = len(space) <= _REMEMBERED_ROWS and not data.pairwise
        return space

    @classmethod
    def of_positions(
        cls, positions: Array, labels: Categories | None, metric: FitMetric = euclidean
    ) -> Space:
        """A layout, as a space of its own."""
        columns = tuple(Column(str(axis + 1)) for axis in range(positions.shape[1]))
        space = cls.fitted(Dataset(as_float(positions), columns, "positions", labels=labels), None, metric)
        space._remembers = False
        return space

    def __len__(self) -> int:
        return len(self._source if self._order is None else self._order)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name[0] == "_"}

    @property
    def kind(self) -> Kind:
        return self._source.kind

    @property
    def source(self) -> Dataset:
        """The whole data as it was read, gaps and all, without its labels. Its rows are in another order."""
        return replace(self._source, labels=None)

    @property
    def width(self) -> int:
        """The number of columns as they were read."""
        return len(self._source.columns)

    @property
    def labels(self) -> Array:
        """Each row's class, as a position in `classes`; −1 for a row without one."""
        if self._labels is None:
            raise NotApplicableError(
                "It reads the labels, which it sees only if it declares reads_labels=True."
            )
        return self._labels.codes

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes, some of which may have no row here. Empty without labels."""
        return self._labels.names if self._labels else ()

    @property
    def categories(self) -> Categories | None:
        """`labels` and `classes` together; None without labels."""
        return self._labels

    @cached_property
    def data(self) -> Dataset:
        """The rows without gaps, in the chosen feature space. A category's value is its code.

        For a kernel or distances, the columns are those of the whole matrix: use `given`.
        """
        return replace(self._features(self._order), labels=self._labels)

    @cached_property
    def coordinates(self) -> Matrix:
        """The rows as vectors: categories as 0/1 columns, and named columns standardised.

        A bare array is left as it is, so it may be float32, sparse or far from the origin.
        """
        return self._fit.coordinates(self.data)

    @property
    def scaling(self) -> Coordinates:
        """How `coordinates` come from `data`: its `columns`, `centre` and `scale`."""
        return self._fit.coordinates

    def fill(self, column: int) -> float:
        """What stands in for a gap in one of the columns as they were read."""
        return self._fit.features.fill(column)

    @property
    def distance(self) -> Distance | None:
        """The fitted metric; None for a kernel or distances."""
        return None if self._source.pairwise else self._fit.distance

    @property
    def points(self) -> Matrix:
        """The rows as `distance` prepared them."""
        return self._direct.points

    @property
    def cost(self) -> float:
        """Rough work for one distance, where a Euclidean one in D dimensions costs D."""
        return float(self._direct.cost)

    def tie(self, distances: Any) -> Any:
        """How far another distance may be from each of these and still differ only by rounding."""
        return distances * RELATIVE_TIE + self._direct.rounding

    def take(self, rows: Rows) -> Space:
        """Some of the rows, under the same fit."""
        if self._order is not None:
            order = self._order[rows]
        else:
            order = (
                np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.arange(len(self))[rows]
            )
        part = Space(self._source, order, self._fit, self._labels and self._labels.take(rows))
        part._parent = (self, rows)
        return part

    def admit(self, data: Dataset, rows: Array | None = None) -> Space:
        """Other rows with the same columns, under this fit and without their labels."""
        return Space(self._source if data.values is self._source.values else data, rows, self._fit, None)

    def admit_values(self, values: Matrix) -> Space:
        """`admit`, for bare values."""
        source = self._source
        probabilities = dense(values) if source.kind == "probabilities" else None
        bare = replace(source, values=values, probabilities=probabilities, labels=None, predictions=None)
        return self.admit(bare)

    def relabel(self, labels: Categories | None) -> Space:
        """The same rows with other labels, or none."""
        twin = Space(self._source, self._order, self._fit, labels)
        twin._shared, twin._parent, twin._remembers = self._shared, self._parent, self._remembers
        return twin

    def under(self, metric: FitMetric) -> Space:
        """The same rows, with another metric fitted to them."""
        twin = Space.fitted(self._source, self._order, metric).relabel(self._labels)
        twin._remembers = self._remembers
        return twin

    def distances(self, rows: Rows = slice(None), to: Space | None = None, out: Array | None = None) -> Array:
        """Distances from `rows` to every row of this space, or of `to`, which must share its fit.

        Ask in blocks, and keep hold of `to`, which prepares itself once.
        """
        mine, theirs, key = self._geometries(self if to is None else to)
        asked = mine[rows]
        if out is None:
            require_memory(
                8.0 * len(asked) * len(theirs), "A matrix of this many distances", "Use fewer rows."
            )
        measure = (self if to is None else to)._shared.once((key, "measure"), theirs.measurer)
        return np.asarray(measure(asked, out))

    def map_distances(
        self, function: Callable[[Array, Array], Array], rows: Array, to: Space | None = None
    ) -> Array:
        """`function(some_rows, their_distances)` over all of `rows`, on all cores, with the results joined.

        The distances are to every row of this space, or of `to`. The next block overwrites them.
        """
        mine, theirs, _ = self._geometries(self if to is None else to, rows)
        found = each_block(
            mine[rows], theirs, lambda part, block: function(rows[part], block), "Measuring distances"
        )
        return np.concatenate(found)

    def given(self, rows: Rows = slice(None), to: Space | None = None) -> Matrix:
        """For a kernel or distances: a copy of the user's own entries, sparse if they were."""
        return self._direct[rows].entries((self if to is None else to)._direct)

    def neighbors(
        self, k: int, *, rows: Array | None = None, among: Space | None = None, exact: bool = False
    ) -> Neighbors:
        """The `k` nearest other rows (fewer if there are not so many), or the nearest rows of `among`.

        Large searches are approximate, and say so, unless `exact`, under which ties go by position.
        """
        k = min(k, len(self) - 1 if among is None else len(among))
        if among is not None:
            mine, theirs, _ = self._geometries(among)
            return nearest(mine if rows is None else mine[rows], theirs, k, None, exact=exact)
        key = ("neighbors", exact, None if rows is None else rows.tobytes())
        with self._shared.once((key, "lock"), threading.Lock):
            if key not in self._shared or self._shared[key].indices.shape[1] < k:
                self._shared[key] = self._search(k, rows, exact)
            found: Neighbors = self._shared[key]
            if found.exact or k > USUAL_DEPTH or found.indices.shape[1] <= USUAL_DEPTH:
                return found.first(k)
        # A deeper search looked in more cells, and what ran before must not change a result.
        return self.shared((key, "usual"), lambda: self._search(USUAL_DEPTH, rows, exact)).first(k)

    def shared(self, key: Hashable, compute: Callable[[], Shared]) -> Shared:
        """Compute something of these rows once, for every method that asks. It must not read the labels."""
        return self._shared.once(("shared", key), compute)

    def _search(self, k: int, rows: Array | None, exact: bool) -> Neighbors:
        """Deep enough to serve the other methods of a comparison too."""
        mine = self._geometries(self, rows)[0]
        if not exact and rows is None:
            k = max(k, min(USUAL_DEPTH, len(self) - 1, _KEPT_NEIGHBORS // len(self)))
        own = np.arange(len(self)) if rows is None else rows
        return nearest(mine if rows is None else mine[rows], mine, k, own, exact=exact)

    def remember(self, rows: Array, neighbors: Neighbors) -> None:
        """Keep exact neighbours that were found on the way to something else."""
        self._shared["neighbors", True, rows.tobytes()] = neighbors

    def _features(self, rows: Rows | None) -> Dataset:
        source = self._source
        data = source if rows is None else source.take(rows)
        return data if data.pairwise else self._fit.features(data, gapless=not source.gaps.any())

    def _geometries(self, other: Space, asked: Array | None = None) -> tuple[Geometry, Geometry, str]:
        """The two spaces' rows, and how they are measured. A few `asked` rows are not worth all distances."""
        few = asked is not None and 8 * len(asked) < len(self)
        root = self._root
        if root._remembers and root._shared is other._root._shared and not few:
            distance = self._fit.distance
            if distance.norm is None or root.cost > _REMEMBERED_COST:
                return self._remembered, other._remembered, "remembered"
        return self._direct, other._direct, "direct"

    @property
    def _root(self) -> Space:
        """The space that these rows were first taken from."""
        return self._parent[0]._root if self._parent else self

    @property
    def _remembered(self) -> Any:
        if self._parent:
            return self._parent[0]._remembered[self._parent[1]]

        return self._shared.once("remembered", lambda: Remembered.of(self._direct))

    @property
    def _direct(self) -> Any:
        return self._shared.once("direct", self._prepare)

    def _prepare(self) -> Geometry:
        if self._parent and "direct" in self._parent[0]._shared:
            return self._parent[0]._direct[self._parent[1]]  # type: ignore[no-any-return]
        order = self._order
        if self._source.pairwise:
            return Given.of(self._source, self._fit.source)[slice(None) if order is None else order]
        distance, source = self._fit.distance, self._source.values

        def prepared(part: slice) -> Matrix:
            return distance.points(self._features(part if order is None else order[part]).values)

        parts = blocks(len(self), len(self) if is_sparse(source) else (1 << 17) // self.width)
        first = prepared(parts[0] if parts else slice(0))
        if len(parts) < 2:
            return Points(first, distance)
        if order is None and distance.prepare is as_float and np.may_share_memory(first, source):
            in_threads(prepared, parts[1:])  # checked, and left where they lie
            return Points(source, distance)
        require_memory(8.0 * len(self) * first.shape[1], "Preparing the rows for distances", "Load a sample.")
        points = np.empty((len(self), first.shape[1]))
        points[parts[0]] = first
        in_threads(lambda part: np.copyto(points[part], prepared(part)), parts[1:])
        return Points(points, distance)
