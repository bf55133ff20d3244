"""Hashing rows. A zero adds nothing, so a sparse row and its dense copy hash alike."""

from __future__ import annotations

from typing import Any

import numpy as np

from glyphfold.compiled import compiled
from glyphfold.dataset import Array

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
def hash_dense(values: Array, salts: Array) -> Array:
    bits, out = values.view(np.uint64), np.empty(len(values), np.uint64)
    for i in range(len(values)):
        total = np.uint64(0)
        for j in range(len(salts)):
            total += _cell(values[i, j], bits[i, j], salts[j])
        out[i] = total
    return out


@compiled()
def hash_sparse(starts: Array, columns: Array, values: Array, salts: Array) -> Array:
    bits, out = values.view(np.uint64), np.zeros(len(starts) - 1, np.uint64)
    for i in range(len(out)):
        for entry in range(starts[i], starts[i + 1]):
            out[i] += _cell(values[entry], bits[entry], salts[columns[entry]])
    return out
