"""Hashing rows, and finding equal ones. A zero adds nothing, so sparse and dense rows hash alike."""

from __future__ import annotations

from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.runtime.compiled import compiled

_GAP = np.uint64(0x7FF8000000000000)


def mix(bits: Any) -> Any:
    """SplitMix64's output function (Steele, Lea and Flood, 2014), of an array or one number."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


_mix = compiled(inline="always")(mix)


@compiled(inline="always")
def _cell(value: float, bits: Any, salt: Any) -> Any:
    return _mix((bits if value == value else _GAP) ^ salt) if value != 0 else np.uint64(0)


@compiled()
def hash_dense(values: Array, salts: Array, out: Array) -> None:
    bits = values.view(np.uint64)
    for i in range(len(values)):
        total = np.uint64(0)
        for j in range(len(salts)):
            total += _cell(values[i, j], bits[i, j], salts[j])
        out[i] = total


@compiled()
def hash_sparse(starts: Array, columns: Array, values: Array, salts: Array) -> Array:
    bits, out = values.view(np.uint64), np.zeros(len(starts) - 1, np.uint64)
    for i in range(len(out)):
        for entry in range(starts[i], starts[i + 1]):
            out[i] += _cell(values[entry], bits[entry], salts[columns[entry]])
    return out


@compiled()
def copies(hashes: Array) -> tuple[Array, Array]:
    """For each hash, how many equal ones come before it, and where the first of them is."""
    size = 2
    while size < 2 * len(hashes):
        size *= 2
    latest, mask = np.full(size, -1), np.uint64(size - 1)
    numbers, first = np.zeros(len(hashes), np.uint64), np.arange(len(hashes))
    for i in range(len(hashes)):
        cell = _mix(hashes[i]) & mask
        while latest[cell] >= 0 and hashes[latest[cell]] != hashes[i]:
            cell = (cell + np.uint64(1)) & mask
        if latest[cell] >= 0:
            numbers[i], first[i] = numbers[latest[cell]] + np.uint64(1), first[latest[cell]]
        latest[cell] = i
    return numbers, first


@compiled()
def ranked(columns: Array, orders: Array) -> Array:
    """Rows of ranks from 0, given each column and what sorts it. Equal values share one, as do gaps."""
    ranks = np.zeros((columns.shape[1], len(columns)))
    for j in range(len(columns)):
        column, order, rank = columns[j], orders[j], 0
        for place in range(1, len(order)):
            before = column[order[place - 1]]
            rank += (before != column[order[place]]) & (before == before)
            ranks[order[place], j] = rank
    return ranks
