"""A column that holds a vector in each cell, as a matrix of features."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.errors import InputError, listed
from glyphfold.inputs.cells import Cells, is_list, is_text, to_numpy
from glyphfold.inputs.limits import MOST_MATRIX_COLUMNS, check_width
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table, of_matrix
from glyphfold.inputs.words import DOUBTFUL, GAPS, is_gap
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.threads import in_threads

# Round brackets alone need a space after the comma, since "(1,234)" is an accountant's negative number.
_START = re.compile(
    r"\s*(((array|tensor)\()?[\[{][\[\s]*(np\.\w+\(|[-+.\d\]]|nan|null|None)|\(\S+, \S+, )", re.IGNORECASE
)
_WRAPPERS = r"(?:np\.\w+|array|tensor)\(|, *(?:dtype|shape|device|grad_fn)=[\s\S]*|[\[\](){}]"
_HEAD = 200
_NULL = -1
"""The length of a missing vector."""


def with_vectors(table: Table, options: Options) -> Table:
    """The table with its column of vectors, if it has one, as the features, and all others as metadata."""
    found = choose_vectors(table, options)
    return table if found is None else as_features(table, *found)


def choose_vectors(table: Table, options: Options) -> tuple[str, int] | None:
    """The name and width of the column that `key` names, or of the only one that holds vectors."""
    if table.matrix is not None:
        return None
    if options.key is not None and not table.key_used:
        name = table.require(options.key, "key")
        if (found := _survey(table.cells[name])) is None:
            raise InputError(f"{option('key')} names a column of vectors, and {name!r} holds none.")
        return name, found[0]
    given = [item for item in (options.probabilities, options.label, options.names) if isinstance(item, str)]
    claimed = [*given, *table.one_by_one([*options.ignore, *options.nominal])]
    surveys = vector_columns(table, {table.find(item) for item in claimed})
    names = [name for name, (_, even) in surveys.items() if even] or list(surveys)
    if len(names) > 1:
        raise InputError(
            f"{table.source} has several columns of vectors: {listed(names)}. Choose one with "
            f"{option('key')}."
        )
    return (names[0], surveys[names[0]][0]) if names else None


def vector_columns(table: Table, leaving_out: Collection[str | None] = ()) -> dict[str, tuple[int, bool]]:
    """Each column of vectors, with their usual length and whether nearly all have it.

    Lists of whole numbers whose lengths vary, such as tokens or tags, are no vectors.
    """
    surveys = {name: _survey(cells) for name, cells in table.cells.items() if name not in leaving_out}
    return {name: found[:2] for name, found in surveys.items() if found and (found[1] or found[2])}


def as_features(table: Table, name: str, width: int) -> Table:
    """The table with this column as its matrix. This uses up the column."""
    matrix, missing = vector_matrix(table, name, width)
    notes = [f"The vectors in {name} are the features; any other column is metadata."]
    if len(missing):
        where = listed(map(table.where, missing[:6])) + f" and {len(missing) - 6:,} more" * (len(missing) > 6)
        notes.append(f"No vector, so a row of gaps: {where}.")
    named = of_matrix(table.source, matrix, [f"{name} {at + 1}" for at in range(width)], cells=table.cells)
    return replace(
        table, matrix=matrix, matrix_names=named.matrix_names, metric="cosine", notes=(*table.notes, *notes)
    )


def vector_matrix(table: Table, name: str, width: int, dtype: Any = None) -> tuple[Array, Array]:
    """A column's vectors, and the rows that have none.

    The column is taken out of the table and freed a piece at a time, so that it is never in memory twice.
    """
    cells = table.cells.pop(name)
    rows, dtype = len(cells), dtype or _precision(cells.type)
    check_width(table.source, width, MOST_MATRIX_COLUMNS)
    require_memory(rows * width * np.dtype(dtype).itemsize, "The vectors", f"Use {option('sample')}.")
    pieces: dict[int, Cells] = {}
    start, step = 0, max(1, (1 << 20) // width)
    for chunk in getattr(cells, "chunks", [cells]):
        pieces |= {start + at: chunk[at : at + step] for at in range(0, len(chunk), step)}
        start += len(chunk)
    cells = chunk = None
    matrix, lengths = np.empty((rows, width), dtype), np.empty(rows, np.int64)

    def refusal(row: int, problem: str) -> InputError:
        where = table.where(row) if table.lines is None else f"row {row} ({table.where(row)})"
        return InputError(f"In {table.source}, the vector in {where} {problem}")

    def fill(first: int) -> None:
        piece = pieces.pop(first)
        part = slice(first, first + len(piece))
        if (read := _numbers(piece)) is None:
            at = next(at for at in range(len(piece)) if _numbers(piece[at : at + 1]) is None)
            text = str(piece[at].as_py())
            if "..." in text:
                raise refusal(
                    first + at,
                    "was shortened with '...' when NumPy printed it, so most of its "
                    "numbers are lost. Save the vectors again, as Parquet or with tolist().",
                )
            raise refusal(
                first + at, f"holds something other than numbers: {text[:40]!r}. Correct or empty it."
            )
        lengths[part], numbers = read
        if len(odd := np.flatnonzero((lengths[part] != width) & (lengths[part] != _NULL))):
            row = first + int(odd[0])
            raise refusal(
                row,
                f"has {lengths[row]:,} numbers, and the others have {width:,}. Correct it, or "
                f"if {name} is not meant as the features, leave it out with {option('ignore')}.",
            )
        present = lengths[part] != _NULL
        matrix[part][slice(None) if present.all() else present] = numbers.reshape(-1, width)
        matrix[part][~present] = np.nan
        if first // step % 16 == 0:
            pa.default_memory_pool().release_unused()

    in_threads(fill, list(pieces))
    return matrix, np.flatnonzero(lengths == _NULL)


def _survey(cells: Cells) -> tuple[int, bool, bool] | None:
    """The first vectors' usual length, whether nearly all have it, and whether any holds a fraction."""
    if is_text(cells):
        ends = [cells[0].as_py() or "", cells[-1].as_py() or ""] if len(cells) else []
        if not any(
            _START.match(end) or (len(end) < 5 and not end[-1:].isdigit() and is_gap(end)) for end in ends
        ):
            return None
    elif not is_list(cells.type) or not (_is_number(item := _item_type(cells.type)) or item == pa.string()):
        return None
    head = cells[:_HEAD].drop_null() if cells[:_HEAD].null_count < _HEAD else cells.drop_null()[:_HEAD]
    head = head.combine_chunks() if isinstance(head, pa.ChunkedArray) else head
    if is_text(head):
        words = [word for word in head.to_pylist() if len(word) > 9 or not is_gap(word)]
        vectors = [word for word in words if _START.match(word) and word.rstrip()[-1] in "]})"]
        # Few different pairs, such as [0, 5] and [5, 10], are intervals.
        intervals = 2 * len(set(vectors)) < len(vectors) and len(vectors[0].replace(",", " ").split()) < 3
        if 2 * len(vectors) <= len(words) or intervals:
            return None
        head = pa.array(
            [word.replace("...", "0") for word in vectors]
        )  # so that the refusal comes with its row
        if _numbers(head) is None:
            head = head.filter([_numbers(head[at : at + 1]) is not None for at in range(len(head))])
    if not len(head) or (read := _numbers(head)) is None:
        return None
    counts = np.bincount(read[0])
    width, others = int(counts.argmax()), len(head) - counts.max()
    even, fractional = others <= max(len(head) > 2, len(head) / 10), bool((read[1] % 1 > 0).any())
    return (width, bool(even), fractional) if width > 1 else None


def _numbers(cells: Cells) -> tuple[Array, Array] | None:
    """The length of each vector, and all their numbers end to end. None if one is not made of numbers."""
    if is_text(cells):
        return _parsed(cells)
    if pa.types.is_null(cells.type):
        return np.full(len(cells), _NULL), np.empty(0)
    cells = getattr(cells, "storage", cells)
    lengths, items = pc.list_value_length(cells).cast(pa.int64()).fill_null(_NULL).to_numpy(), cells.flatten()
    if not is_list(items.type):
        plain = pa.types.is_floating(items.type) or (pa.types.is_integer(items.type) and not items.null_count)
        try:
            return lengths, to_numpy(items if plain else items.cast(pa.float64(), safe=False))
        except pa.ArrowInvalid:  # words, not numbers in quotes
            return None
    if (read := _numbers(items)) is None:  # a matrix in each cell is flattened
        return None
    inner, numbers = read
    ends = np.append(0, np.cumsum(inner.clip(0)))[np.append(0, np.cumsum(lengths.clip(0)))]
    return np.where(lengths == _NULL, _NULL, np.diff(ends)), numbers


def _parsed(cells: Cells) -> tuple[Array, Array] | None:
    """Vectors as Python, JSON, NumPy or PyTorch print them. Wrappers are slow to remove, and rare."""
    if pc.min(pc.binary_length(cells)).as_py() in range(10):
        gaps = pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), pa.array([*GAPS, *DOUBTFUL]))
        cells = pc.if_else(gaps, None, cells)
    for wrapped in (False, True):
        if wrapped:
            cells = pc.replace_substring_regex(
                pc.replace_substring_regex(cells, _WRAPPERS, " "), "null|None", "nan"
            )
        bare = pc.ascii_trim(pc.replace_substring(cells, ",", " "), "[](){} \t\r\n")
        lists = pc.ascii_split_whitespace(bare)
        try:
            lists.flatten()[:100].cast(pa.float64())  # failing is slow, so fail early
            return _numbers(lists.cast(pa.list_(pa.float64())))
        except pa.ArrowInvalid:
            continue
    return None


def _item_type(kind: Any) -> Any:
    while is_list(kind):
        kind = getattr(kind, "storage_type", kind).value_type
    return kind


def _is_number(kind: Any) -> bool:
    types = pa.types
    return any(
        test(kind) for test in (types.is_floating, types.is_integer, types.is_decimal, types.is_boolean)
    )


def _precision(kind: Any) -> type:
    """float32 where that holds the items exactly."""
    item = _item_type(kind)
    return np.float32 if item == pa.float32() or (_is_number(item) and item.bit_width <= 16) else np.float64
