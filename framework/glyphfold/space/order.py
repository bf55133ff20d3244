"""An order of the rows that depends only on what they hold, so that shuffling a file changes nothing.

Ties between distances are broken by position in this order, and samples and splits are drawn from it.
It is pseudo-random, so any run of rows is a fair sample.
"""

from __future__ import annotations

from typing import NamedTuple
from zlib import crc32

import numpy as np

from glyphfold.dataset import Array, Dataset, Matrix, is_sparse
from glyphfold.parallel import blocks, in_threads

_RANKED_CELLS = 100_000
_SALTED_CELLS = 400_000  # beyond this, two more passes are too dear


class Order(NamedTuple):
    rows: Array
    """The input's row numbers, in the order."""
    identity: Array
    """For each of those rows, a hash that equal rows share."""
    all_distinct: bool


def canonical_order(data: Dataset) -> Order:
    """Order rows by a hash of their values and of which copy of those values they are.

    Labels only decide which of several equal rows is which copy, so they cannot steer a method that
    does not read them, and class names play no part.
    """
    from glyphfold.space.order_kernels import mix

    values, width = data.values, len(data.columns)
    if data.pairwise:
        # Shuffling rows shuffles the columns too, so a column is known by what its own row holds.
        content = _hashed(values, _hashed(values, np.zeros(width, np.uint64)))
    else:
        if not is_sparse(values) and values.size <= _RANKED_CELLS:
            # Ranks, where they are cheap, so that a change of unit or offset keeps the same splits.
            values = np.column_stack([np.unique_inverse(column).inverse_indices for column in values.T]) * 1.0
        content = _hashed(values, _column_salts(values, data))
        if data.kind == "features" and data.probabilities is not None:
            content += _hashed(
                data.probabilities, mix(np.arange(data.probabilities.shape[1], dtype=np.uint64))
            )
    rows = np.argsort(key := mix(content))
    repeats = np.diff(key[rows]) == 0
    if not (all_distinct := not repeats.any()):
        twins = np.sort(rows[np.append(repeats, False) | np.insert(repeats, 0, False)])
        marked = content[twins]
        if data.labels is not None:
            classes = np.zeros(len(data.labels.names) + 1, np.uint64)
            np.add.at(classes, data.labels.codes, content)
            marked = marked + mix(classes)[data.labels.codes[twins]]
        among_equals = mix(marked + _copy_numbers(marked, twins))
        key[twins] = mix(content[twins] + _copy_numbers(content[twins], among_equals))
        rows = np.argsort(key)
    identity = content
    if data.pairwise and not all_distinct:  # rows that differ only by a symmetry hash alike
        identity = _hashed(values, mix(np.arange(width, dtype=np.uint64)))
    return Order(rows, identity[rows], all_distinct)


def _column_salts(values: Matrix, data: Dataset) -> Array:
    """What tells columns apart wherever they stand: their names, or for a bare array what they hold."""
    from glyphfold.space.order_kernels import mix

    width = len(data.columns)
    if data.named or values.size > _SALTED_CELLS:
        return np.asarray(mix(np.array([crc32(column.name.encode()) for column in data.columns], np.uint64)))
    by_column = values.T.tocsr() if is_sparse(values) else values.T
    salts = _hashed(by_column, _hashed(values, np.zeros(width, np.uint64)))
    return np.asarray(mix(salts + _copy_numbers(salts, np.arange(width))))


def _copy_numbers(keys: Array, sequence: Array) -> Array:
    """How many rows with the same key come before each row, taking them in the order of `sequence`."""
    rows = np.lexsort((sequence, keys))
    numbers = np.empty(len(keys), np.uint64)
    numbers[rows] = np.arange(len(keys)) - np.searchsorted(keys[rows], keys[rows])
    return numbers


def _hashed(values: Matrix, salts: Array) -> Array:
    from glyphfold.space.order_kernels import hash_dense, hash_sparse

    if is_sparse(values):
        return hash_sparse(values.indptr, values.indices, values.data.astype(float), salts)
    parts = blocks(len(values), (1 << 19) // len(salts))
    return np.concatenate(
        in_threads(lambda part: hash_dense(np.require(values[part], float, ["C", "W"]), salts), parts)
    )
