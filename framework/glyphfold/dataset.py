"""A user's data as it was read: plain arrays, in the input's row order, gaps and all."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from glyphfold.errors import listed, unknown_name

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any
"""A two-dimensional NumPy array or a SciPy `csr_array`."""

Kind = Literal["features", "probabilities", "kernel", "distances", "positions"]
FeatureSpace = Literal["original", "expanded", "reduced"]

FEWEST_SHARING = 5
"""A category or word that fewer rows share could point to those rows."""


def is_sparse(matrix: Matrix) -> bool:
    """Whether a `Matrix` is sparse."""
    return not isinstance(matrix, np.ndarray)


def dense(matrix: Matrix) -> Array:
    """A `Matrix` as a NumPy array."""
    return np.asarray(matrix.toarray() if is_sparse(matrix) else matrix)


def rows_of(matrix: Matrix, rows: Array | slice) -> Matrix:
    """`matrix[rows]`. `take` is far quicker on short rows, but would copy a strided matrix first."""
    if isinstance(rows, slice) or is_sparse(matrix) or not matrix.flags.c_contiguous:
        return matrix[rows]
    rows = np.asarray(rows)
    return matrix.take(rows, axis=0) if rows.dtype.kind in "iu" else matrix[rows]


def grouped(codes: Array, count: int = 0) -> list[Array]:
    """The positions, ascending, that hold each of the codes 0, 1, 2 and so on; at least `count` groups."""
    sizes = np.bincount(codes, minlength=count)
    narrow = codes.astype(np.min_scalar_type(len(sizes)))  # NumPy sorts up to 16 bits by radix
    return np.split(np.argsort(narrow, kind="stable"), np.cumsum(sizes)[:-1])


def natural_order(word: object) -> tuple[float, str, str]:
    """A key that sorts numbers by value and then words in any letter case, with "leaf2" before "leaf10"."""
    text = str(word)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text, re.ASCII):
        return float(text), "", text
    return np.inf, re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold()), text


@dataclass(frozen=True)
class Column:
    """A feature. A nominal one has `gradations`, and its values are positions in that tuple."""

    name: str
    gradations: tuple[str, ...] | None = None
    is_time: bool = False
    """The values are days since 1970-01-01."""

    @property
    def nominal(self) -> bool:
        return self.gradations is not None


class Columns(tuple[Column, ...]):
    """A tuple that remembers what is asked of it often, since there may be tens of thousands."""

    @classmethod
    def of(cls, columns: Iterable[Column]) -> Columns:
        return columns if isinstance(columns, cls) else cls(columns)

    @cached_property
    def nominal(self) -> Array:
        """The positions of the nominal columns."""
        return np.array([j for j, column in enumerate(self) if column.gradations is not None], np.intp)

    @cached_property
    def expanded(self) -> Columns:
        """With a column named `column=gradation` for each gradation of each nominal column."""
        return Columns(
            part
            for column in self
            for part in ([Column(f"{column.name}={g}") for g in column.gradations or ()] or [column])
        )

    @cached_property
    def alphabetical(self) -> Array:
        """Each column's place among the sorted names."""
        return np.unique_inverse(np.array([column.name for column in self])).inverse_indices


@dataclass(frozen=True, eq=False)
class Categories:
    """A category for each row: `codes` are positions in `names`, or −1 for none."""

    name: str
    codes: Array
    names: tuple[str, ...]
    """In the order to show them: the source's own, if it has one, or else with 2 before 10."""
    colors: tuple[str, ...] = ()
    """Where the source gives them, each category's colour as `#rrggbb`."""

    @cached_property
    def counts(self) -> Array:
        """Rows in each category."""
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def take(self, rows: Array | slice) -> Categories:
        return replace(self, codes=self.codes[rows])

    def texts(self) -> Array:
        """Each row's category as a string, empty for none."""
        return np.array([*self.names, ""], object)[self.codes]


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `glyphfold.load` returns."""

    values: Matrix
    """Rows by columns, float32 or float64, NaN for a gap. Square for a kernel or distances."""
    columns: tuple[Column, ...]
    """One for each column of `values`. A bare array's are called "1", "2" and so on."""
    kind: Kind = "features"
    named: bool = False
    """The columns came with names, so they are taken to have different units."""
    metric: str = "euclidean"
    space: FeatureSpace = "original"
    labels: Categories | None = None
    row_names: Array | None = None
    """A string for each row."""
    groups: Categories | None = None
    """Rows of one group, such as a patient's visits, are not independent. A code of −1 is a row by itself."""
    attributes: Mapping[str, Array | Categories] = field(default_factory=dict)
    """Metadata, shown but never features: categories, strings, or floats with NaN for a gap."""
    extra_values: Matrix = None
    """More numbers for each row, only to colour by: an AnnData's genes, when the features are not its `X`."""
    extra_names: tuple[str, ...] = ()
    """The name of each column of `extra_values`."""
    layouts: Mapping[str, Array] = field(default_factory=dict)
    """Positions that came with the data, as in an AnnData's `obsm`. A comparison includes them."""
    lines: Array | None = None
    """For a text file or a sheet, each row's line in it, counted from 1."""
    color_scale: str | None = None
    """The attribute that holds a label made of measurements rather than classes."""
    probabilities: Array | None = None
    """Rows by classes. For the kind `probabilities`, the same numbers as `values`."""
    probability_names: tuple[str, ...] = ()
    """The class of each column of `probabilities`, spelt as in `labels`."""
    predictions: Categories | None = None
    """Given, or the likeliest class. Its `names` begin with those of `labels`, so codes compare."""
    pictures: Array | None = None
    """uint8, rows × height × width, with a last axis of 3 for colour."""
    source: str = ""
    """The file's name, or a few words such as "a DataFrame"."""
    anndata_key: str | None = None
    """Which of an AnnData's matrices was read. New rows in an AnnData are read from the same."""
    call: str = "data"
    """The call of `load` that read it, with `...` for whatever was passed as an object."""
    notes: tuple[str, ...] = ()
    """What the reader decided, as sentences."""
    shareable_notes: tuple[str, ...] = ()
    """The same with no cell quoted and no folder named."""
    sample: Array | None = None
    """For data larger than memory, the rows that `values` holds, ascending. All else covers every row."""
    total_rows: int = 0
    """With `sample`, the number of rows in the whole."""
    parts: tuple[Callable[[], Matrix], ...] = ()
    """With `sample`, picklable readers of consecutive blocks of every row's values. Not saved."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", Columns.of(self.columns))

    def __len__(self) -> int:
        return int(self.values.shape[0]) if self.sample is None else self.total_rows

    def __repr__(self) -> str:
        return self.summary()

    @property
    def pairwise(self) -> bool:
        """The values relate rows to rows."""
        return self.kind in ("kernel", "distances")

    @property
    def nominal(self) -> Array:
        """The positions of the nominal columns."""
        return Columns.of(self.columns).nominal

    def take(self, rows: Array | slice) -> Dataset:
        """Some rows of data that is in memory, with every column."""
        return self._with(rows_of(self.values, rows), rows)

    def resident(self) -> Dataset:
        """The rows whose values are in memory, as a data set of their own."""
        return self if self.sample is None else self._with(self.values, self.sample)

    def aligned(self, given: Any) -> Any:
        """A pandas Series whose index holds the rows' names, in the data's order; anything else as it is."""
        if self.row_names is None or not hasattr(given, "iloc") or not given.index.is_unique:
            return given
        places = given.index.astype(str).get_indexer(self.row_names)
        return given.iloc[places] if (places >= 0).all() else given

    def column(self, name: str) -> Array | Categories:
        """The label, the group, metadata or a feature, for every row: numbers, strings or categories."""
        for categories in (self.labels, self.groups):
            if categories is not None and name == categories.name:
                return categories
        if name in self.attributes:
            return self.attributes[name]
        if name in self.extra_names:
            return dense(self.extra_values[:, [self.extra_names.index(name)]])[:, 0]
        names = [column.name for column in self.columns]
        if name not in names:
            raise unknown_name("column", name, [*self.attributes, *names, *self.extra_names])
        index = names.index(name)
        values = np.full(len(self), np.nan, self.values.dtype)
        values[slice(None) if self.sample is None else self.sample] = dense(self.values[:, [index]])[:, 0]
        gradations = self.columns[index].gradations
        if gradations is None:
            return values
        return Categories(name, np.nan_to_num(values, nan=-1).astype(np.int32), gradations)

    def where(self, row: int) -> str:
        """A row as its owner would look for it: by its line in a file, or else by its number from 0."""
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"

    @cached_property
    def gaps(self) -> Array:
        """Missing values in each column."""
        width = len(self.columns)
        if is_sparse(self.values):
            return np.bincount(self.values.indices[np.isnan(self.values.data)], minlength=width)
        parts = np.array_split(self.values, self.values.size // (1 << 20) + 1)
        return np.asarray(sum(np.count_nonzero(np.isnan(part), axis=0) for part in parts))

    def summary(self, *, shareable: bool = False) -> str:
        """How the data was read: rows, classes, column types, gaps and metric.

        A `shareable` one quotes no cell, and names no class that has fewer than five rows.
        """
        lines = [f"{self.source or 'Data'}: {len(self):,} rows, {self._contents()}."]
        if self.labels is not None:
            classes = [
                f"{'a rare class' if shareable and count < FEWEST_SHARING else name} ({count:,})"
                for name, count in zip(self.labels.names, self.labels.counts, strict=True)
            ]
            noun = "class" if len(classes) == 1 else "classes"
            lines.append(f"{len(classes):,} {noun} in {self.labels.name}: {listed(classes, 12)}.")
            if unlabelled := len(self) - int(self.labels.counts.sum()):
                lines.append(
                    f"Rows without a label: {unlabelled:,}; drawn grey, and never counted as a class."
                )
        if self.groups is not None:
            lines.append(f"{len(self.groups.names):,} groups of rows in {self.groups.name}.")
        if self.gaps.any():
            where = [f"{self.columns[i].name} ({self.gaps[i]:,})" for i in np.flatnonzero(self.gaps)]
            lines.append(
                f"Gaps: {self.gaps.sum():,} in {listed(where, 12)}; "
                "a number takes its column's median, and a missing category is one more category."
            )
        if not self.pairwise:
            space = "" if self.space == "original" else f", in the {self.space} feature space"
            lines.append(f"Metric: {self.metric}{space}.")
        return "\n".join([*lines, *(self.shareable_notes if shareable else self.notes)])

    def _contents(self) -> str:
        if self.pairwise:
            return "a kernel matrix" if self.kind == "kernel" else "a distance matrix"
        if self.kind != "features":
            return f"{len(self.columns):,} columns of {self.kind}"
        nominal = [column.name for column in self.columns if column.nominal]
        names = f" ({listed(nominal, 12)})" if nominal else ""
        categorical = f" and {len(nominal):,} categorical{names}" if nominal else ""
        return f"{len(self.columns) - len(nominal):,} numeric{categorical} features"

    def _with(self, values: Matrix, rows: Array | slice) -> Dataset:
        def cut(array: Array | None) -> Array | None:
            return None if array is None else array[rows]

        return replace(
            self,
            values=values,
            labels=self.labels and self.labels.take(rows),
            predictions=self.predictions and self.predictions.take(rows),
            row_names=cut(self.row_names),
            groups=self.groups and self.groups.take(rows),
            attributes={
                name: column.take(rows) if isinstance(column, Categories) else column[rows]
                for name, column in self.attributes.items()
            },
            extra_values=cut(self.extra_values),
            layouts={name: positions[rows] for name, positions in self.layouts.items()},
            lines=cut(self.lines),
            probabilities=cut(self.probabilities),
            pictures=cut(self.pictures),
            sample=None,
            total_rows=0,
            parts=(),
        )
