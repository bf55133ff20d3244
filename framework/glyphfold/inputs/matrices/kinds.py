"""Checking that a matrix is what it is said to be. Large ones are walked in blocks, never copied."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array, Kind, Matrix, dense, is_sparse
from glyphfold.errors import InputError
from glyphfold.inputs.matrices.floats import Where, entries, first_row
from glyphfold.inputs.messages import option
from glyphfold.runtime.threads import blocks, in_threads

_TILE = 256
_ROUNDING = 1e-4
"""Of the largest value: how far a matrix saved with few digits may be from symmetric."""


def check_kind(values: Matrix, kind: Kind | None, where: Where) -> Matrix:
    """The values of a whole data set, checked against its kind."""
    rows, width = values.shape
    if kind is None and rows == width > 1 and _asymmetry(values, quick=True) is None:
        likely = "kernel" if values.diagonal().any() else "distances"
        raise InputError(
            f"This {rows}×{rows} matrix is symmetric, so it probably relates rows to rows. Say what it is: "
            f"{option('kind', likely)}, it seems; the choices are kernel, distances and features."
        )
    if kind not in ("kernel", "distances"):
        return check_rows(values, kind or "features", where)
    if rows != width:
        raise InputError(
            f"A matrix of the kind {kind!r} must be square, and this one is {rows:,}×{width:,}. Leave out "
            f"other columns with {option('ignore')}, check {option('header')}, or use "
            f"{option('kind', 'features')}."
        )
    values = check_rows(values, kind, where)
    diagonal = values.diagonal()
    # Only its order of size matters, which some rows of a dense matrix show.
    largest = float(entries(values if is_sparse(values) else values[:: max(1, rows // 256)]).max(initial=0))
    if kind == "distances" and np.abs(diagonal).max() > 1e-2 * largest:
        row = int(np.abs(diagonal).argmax())
        raise InputError(
            f"The distance from {where(row)} to itself is {diagonal[row]:g}, not 0. Put the columns in the "
            f"order of the rows or, if these are similarities, use {option('kind', 'kernel')}."
        )
    if is_sparse(values) and kind == "distances":
        return values  # a graph of neighbours need not be mutual
    if (pair := _asymmetry(values)) is not None:
        row, column = pair
        raise InputError(
            f"The matrix is not symmetric: {where(row)} gives {values[row, column]:g} for {where(column)}, "
            f"which gives {values[column, row]:g} for it. Average the matrix with its transpose."
        )
    if kind == "kernel" and _looks_like_distances(values, diagonal, largest):
        raise InputError(
            "This matrix is zero on the diagonal and larger elsewhere, so it holds distances, not "
            f"similarities. Use {option('kind', 'distances')}; if they are similarities, put each row's own "
            "on the diagonal."
        )
    return values


def check_rows(values: Matrix, kind: Kind, where: Where) -> Matrix:
    """What can be checked a row at a time, and so also holds for new rows."""
    if kind == "features":
        return values
    if kind in ("probabilities", "positions"):
        values = dense(values)
    if (row := first_row(values, lambda part: ~np.isfinite(part))) is not None:
        advice = " Give only the known pairs, as a sparse matrix." if kind == "distances" else ""
        raise InputError(
            f"{where(row).capitalize()} has a value that is missing, infinite or not a number, and "
            f"data of the kind {kind!r} can have none. Fill it in, or remove the row.{advice}"
        )
    if kind == "positions" and values.shape[1] > 3:
        raise InputError(
            f"Positions have at most 3 columns, and these have {values.shape[1]}. Leave the others out with "
            f"{option('ignore')}, or use {option('kind', 'features')}."
        )
    if kind in ("probabilities", "distances") and (least := entries(values).min(initial=0)) < 0:
        if least < -1e-6 * entries(values).max():
            row = int(dense(values.min(axis=1)).argmin())
            remedy = f"If they are similarities, use {option('kind', 'kernel')}."
            remedy = (
                remedy if kind == "distances" else "If they are logits or logarithms, apply softmax first."
            )
            raise InputError(
                f"{where(row).capitalize()} holds {least:g}, and {kind} cannot be negative. {remedy}"
            )
        values = values.maximum(0) if is_sparse(values) else np.maximum(values, 0)
    return _normalised(values, where) if kind == "probabilities" else values


def _normalised(values: Array, where: Where) -> Array:
    if values.shape[1] == 1 and values.max() <= 1:  # the second of two classes, as scikit-learn has it
        return np.hstack([1 - values, values])
    sums = values @ np.ones(values.shape[1], values.dtype)
    slack = min(0.005 * values.shape[1] + 1e-6, 0.05)  # what rounding to two digits can do
    if len(wrong := np.flatnonzero(np.abs(sums - 1) > slack)):
        raise InputError(
            f"The probabilities in {where(wrong[0])} sum to {sums[wrong[0]]:.4g}, not 1 ({len(wrong):,} of "
            f"{len(sums):,} rows are off). Divide each row by its sum, or name columns that are not "
            f"probabilities with {option('label')} or {option('ignore')}."
        )
    return values if np.abs(sums - 1).max() < 1e-6 else values / sums[:, None]


def _asymmetry(values: Matrix, quick: bool = False) -> tuple[int, int] | None:
    """A row and column at which a square matrix differs from its transpose."""
    if is_sparse(values):
        difference = abs(values - values.T).tocoo()
        if difference.data.max(initial=0) <= _ROUNDING * np.abs(values.data).max(initial=0):
            return None
        return int(difference.row[difference.data.argmax()]), int(difference.col[difference.data.argmax()])
    tiles = blocks(len(values), _TILE)
    spread = np.nan_to_num(values[:: max(1, len(values) // 64)])
    slack = _ROUNDING * np.ptp(spread) + 1e-6 * np.abs(spread).max() * (values.dtype == np.float32)

    def in_band(rows: slice) -> tuple[int, int] | None:
        for columns in tiles[rows.start // _TILE :]:
            differs = np.abs(values[rows, columns] - values[columns, rows].T) > slack
            if differs.any():
                row, column = np.argwhere(differs)[0]
                return int(rows.start + row), int(columns.start + column)
        return None

    return in_band(tiles[0]) or (None if quick else next(filter(None, in_threads(in_band, tiles[1:])), None))


def _looks_like_distances(values: Matrix, diagonal: Array, largest: float) -> bool:
    """A graph's adjacency has a zero diagonal too, but its zeros join rows that are not copies."""
    if largest <= 0 or np.abs(diagonal).max() > 1e-6 * largest:
        return False
    for at in range(0, values.shape[0], max(1, values.shape[0] // 64)):
        row = dense(values[[at]])[0]
        twins = dense(values[np.flatnonzero(row == 0)[:8]])
        if row.min() < 0 or np.abs(twins - row).max(initial=0) > 1e-2 * largest:
            return False
    return True
