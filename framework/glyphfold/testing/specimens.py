"""The small data set that plugins are checked on."""

from __future__ import annotations

from typing import Any

import numpy as np

from glyphfold.dataset import Array, Categories, Column, Dataset

ROWS = 120


class NothingToCheck(Exception):
    """A check does not apply to a plugin, for the reason given."""


def specimen() -> tuple[Dataset, Array]:
    """Three classes on a plane, seen through five positive, noisy columns; and the positions on the plane."""
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.repeat(np.arange(3, dtype=np.int32), (50, 40, 30)))
    centres = np.array([[0.0, 0.0], [4.0, 1.0], [1.0, 4.5]])
    plane = centres[codes] + rng.standard_normal((ROWS, 2))
    values = 20 + plane @ np.linalg.qr(rng.standard_normal((5, 2)))[0].T + rng.normal(0, 0.1, (ROWS, 5))
    likelihoods = np.exp(-((plane[:, None] - centres) ** 2).sum(axis=2) / 8)
    names = ("ash", "beech", "cedar")
    data = Dataset(
        values,
        tuple(Column(str(number + 1)) for number in range(5)),
        labels=Categories("class", codes, names),
        probabilities=likelihoods / likelihoods.sum(axis=1, keepdims=True),
        probability_names=names,
    )
    return data, plane


def shuffled(labels: Categories | None) -> Categories:
    assert labels is not None
    return labels.take(np.random.default_rng(1).permutation(ROWS))


def expect(holds: Any, otherwise: str) -> None:
    """Like `assert`, but also under `python -O`."""
    if not holds:
        raise AssertionError(otherwise)


def skip_unless(applies: Any, reason: str) -> None:
    """End a check that has nothing to test in this plugin."""
    if not applies:
        raise NothingToCheck(reason)


def alike(one: Any, other: Any) -> bool:
    """Equal but for rounding."""
    slack = 1e-6 * np.abs(np.nan_to_num(one)).max()
    return np.shape(one) == np.shape(other) and np.allclose(one, other, rtol=0, atol=slack, equal_nan=True)
