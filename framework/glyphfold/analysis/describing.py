"""What sets some rows apart from the rest, over every feature and all metadata."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from glyphfold.analysis.conditions import CategoryColumn, Finding, NumberColumn, Selection
from glyphfold.analysis.words import WordColumn, text_columns
from glyphfold.dataset import Array, Categories, Column, Dataset, dense, is_sparse, rows_of
from glyphfold.errors import InputError

_WIDE = 30
_MOST_CELLS, _MOST_ROWS = 15_000_000, 30_000


def described(data: Dataset) -> Dataset:
    """The data as it is best described: by an AnnData's genes, not by components made from them."""
    if data.extra_names:
        data = replace(data, values=data.extra_values, columns=tuple(map(Column, data.extra_names)))
    # Genes share one unit, so they do not count as named, but their names are as good as any.
    return replace(data, named=data.named or not data.columns[0].name.isdecimal())


def rows_to_examine(data: Dataset) -> int:
    """How many rows are examined; of more, a sample is."""
    width = 1 if data.pairwise else data.values.size // len(data)
    return int(np.clip(_MOST_CELLS // max(1, width), 3000, _MOST_ROWS))


def row_mask(rows: Any, total: int) -> Array:
    """Rows given as numbers from 0, as a slice, or as a truth value, which may be 1 or 0, for each row."""
    mask = np.zeros(total, bool)
    if isinstance(rows, slice):
        mask[rows] = True
        return mask
    if str(getattr(rows, "dtype", "")) in ("boolean", "bool[pyarrow]"):  # a comparison with a gap is not met
        rows = rows.fillna(False).astype(bool)
    given = np.asarray(list(rows) if isinstance(rows, Set | Iterator) else rows).ravel()
    if given.dtype.kind in "iuf" and len(given) == total > 2 and np.isin(given, (0, 1)).all():
        given = given.astype(bool)
    if given.dtype.kind == "O" and all(isinstance(value, bool | int) for value in given):
        given = np.array(given.tolist())
    if given.dtype.kind == "b":
        if len(given) != total:
            raise InputError(f"The mask has {len(given):,} values. Give one for each of the {total:,} rows.")
        return given
    if len(given) and given.dtype.kind not in "iu":
        raise InputError("Give the rows as whole numbers counted from 0, or as True or False for each row.")
    if len(wrong := given[(given < 0) | (given >= total)]):
        raise InputError(f"There is no row {wrong[0]}. Rows count from 0 to {total - 1:,}.")
    mask[given.astype(np.int64)] = True
    return mask


class Describer:
    """Examines some rows of the data, each of which stands for `weights` rows."""

    def __init__(self, data: Dataset, rows: Array, weights: Array) -> None:
        self._data, self._rows, self.weights = data, rows, weights
        texts = text_columns(data, rows)
        self.texts = [WordColumn(name, column[rows], weights) for name, column in texts.items()]
        self.classes = [CategoryColumn(c.take(rows), weights) for c in (data.labels, data.predictions) if c]
        self._categories = [] if data.groups is None else [CategoryColumn(data.groups.take(rows), weights)]
        self._numbers: list[NumberColumn] = []
        taken = {classes.name for classes in (data.labels, data.predictions, data.groups) if classes}
        for name, column in data.attributes.items():
            if name in taken:
                continue
            if isinstance(column, Categories):
                self._categories.append(CategoryColumn(column.take(rows), weights))
            elif column.dtype.kind == "f":
                self._numbers.append(NumberColumn(name, name, column[rows], weights))
            elif name not in texts:
                names, codes = np.unique_inverse(np.array(["", *column[rows].tolist()], object))
                self._categories.append(
                    CategoryColumn(Categories(name, codes[1:] - 1, tuple(names[1:])), weights)
                )
        self._features: dict[int, NumberColumn | CategoryColumn] = {}
        self._width = 0 if data.pairwise else len(data.columns)

    @cached_property
    def anonymous(self) -> bool:
        """The features are many, and their names only number them, as a vector's or a picture's do."""
        data = self._data
        patterns = {re.sub(r"\d+", "", column.name) for column in data.columns[:200]}
        numbered = self._width > _WIDE and len(patterns) == 1 and data.kind == "features"
        if numbered and data.named and data.pictures is None and self.counts:
            return bool(
                np.nanmin(dense(self._values[:20]), initial=0) < 0
            )  # "OTU17" still names what is counted
        return data.pairwise or numbered

    @cached_property
    def counts(self) -> bool:
        """The features say how much there is of each of many things, such as genes or words."""
        if self._width <= _WIDE or len(self._data.nominal):
            return False
        return is_sparse(self._values) or self._width > 200 or bool(np.mean(self._values[:200] == 0) > 0.5)

    @cached_property
    def tallies(self) -> bool:
        """Sparse counts: a column is one word or gene, so even its number can be looked up."""
        return self.counts and is_sparse(self._values) and self._data.pictures is None

    def findings(self, selection: Selection, most: int) -> list[Finding]:
        """The strongest findings of every kind. Texts say more than their vectors' coordinates would."""
        found = [*self.of_classes(selection), *self.of_metadata(selection)]
        found += [finding for column in self.texts for finding in column.findings(selection)]
        if not self.anonymous:
            found += self.of_features(selection, 2 * most)
        elif not self.texts:
            found += _strongest(self.of_features(selection, 20))[:5]
        return _strongest(found)[:most]

    def of_classes(self, selection: Selection) -> Iterator[Finding]:
        for column in self.classes:
            yield from column.findings(selection, sum(other.tests for other in self.classes))

    def of_metadata(self, selection: Selection) -> Iterator[Finding]:
        for column in self._categories:
            yield from column.findings(selection, sum(other.tests for other in self._categories))
        for number in self._numbers:
            yield from number.findings(selection, len(self._numbers))

    def of_features(self, selection: Selection, most: int, *, high_only: bool = False) -> list[Finding]:
        """Of the nominal features, and of the `most` numbers whose means differ most."""
        chosen = np.arange(self._width)
        if self._width > most:
            scaled, overall, spread = self._scaled
            selected = selection.weights.astype(np.float32) @ rows_of(scaled, selection.rows)
            shifts = np.subtract(*selection.shares(selected, overall)) / spread
            chosen = np.argsort(-shifts if high_only else -np.abs(shifts), kind="stable")[:most]
            chosen = np.union1d(chosen, self._data.nominal)
        found: list[Finding] = []
        for column in map(self._feature, chosen.tolist()):
            each = column.tests if isinstance(column, CategoryColumn) else 1
            found += column.findings(selection, self._width * each)
        return found

    @cached_property
    def _values(self) -> Any:
        return rows_of(self._data.values, self._rows)

    @cached_property
    def _by_column(self) -> Any:
        return self._values.tocsc() if is_sparse(self._values) else self._values

    @cached_property
    def _scaled(self) -> tuple[Any, Array, Array]:
        """The features with their extremes tamed, and each one's weighted sum and standard deviation."""
        values = self._values
        if is_sparse(values):
            scaled = values.astype(np.float32)
            scaled.data = np.nan_to_num(np.arcsinh(scaled.data))
        else:
            first = np.sort(values[:2000], axis=0)  # gaps sort last
            last = np.count_nonzero(~np.isnan(first), axis=0) - 1
            wild = np.where(last > 20, 2, 0)
            low, middle, high = np.take_along_axis(first, np.array([wild, last // 2, last - wild]), 0)
            scaled = np.nan_to_num(np.clip(values, low, high) - middle, copy=False).astype(np.float32)
        sums, total = self.weights.astype(np.float32) @ scaled, self.weights.sum()
        variance = self.weights.astype(np.float32) @ (scaled * scaled) / total - (sums / total) ** 2
        return scaled, sums, np.sqrt(np.where(variance > 0, variance, np.inf))

    def _feature(self, index: int) -> NumberColumn | CategoryColumn:
        if index not in self._features:
            data, values = self._data, dense(self._by_column[:, [index]])[:, 0]
            column = data.columns[index]
            if column.gradations is not None:
                codes = np.nan_to_num(values, nan=-1).astype(np.int32)
                self._features[index] = CategoryColumn(
                    Categories(column.name, codes, column.gradations), self.weights
                )
            else:
                name, title = column.name, column.name if data.named else f"column {column.name}"
                if data.kind == "probabilities":
                    title = f"probability of {data.probability_names[index]}"
                    name = title if name.isdecimal() else name  # a column's number would pass for a class
                self._features[index] = NumberColumn(name, title, values, self.weights, column.is_time)
        return self._features[index]


def _strongest(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.effect)
