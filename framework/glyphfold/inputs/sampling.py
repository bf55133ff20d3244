"""Data larger than memory: a sample to fit on, and readers for the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from glyphfold.dataset import Array, Categories, Column, Dataset, Matrix, is_sparse
from glyphfold.inputs.blocks import BlockSource, blamed_on_file, block_rows
from glyphfold.inputs.cells import Cells, joined
from glyphfold.inputs.columns.features import read_like
from glyphfold.inputs.matrices.kinds import check_rows
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.runtime.memory import available_memory, require_memory
from glyphfold.runtime.progress import stage
from glyphfold.runtime.threads import blocks
from glyphfold.space.sampling import stratified

DEFAULT_SAMPLE = 100_000


def sample_size(stored: BlockSource, asked: int | None) -> int | None:
    """How many rows to hold in memory, or None for all. Methods need a few times the values' size."""
    if asked is None and stored.size > 64 << 20 and stored.size > (room := available_memory() // 4):
        asked = min(DEFAULT_SAMPLE, max(2, stored.rows * room // (2 * stored.size)))
    return asked if asked is not None and asked < stored.rows else None


def choose_rows(total: int, size: int, labels: Categories | None) -> Array:
    """`size` rows, ascending, with each class in proportion but no rare one lost."""
    random = np.random.default_rng(0)
    if labels is None:
        return np.sort(random.choice(total, size, replace=False))
    return stratified(labels.codes + 1, size, random)


def read_columns(stored: BlockSource, first: Table, names: Sequence[str]) -> Table:
    """Every row of a few columns, beside a matrix of no width that gives the table its length."""
    pieces: dict[str, list[Cells]] = {name: [] for name in names if name not in stored.columns}
    for table in _each_block(stored, "Reading the labels") if pieces else ():
        for name, parts in pieces.items():
            parts.append(table.column(name).take(np.arange(len(table))))  # a view would keep its block
    with blamed_on_file(stored.source):
        cells = {name: joined(pieces[name]) if name in pieces else stored.columns[name]() for name in names}
    return Table(first.source, cells, np.empty((stored.rows, 0)), headed=first.headed)


def read_rows(stored: BlockSource, rows: Array) -> Table:
    """The table of these rows, which ascend."""
    pieces, start = [], 0
    for table in _each_block(stored, "Reading a sample"):
        low, high = np.searchsorted(rows, [start, start + len(table)])
        pieces.append(table.take(rows[low:high] - start))
        start += len(table)
    first = pieces[0]
    cells = {name: joined([piece.cells[name] for piece in pieces]) for name in first.cells}
    matrix = None if first.matrix is None else _piled([piece.matrix for piece in pieces])
    return replace(first, cells=cells, matrix=matrix, row_names=None, lines=rows + 1)


def parts_on_disk(
    stored: BlockSource, options: Options, columns: Sequence[Column]
) -> tuple[Callable[[], Matrix], ...]:
    """Readers of each block's values. They carry only the options that bear on a cell."""
    reading = Options(
        kind=options.kind, decimal=options.decimal, dates=options.dates, missing=options.missing
    )
    return tuple(partial(_read_part, stored.source, block, reading, columns) for block in stored.blocks)


def parts_in_memory(values: Matrix) -> tuple[Callable[[], Matrix], ...]:
    """The same for values that are at hand."""
    rows = values.shape[0]
    return tuple(partial(_itself, values[part]) for part in blocks(rows, block_rows(8 * values.size // rows)))


def all_values(data: Dataset) -> Matrix:
    """The values of every row at once."""
    if not data.parts:
        return data.values
    size = data.values.size * data.values.dtype.itemsize * len(data) / data.values.shape[0]
    require_memory(2 * size, f"Reading all of {data.source}", "Give fewer rows at a time.")
    return _piled([part() for part in data.parts])


def _read_part(
    source: str, block: Callable[[], Table], options: Options, columns: Sequence[Column]
) -> Matrix:
    with blamed_on_file(source):
        table = block()
    values = read_like(table, options, [column.name for column in columns], columns).values
    return check_rows(values, options.kind or "features", lambda row: f"a row of {source}")


def _itself(values: Matrix) -> Matrix:
    return values


def _each_block(stored: BlockSource, title: str) -> Iterator[Table]:
    with stage(title, len(stored.blocks)) as advance, blamed_on_file(stored.source):
        for block in stored.blocks:
            yield block()
            advance()


def _piled(parts: Sequence[Matrix]) -> Matrix:
    if not is_sparse(parts[0]):
        return np.concatenate(parts)
    from scipy.sparse import vstack

    return vstack(parts, format="csr")
