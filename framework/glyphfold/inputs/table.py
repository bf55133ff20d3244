"""What every reader returns: a source's cells, before anything is decided about their meaning."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from glyphfold.dataset import Array, Matrix, dense
from glyphfold.errors import InputError, unknown_name
from glyphfold.inputs.cells import Cells, to_cells
from glyphfold.inputs.limits import MOST_MATRIX_COLUMNS, check_width
from glyphfold.inputs.messages import option
from glyphfold.inputs.words import fold, tidy


@dataclass(frozen=True)
class Annotations:
    """What an AnnData holds about its rows besides a matrix and `obs`."""

    colors: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For a column, the colour of each category."""
    layouts: Mapping[str, Array] = field(default_factory=dict)
    genes: Callable[[], Table] | None = None
    """Reads the matrix of genes, where that is not the features."""
    genes_size: int = 0
    """In bytes."""


@dataclass(frozen=True)
class Table:
    """Named columns of any type, or a matrix of numbers with such columns beside it."""

    source: str
    cells: dict[str, Cells] = field(default_factory=dict)
    matrix: Matrix | None = None
    """Where there is one, it holds the features, and `cells` only describe the rows."""
    matrix_names: Sequence[str] = ()
    headed: bool = True
    """The columns' names are the user's own, not their numbers."""
    row_names: Cells | None = None
    """The rows' index, if the source has one."""
    index_levels: Mapping[str, Cells] = field(default_factory=dict)
    """The parts of the index that have titles."""
    default_index: bool = False
    """The source is a pandas frame or series, with the index 0, 1, 2…"""
    metadata: frozenset[str] = frozenset()
    """Cells that are never features, even without a matrix."""
    own_width: int | None = None
    """The number of columns before metadata was added. Column −1 is the last of those."""
    label: str | None = None
    """The column that the file declares to be the label."""
    metric: str | None = None
    """The one that suits the matrix, if the source shows it."""
    flat: bool = False
    """The source is an array of one dimension."""
    omits_zeros: bool = False
    """A column that holds only zeros may be absent, as in a libsvm file."""
    key_used: bool = False
    """The option `key` was for the reader, and so names no column."""
    annotations: Callable[[], Annotations] | None = None
    row_numbers: Array | None = None
    """For a part of a source, each row's number in the whole."""
    lines: Array | None = None
    """Each row's line in a file or a sheet."""
    separator: str | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        if self.matrix is not None:
            return int(self.matrix.shape[0])
        return len(next(iter(self.cells.values()), ()))

    @property
    def index_title(self) -> str:
        return " ".join(self.index_levels)

    @cached_property
    def names(self) -> list[str]:
        """The name of every column."""
        return [*self.matrix_names, *self.cells]

    def where(self, row: int) -> str:
        """A row, as its owner would look for it."""
        if self.lines is not None:
            return f"line {self.lines[row]}"
        return f"row {row if self.row_numbers is None else self.row_numbers[row]}"

    def find(self, wanted: str | int) -> str | None:
        """The column with this name, in any letter case, or with this number, counted from 1."""
        text = str(wanted)
        if text in self._positions:
            return text
        if (name := self._folded.get(fold(text))) is not None:
            return name
        if text.removeprefix("-").isdecimal() and 0 < abs(number := int(text)) <= len(self.names):
            return self.names[number - 1 if number > 0 else (self.own_width or 0) + number]
        return None

    def require(self, wanted: str | int, purpose: str) -> str:
        """Like `find`, for a column that the option `purpose` names."""
        if (name := self.find(wanted)) is not None:
            return name
        error = unknown_name(
            "column or file" if Path(str(wanted)).suffix else "column",
            str(wanted),
            [*self.cells, *self.matrix_names[:100]],
        )
        numbered = "" if self.headed else " The columns have no names, so they go by number."
        raise InputError(f"{option(purpose)}: {error}{numbered}")

    def require_all(self, wanted: Iterable[str | int], purpose: str) -> list[str]:
        """Like `require`, for several columns."""
        return [self.require(item, purpose) for item in self.one_by_one(wanted)]

    def one_by_one(self, wanted: Iterable[str | int]) -> list[str | int]:
        """An item that is no column's name may list several, with commas."""
        return [part for item in wanted for part in ([item] if self.find(item) else str(item).split(","))]

    def column(self, name: str) -> Cells:
        """The cells of one column, in the matrix or beside it."""
        if name in self.cells:
            return self.cells[name]
        return to_cells(dense(self.numbers([name]))[:, 0])

    def numbers(self, names: Sequence[str]) -> Matrix:
        """Some columns of the matrix; all of them without a copy."""
        assert self.matrix is not None
        if list(names) == list(self.matrix_names):
            return self.matrix
        return self.matrix[:, [self._positions[name] for name in names]]

    def with_metadata(self, columns: Mapping[str, Cells]) -> Table:
        """The table with further columns, which are no features."""
        cells, metadata = {**self.cells, **columns}, self.metadata.union(columns)
        return replace(self, cells=cells, metadata=metadata, own_width=self.own_width or len(self.names))

    def take(self, rows: Array) -> Table:
        """Some rows."""
        return replace(
            self,
            cells={name: cells.take(rows) for name, cells in self.cells.items()},
            matrix=None if self.matrix is None else self.matrix[rows],
            row_names=None if self.row_names is None else self.row_names.take(rows),
            index_levels={name: cells.take(rows) for name, cells in self.index_levels.items()},
            lines=None if self.lines is None else self.lines[rows],
        )

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {fold(name): name for name in reversed(self.names)}


def of_columns(source: str, names: Sequence[object] | None, columns: Sequence[Cells], **more: Any) -> Table:
    """A table of these columns, numbered where `names` is None."""
    check_width(source, len(columns))
    titles = numbered(len(columns)) if names is None else distinct_names(names)
    return Table(source, dict(zip(titles, columns, strict=True)), headed=names is not None, **more)


def of_matrix(source: str, matrix: Matrix, names: Sequence[object] | None = None, **more: Any) -> Table:
    """A table that is one block of numbers."""
    check_width(source, matrix.shape[1], MOST_MATRIX_COLUMNS)
    titles = numbered(matrix.shape[1]) if names is None else distinct_names(names)
    cells = more.pop("cells", {})
    if cells and not cells.keys().isdisjoint(titles):
        titles = distinct_names([*cells, *titles])[len(cells) :]
    return Table(source, cells, matrix, titles, headed=names is not None, **more)


def numbered(count: int) -> list[str]:
    """The names of columns that have none."""
    return [str(number) for number in range(1, count + 1)]


def distinct_names(names: Sequence[object]) -> list[str]:
    """Tidy names, none empty and no two alike."""
    taken: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for position, given in enumerate(names, 1):
        name = base = tidy(str(given)) or f"unnamed {position}"
        while name in taken:
            uses[base] += 1
            name = f"{base} ({uses[base] + 1})"
        taken[name] = None
    return list(taken)
