"""Data larger than memory: a sample to fit on, and readers for the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array, Categories, Column, Dataset, Matrix, is_sparse
from glyphfold.errors import InputError
from glyphfold.inputs.blocks import BlockSource, blamed_on_file, block_rows
from glyphfold.inputs.cells import Cells, joined
from glyphfold.inputs.columns.features import read_like
from glyphfold.inputs.matrices.kinds import check_rows
from glyphfold.inputs.matrices.vectors import as_features, choose_vectors
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.runtime.memory import available_memory, require_memory
from glyphfold.runtime.progress import stage
from glyphfold.runtime.threads import blocks
from glyphfold.space.sampling import stratified

DEFAULT_SAMPLE = 100_000


def sample_size(opened: BlockSource, asked: int | None) -> int | None:
    """How many rows to hold in memory, or None for all. Methods need a few times the values' size."""
    if asked is None and opened.size > 64 << 20 and opened.size > (room := available_memory() // 4):
        asked = min(DEFAULT_SAMPLE, max(2, opened.rows * room // (2 * opened.size)))
    return asked if asked is not None and asked < opened.rows else None


def choose_rows(total: int, size: int, labels: Categories | None) -> Array:
    """`size` rows, ascending, with each class in proportion but no rare one lost."""
    random = np.random.default_rng(0)
    if labels is None:
        return np.sort(random.choice(total, size, replace=False))
    return stratified(labels.codes + 1, size, random)


@dataclass
class Sampler:
    """Reads a source twice: a few columns of every row, and then every column of a few rows."""

    opened: BlockSource
    options: Options
    first: Table = field(init=False)
    """The first rows, which show the columns."""
    _vectors: tuple[str, int] | None = field(init=False)
    _stamps: list[tuple[str, int, int]] = field(init=False)
    _starts: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        with blamed_on_file(self.opened.source):
            self._stamps = _stamps([str(path) for path in self.opened.files])
            first = next(table for block in self.opened.blocks if len(table := block()))
        self._vectors = choose_vectors(first, self.options)
        self.first = _with_vectors(first.take(np.arange(min(len(first), 1000))), self._vectors)

    def fitting(self, names: Sequence[str]) -> bool:
        """Whether these columns and the index of every row take at most an eighth of the free memory."""
        columns = [self.first.column(name) for name in names]
        columns += [] if self.first.row_names is None else [self.first.row_names]
        row_bytes = sum(
            cells.nbytes / len(cells) + (8 if pa.types.is_floating(cells.type) else 60) for cells in columns
        )
        return row_bytes * self.opened.rows <= available_memory() / 8

    def columns(self, names: Sequence[str], with_index: bool) -> Table:
        """Every row of a few columns, beside a matrix of no width that gives the table its length."""
        opened, with_index = self.opened, with_index and self.first.row_names is not None
        if opened.read_columns is not None and opened.column_names.issuperset(names):
            with blamed_on_file(opened.source):
                read = opened.read_columns(names) if names or with_index else Table(opened.source)
            cells, row_names = {name: read.cells[name] for name in names}, read.row_names
        else:
            pieces: dict[str, list[Cells]] = {name: [] for name in names}
            index = []
            for table in self._each_block("Reading the labels") if names or with_index else ():
                rows = np.arange(len(table))  # taking them copies; a view would keep its block
                for name, parts in pieces.items():
                    parts.append(table.column(name).take(rows))
                index += [table.row_names] * with_index
            cells = {name: joined(parts) for name, parts in pieces.items()}
            row_names = joined(index) if with_index and all(part is not None for part in index) else None
        return replace(
            self.first,
            cells=cells,
            matrix=np.empty((opened.rows, 0)),
            matrix_names=(),
            row_names=row_names if with_index else None,
            default_index=False,
            notes=(),
        )

    def rows(self, rows: Array) -> Table:
        """The table of these rows, which ascend."""
        pieces, start = [], 0
        for table in self._each_block("Reading a sample", self._starts):
            low, high = np.searchsorted(rows, [start, start + len(table)])
            pieces.append(table.take(rows[low:high] - start))
            start += len(table)
        first = pieces[0]
        cells = {name: joined([piece.cells[name] for piece in pieces]) for name in first.cells}
        matrix = None if first.matrix is None else _piled([piece.matrix for piece in pieces])
        table = replace(first, cells=cells, matrix=matrix, row_names=None, row_numbers=rows)
        return _with_vectors(table, self._vectors)

    def parts(self, columns: Sequence[Column]) -> tuple[Callable[[], Matrix], ...]:
        """Readers of each block's values, once `rows` was read.

        They carry the options that bear on a cell.
        """
        options, opened = self.options, self.opened
        reading = Options(
            kind=options.kind, decimal=options.decimal, dates=options.dates, missing=options.missing
        )
        read = partial(_read_part, opened.source, self._stamps, self._vectors, reading, columns)
        ends = [*self._starts[1:], opened.rows]
        return tuple(
            partial(read, block, start)
            for block, start, end in zip(opened.blocks, self._starts, ends, strict=True)
            if end > start
        )

    def _each_block(self, title: str, starts: list[int] | None = None) -> Iterator[Table]:
        """The blocks that have rows. The first row of every block is added to `starts`."""
        opened, start = self.opened, 0
        with stage(title, len(opened.blocks)) as advance, blamed_on_file(opened.source):
            for block in opened.blocks:
                if starts is not None:
                    starts.append(start)
                if len(table := block()):
                    start += len(table)
                    yield table
                advance()
        if start != opened.rows:
            raise _changed(opened.source)


def parts_in_memory(values: Matrix) -> tuple[Callable[[], Matrix], ...]:
    """Readers of each block of values that are at hand."""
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
    source: str,
    stamps: list[tuple[str, int, int]],
    vectors: tuple[str, int] | None,
    options: Options,
    columns: Sequence[Column],
    block: Callable[[], Table],
    start: int,
) -> Matrix:
    with blamed_on_file(source):
        if _stamps([path for path, *_ in stamps]) != stamps:
            raise _changed(source)
        table = block()
    table = _with_vectors(replace(table, row_numbers=start + np.arange(len(table))), vectors)
    values = read_like(table, options, [column.name for column in columns], columns).values
    return check_rows(values, options.kind or "features", table.where)


def _with_vectors(table: Table, vectors: tuple[str, int] | None) -> Table:
    return table if vectors is None else as_features(table, *vectors)


def _stamps(paths: Sequence[str]) -> list[tuple[str, int, int]]:
    """Each file's path, size and time of change."""
    return [(path, (about := Path(path).stat()).st_size, about.st_mtime_ns) for path in paths]


def _changed(source: str) -> InputError:
    return InputError(
        f"{source} has changed since it was loaded, so its rows no longer fit the sample. Load it again."
    )


def _itself(values: Matrix) -> Matrix:
    return values


def _piled(parts: Sequence[Matrix]) -> Matrix:
    if not is_sparse(parts[0]):
        return np.concatenate(parts)
    from scipy.sparse import vstack

    return vstack(parts, format="csr")
