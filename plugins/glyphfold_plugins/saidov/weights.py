"""How well each feature, alone, tells a class from the rest."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from glyphfold.api import (
    Array,
    Column,
    Columns,
    Matrix,
    Model,
    blocks,
    dense,
    gradation_contributions,
    grouped,
    in_threads,
    is_sparse,
)

_BLOCK_CELLS = 1 << 21


@dataclass(frozen=True)
class Weights:
    """Each array has a row for each fit, and all but `contributions` a column for each feature."""

    weight: Array
    cut: Array
    low: Array
    span: Array
    first_mean: Array
    """The first class's mean as a share of the range; for a nominal feature, of its contributions."""
    rest_mean: Array
    contributions: Array
    """Of each nominal feature's gradations in turn, each followed by a 0 for a gradation never seen."""

    @classmethod
    def of_model(cls, model: Model) -> Weights:
        return cls(*(model[field.name] for field in fields(cls)))

    @classmethod
    def stacked(cls, parts: list[Weights]) -> Weights:
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    @property
    def slope(self) -> Array:
        """A quantitative feature's normalised value is `slope · (x − cut)`. It is 0 for a nominal one."""
        return np.asarray(
            np.divide(self.weight, self.span, out=np.zeros(self.span.shape), where=self.span > 0)
        )

    def ranked(self, fit: int, columns: tuple[Column, ...]) -> Array:
        """The features that have any weight, strongest first, in an order that their places do not affect."""
        keys = np.round([self.rest_mean[fit], self.first_mean[fit], -self.weight[fit]], 10)
        order = np.lexsort((Columns.of(columns).alphabetical, *keys))
        return np.asarray(order[self.weight[fit, order] > 0])

    def tables(self, columns: tuple[Column, ...]) -> dict[int, Array]:
        """For each nominal column, its contributions by fit and code. The code −1 finds the 0."""
        tables, start = {}, 0
        for j in Columns.of(columns).nominal.tolist():
            stop = start + len(columns[j].gradations or ()) + 1
            tables[j], start = self.contributions[:, start:stop], stop
        return tables


def codes(values: Matrix, column: int) -> Array:
    """A nominal column, as positions in its table."""
    return dense(values[:, column : column + 1])[:, 0].astype(np.intp)


def weigh(
    values: Matrix, columns: tuple[Column, ...], labels: Array, firsts: Array, rows: Array | None = None
) -> Weights:
    """The weights on `rows` (by default all), with each class of `firsts` in turn against the rest."""
    from glyphfold_plugins.saidov import kernels

    chosen = labels if rows is None else labels[rows]
    order = np.concatenate(grouped(chosen))
    order = order if rows is None else rows[order]
    sizes = np.bincount(chosen)
    starts = np.concatenate([[0], np.cumsum(sizes)])
    by_column = values[order].tocsc() if is_sparse(values) else None

    def weigh_block(block: slice) -> Array:
        origins = len(order) * np.arange(block.stop - block.start)
        bounds: Any = origins[:, None] + starts
        if by_column is None:
            entries = np.ascontiguousarray(values[:, block].T, float).take(order, axis=1).ravel()
        else:
            part = by_column[:, block].sorted_indices()
            entries = part.data.astype(float)
            bounds = np.searchsorted(np.repeat(origins, np.diff(part.indptr)) + part.indices, bounds)
        out = np.empty((6, len(firsts), len(origins)))
        kernels.weigh(entries, bounds, sizes, firsts.astype(np.int64), kernels.new_scratch(len(order)), out)
        return out

    per_column = (values.size // len(columns) + 16) * max(1, len(firsts) // 4)
    parts = blocks(len(columns), _BLOCK_CELLS // per_column)
    found = np.concatenate(in_threads(weigh_block, parts, "Weighing features" if len(parts) > 8 else ""), 2)
    np.divide(found[4:], found[3], out=found[4:], where=found[3] > 0)
    tables = [np.empty((len(firsts), 0))]
    for j in Columns.of(columns).nominal.tolist():
        gradation, found[:, :, j] = codes(values, j)[order], 0
        tables.append(np.empty((len(firsts), len(columns[j].gradations or ()) + 1)))
        for fit, table in enumerate(tables[-1]):
            first = np.repeat(np.arange(len(sizes)) == firsts[fit], sizes)
            found[0, fit, j], table[:] = gradation_contributions(gradation, len(table), first)
            found[4:, fit, j] = table[gradation[first]].mean(), table[gradation[~first]].mean()
    weight, cut, low, span, first_mean, rest_mean = found
    return Weights(weight, cut, low, span, first_mean, rest_mean, np.hstack(tables))
