"""From columns as they were read to gap-free features, in one of the three feature spaces."""

from __future__ import annotations

import warnings
from dataclasses import replace
from functools import cached_property

import numpy as np

from glyphfold.dataset import Array, Column, Columns, Dataset, Matrix, dense, is_sparse
from glyphfold.errors import NotApplicableError
from glyphfold.runtime.memory import require_memory

MISSING = "(missing)"
"""The gradation that a gap in a nominal column becomes."""

REDUCED = "(nominal features)"
"""The column that stands for all nominal ones in the reduced space."""


def gradation_contributions(codes: Array, gradations: int, first: Array) -> tuple[float, Array]:
    """A nominal feature's weight, and what each gradation contributes (Saidov, 2017).

    `first` marks the rows of the first class; all others form the second.
    """
    counts = np.array([np.bincount(codes[rows], minlength=gradations) for rows in (first, ~first)], float)
    sizes = counts.sum(axis=1)
    if not sizes.all():
        return 0.0, np.zeros(gradations)
    apart = 1 - counts[0] @ counts[1] / sizes.prod()
    spare = sizes - (counts > 0).sum(axis=1) if counts.any(axis=0).sum() > 2 else sizes - 1
    most_alike = (spare * (spare + 1)).sum()
    weight = float(apart * (counts * (counts - 1)).sum() / most_alike) if most_alike else 0.0
    return weight, weight * (counts[0] / sizes[0] - counts[1] / sizes[1])


def one_hot(values: Matrix, columns: tuple[Column, ...]) -> tuple[Matrix, tuple[Column, ...]]:
    """Each gradation of each nominal column as a 0/1 column named `column=gradation`."""
    if not len(Columns.of(columns).nominal):
        return values, columns
    names = expanded(columns, len(values))
    out, at = np.zeros((len(values), len(names))), 0
    for column, source in zip(columns, values.T, strict=True):
        if column.gradations:
            rows = np.flatnonzero((source >= 0) & (source < len(column.gradations)))
            out.ravel()[rows * len(names) + at + source[rows].astype(np.intp)] = 1
        else:
            out[:, at] = source
        at += len(column.gradations or ()) or 1
    return out, names


def expanded(columns: tuple[Column, ...], rows: int) -> tuple[Column, ...]:
    """The columns that `one_hot` makes. Refuses them if so many rows of them would not fit in memory."""
    if not len(Columns.of(columns).nominal):
        return columns
    names = Columns.of(columns).expanded
    require_memory(
        8.0 * rows * len(names),
        f"Giving each category a column ({len(names):,} in all)",
        "Leave out the columns with most categories (ignore).",
    )
    return names


class Features:
    """What is learnt from the fitted rows to turn any rows into features."""

    def __init__(self, fitted: Dataset, gapped: Array) -> None:
        self._fitted, self._nominal, self._columns = fitted, fitted.nominal, fitted.columns
        if gapped[self._nominal].any():
            self._columns = Columns(
                replace(column, gradations=(*column.gradations, MISSING))
                if column.gradations is not None and has_gaps
                else column
                for column, has_gaps in zip(fitted.columns, gapped, strict=True)
            )
        self._fills: dict[int, float] = {}

    def __call__(self, data: Dataset, *, gapless: bool = False) -> Dataset:
        """The rows without gaps, in the fitted rows' feature space. `gapless` spares looking for any."""
        values, columns = data.values if gapless else self._filled(data), self._columns
        if self._fitted.space == "expanded":
            values, columns = one_hot(values, columns)
        elif self._fitted.space == "reduced" and len(self._nominal):
            names, tables = self._reduction
            summed = sum(t[:, values[:, j].astype(int)] for j, t in zip(self._nominal, tables, strict=True))
            values = np.column_stack([np.delete(values, self._nominal, axis=1), np.transpose(summed)])
            columns = (*(column for column in columns if not column.nominal), *map(Column, names))
        return replace(data, values=values, columns=columns)

    def fill(self, column: int) -> float:
        """What stands in for a gap: the column's median, or the code of its gradation for gaps."""
        if column not in self._fills:
            if (gradations := self._columns[column].gradations) is not None:
                self._fills[column] = len(gradations) - 1 if gradations[-1:] == (MISSING,) else -1
            else:
                with warnings.catch_warnings(action="ignore"):  # a column may have only gaps in these rows
                    median = np.nanmedian(dense(self._fitted.values[:, [column]]))
                self._fills[column] = float(np.nan_to_num(median))
        return self._fills[column]

    def _filled(self, data: Dataset) -> Matrix:
        if not data.gaps.any():
            return data.values
        fills = np.array([self.fill(j) if gaps else 0 for j, gaps in enumerate(data.gaps)], data.values.dtype)
        if not is_sparse(data.values):
            return np.where(np.isnan(data.values), fills, data.values)
        values = data.values.copy()
        values.data = np.where(np.isnan(values.data), fills[values.indices], values.data)
        return values

    @cached_property
    def _reduction(self) -> tuple[list[str], list[Array]]:
        """The reduced columns' names, and for each nominal feature its contributions to each of them.

        With more than two classes there is a column for each class against the rest (our choice).
        """
        labels = self._fitted.labels
        if labels is None or np.count_nonzero(labels.counts) < 2:
            raise NotApplicableError("The reduced space needs two classes or more. Name a label column.")
        classes = [int(labels.counts.argmax())] if len(labels.names) == 2 else range(len(labels.names))
        known = labels.codes >= 0
        values, codes = self._filled(self._fitted)[known], labels.codes[known]
        tables = []
        for j in self._nominal:
            # One gradation more, never seen, contributes 0: it is where the code −1 lands.
            size = len(self._columns[j].gradations or ()) + 1
            column = values[:, j].astype(int)
            tables.append(np.array([gradation_contributions(column, size, codes == c)[1] for c in classes]))
        names = [REDUCED] if len(classes) == 1 else [f"{REDUCED} for {name}" for name in labels.names]
        return names, tables
