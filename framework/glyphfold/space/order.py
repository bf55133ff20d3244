"""An order of the rows that depends only on what they hold, so that shuffling a file changes nothing.

Ties between distances are broken by position in this order, and samples and splits are drawn from it.
It is pseudo-random, so any run of rows is a fair sample.
"""

from __future__ import annotations

from typing import NamedTuple
from zlib import crc32

import numpy as np

from glyphfold.dataset import Array, Dataset, Matrix, is_sparse
from glyphfold.runtime.threads import in_threads, shares
from glyphfold.space.distance import as_float

_RANKED_CELLS = 100_000
_SALTED_CELLS = 400_000  # beyond this, two more passes would take too long
_WIDE, _TELLING = 2000, 64


class Order(NamedTuple):
    rows: Array
    """The input's row numbers, in the order."""
    first_copy: Array
    """For each place in the order, the first place whose row has the same values."""
    all_distinct: bool

    def restored(self, ordered: Array) -> Array:
        """An array that has a row for each place in the order, put back into the input's order."""
        places = np.empty(len(self.rows), np.int64)
        places[self.rows] = np.arange(len(self.rows))
        return ordered.take(places, axis=0)

    def sorted_by(self, positions: Array, labels: Array) -> Array:
        """`rows`, with rows of equal values and label sorted by their positions in a layout.

        `positions` are in the input's order, and `labels` in this one.
        """
        if self.all_distinct:
            return self.rows
        ordered = positions.take(self.rows, axis=0)
        if np.array_equal(ordered, ordered.take(self.first_copy, axis=0)):
            return self.rows
        rows = np.empty_like(self.rows)
        rows[np.lexsort((labels, self.first_copy))] = self.rows[
            np.lexsort((*ordered.T, labels, self.first_copy))
        ]
        return rows


def canonical_order(data: Dataset) -> Order:
    """Order rows by a hash of their values and of which copy of those values they are.

    Labels only decide which of several equal rows is which copy, so they cannot steer a method that
    does not read them, and class names play no part.
    """
    from glyphfold.space.order_kernels import copies, mix

    content = marked = _content(data)
    rows = np.argsort(mix(content))
    if np.diff(content[rows]).all():
        return Order(rows, np.arange(len(rows)), True)
    if data.labels is not None:
        classes = np.zeros(len(data.labels.names) + 1, np.uint64)
        np.add.at(classes, data.labels.codes, content)
        marked = content + mix(classes)[data.labels.codes]
    turns = np.argsort(mix(marked + copies(marked)[0]))
    rows = turns[np.argsort(mix(content[turns] + copies(content[turns])[0]))]
    if data.pairwise:  # rows that differ only by a symmetry hash alike
        content = _hashed(data.values, _numbered(len(data.columns)))
    return Order(rows, copies(content[rows])[1], False)


def _content(data: Dataset) -> Array:
    """A hash of each row, which equal rows share."""
    from glyphfold.space.order_kernels import copies, ranked

    values, width = data.values, len(data.columns)
    if data.pairwise:
        # Shuffling rows shuffles the columns too, so a column is known by what its own row holds.
        return _hashed(values, _hashed(values, np.zeros(width, np.uint64)))
    if not is_sparse(values) and values.size <= _RANKED_CELLS:
        # Ranks, where they are cheap, so that a change of unit or offset keeps the same splits.
        columns = np.array(values.T, float, order="C")
        values = ranked(columns, np.argsort(columns))
    salts = _column_salts(values, data)
    if is_sparse(values) or width < _WIDE:
        content = _hashed(values, salts)
    else:  # a few columns tell most rows apart, and only the others are read in full
        telling = np.sort(np.argpartition(salts, _TELLING)[:_TELLING])
        content = _hashed(values[:, telling], salts[telling])
        first = copies(content)[1]
        alike = np.flatnonzero(np.bincount(first)[first] > 1)
        content[alike] = _hashed(values, salts, alike)
    if data.kind == "features" and data.probabilities is not None:
        content += _hashed(data.probabilities, _numbered(data.probabilities.shape[1]))
    return content


def _column_salts(values: Matrix, data: Dataset) -> Array:
    """What tells columns apart wherever they stand: their names, or for a bare array what they hold."""
    from glyphfold.space.order_kernels import copies, mix

    width = len(data.columns)
    if data.named:
        return np.asarray(mix(np.array([crc32(column.name.encode()) for column in data.columns], np.uint64)))
    if values.size > _SALTED_CELLS:
        return _numbered(width)
    by_column = values.T.tocsr() if is_sparse(values) else values.T
    salts = _hashed(by_column, _hashed(values, np.zeros(width, np.uint64)))
    return np.asarray(mix(salts + copies(salts)[0]))


def _numbered(width: int) -> Array:
    from glyphfold.space.order_kernels import mix

    return np.asarray(mix(np.arange(width, dtype=np.uint64)))


def _hashed(values: Matrix, salts: Array, rows: Array | None = None) -> Array:
    from glyphfold.space.order_kernels import hash_dense, hash_sparse

    if is_sparse(values):
        return hash_sparse(values.indptr, values.indices, values.data.astype(float), salts)
    out = np.empty(len(values if rows is None else rows), np.uint64)

    def fill(part: slice) -> None:
        hash_dense(as_float(values[part if rows is None else rows[part]]), salts, out[part])

    in_threads(fill, shares(len(out), (1 << 17) // len(salts) + 1, (1 << 19) // len(salts)))
    return out
