"""Distances that come as one triangle, a list of pairs or a condensed vector, made into a square."""

from __future__ import annotations

from dataclasses import replace
from math import isqrt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array, Matrix, is_sparse
from glyphfold.errors import InputError
from glyphfold.inputs.cells import Cells, as_text, distinct, joined, texts, to_cells
from glyphfold.inputs.columns.identifiers import called_identifier, is_unnamed
from glyphfold.inputs.columns.quantities import QuantityReader
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table, of_matrix
from glyphfold.inputs.words import is_gap, shape
from glyphfold.runtime.memory import require_memory


def as_square(table: Table, options: Options) -> Table:
    """The full matrix, if the table holds distances in another form. With no kind given, that is refused."""
    if options.kind not in (None, "distances") or (table.matrix is not None and is_sparse(table.matrix)):
        return table
    forms = {"a list of pairs": _of_pairs, "a condensed vector": _of_condensed, "one triangle": _of_triangle}
    for form, read in forms.items():
        if (square := read(QuantityReader(table, options), options.kind is not None)) is None:
            continue
        if options.kind is None:
            raise InputError(
                f"{table.source} looks like the distances between {len(square):,} objects, as {form}. Say so "
                f"with {option('kind', 'distances')}; if its rows are objects, use "
                f"{option('kind', 'features')}."
            )
        notes = [note for note in table.notes if not note.startswith(("Malformed", "There is no header"))]
        return replace(square, notes=(*notes, f"The distances are read from {form}."))
    return table


def objects_behind(pairs: int) -> int | None:
    """The number of objects that have this many pairs, if there is one."""
    count = (1 + isqrt(1 + 8 * pairs)) // 2
    return count if count * (count - 1) // 2 == pairs else None


def _of_condensed(reader: QuantityReader, certain: bool) -> Table | None:
    """SciPy's `pdist`: the upper triangle, row by row."""
    table = reader.table
    in_a_row = len(table) == 1 < len(table.names)
    if not (in_a_row or len(table.names) == 1) or not (
        count := objects_behind(len(table) * len(table.names))
    ):
        return None
    bare = table.flat or (table.lines is not None and not table.headed and not in_a_row)
    if not (certain or (bare and count > 5 and reader.options.label is None)):
        return None
    values = _numbers(reader, table.names)
    if values is None or not (certain or (values >= 0).all()):
        return None
    from scipy.spatial.distance import squareform

    require_square(count)
    return of_matrix(table.source, squareform(values.ravel(), checks=False))


def _of_pairs(reader: QuantityReader, certain: bool) -> Table | None:
    """Two names and a distance in each row. Pairs that are not listed are unknown."""
    table = reader.table
    names = table.names[len(table.names) > 3 and is_unnamed(table.names[0]) :]
    if len(names) < 3 or len(table) < (1 if certain else 6) or (len(names) > 3 and not certain):
        return None
    head = [texts(table.take(np.arange(min(len(table), 500))).column(name)) for name in names[:2]]
    worded = all(shape(column[0]) == "word" for column in head)
    numbered = len(names) == 3 < len(table) and all(word.isdecimal() for column in head for word in column)
    repeats = len(set(zip(*head, strict=True))) < len(head[0])
    if not (worded or numbered) or (repeats and not certain) or (worded and len(table) == len(names) - 2):
        return None
    if (values := _numbers(reader, names[2:3])) is None:
        return None
    objects, one, other = _objects(table.column(names[0]), table.column(names[1]), numbered)
    count, values = len(objects), values[:, 0]
    pairs = np.minimum(one, other) * count + np.maximum(one, other)
    _, first, again = np.unique(pairs, return_index=True, return_inverse=True)
    clashes = np.flatnonzero(~np.isclose(values, values[first][again], rtol=1e-3, equal_nan=True))
    complete = (one[first] != other[first]).sum() == count * (count - 1) // 2
    if not certain:
        shared = 2 * len(np.intersect1d(one, other)) >= count > 3
        sound = not len(clashes) and (values >= 0).all() and not values[one == other].any()
        if not (sound and shared and (complete or worded)):
            return None
    if len(clashes):
        row, earlier = int(clashes[0]), int(first[again[clashes[0]]])
        raise InputError(
            f"In {table.source}, {objects[one[row]]} and {objects[other[row]]} are {values[earlier]:g} "
            f"apart in {table.where(earlier)} and {values[row]:g} in {table.where(row)}. Give each pair one "
            "distance."
        )
    matrix = _symmetric(one[first], other[first], values[first], count, complete)
    return of_matrix(table.source, matrix, objects, row_names=pa.array(objects))


def _objects(one: Cells, other: Cells, numbered: bool) -> tuple[list[str], Array, Array]:
    """The names in two columns, in the order of the matrix that they were listed from, and each row's two."""
    columns = [pc.utf8_trim_whitespace(as_text(cells).cast(pa.large_string())) for cells in (one, other)]
    by_first = len(one) < 2 or columns[0][0] == columns[0][1]
    words, codes = distinct(joined(columns if by_first else columns[::-1]))
    names = words.to_pylist()
    order = (
        np.argsort([int(name) for name in names])
        if numbered and all(map(str.isdecimal, names))
        else np.arange(len(names))
    )
    one, other = np.argsort(order)[codes].reshape(2, -1)
    return [names[at] for at in order], one, other


def _symmetric(one: Array, other: Array, values: Array, count: int, complete: bool) -> Matrix:
    if complete:
        require_square(count)
        matrix = np.zeros((count, count))
        matrix[one, other] = matrix[other, one] = values
        return matrix
    from scipy.sparse import csr_array

    kept = (one != other) | (values != 0)
    one, other, values = one[kept], other[kept], values[kept]
    return csr_array((np.tile(values, 2), (np.r_[one, other], np.r_[other, one])), (count, count))


def _of_triangle(reader: QuantityReader, certain: bool) -> Table | None:
    """One side of the diagonal is gaps or zeros. The diagonal itself may be left out."""
    table = reader.table
    names = list(table.matrix_names or table.cells)
    if len(table) < 2 or not -1 <= len(names) - len(table) <= 4:
        return None
    ends = [
        texts(table.take(np.array([0, len(table) - 1])).column(name)) for name in (*names[:2], *names[-3:])
    ]
    if not any(
        is_gap(word) or word.strip("0.") == ""
        for word in [*(e[1] for e in ends[:2]), *(e[0] for e in ends[2:])]
    ):
        return None
    row_names, columns = table.row_names, names
    if table.matrix is None:
        given = {
            table.find(item)
            for item in (reader.options.label, *reader.options.ignore)
            if isinstance(item, str)
        }
        read = {name: None if name in given else reader.read(name) for name in names}
        if names[0] not in given and (
            read[names[0]] is None or (called_identifier(names[0]) and len(names) > len(table))
        ):
            row_names, read[names[0]] = table.cells[names[0]], None
        columns = [name for name, numbers in read.items() if numbers is not None]
    if len(columns) < 2 or (values := _numbers(reader, columns)) is None:
        return None
    empty = np.isnan(values)
    values = values[~empty.all(axis=1)][:, ~empty.all(axis=0)]
    if len(values) != values.shape[1] or len(values) < (2 if certain else 4):
        return None
    is_lower = (matrix := _mirrored(values)) is not None
    if matrix is None and (matrix := _mirrored(values.T)) is None:
        return None
    rows = [] if row_names is None else list(texts(row_names))
    header = columns if table.headed else []
    overlapping = ([*header[:1], *rows] if is_lower else [*rows, *header[-1:]]) if rows else []  # as R prints
    objects = next((found for found in (rows, header, overlapping) if len(found) == len(matrix)), None)
    others = {
        name: cells for name, cells in table.cells.items() if name not in columns and cells is not row_names
    }
    return of_matrix(
        table.source,
        matrix,
        objects,
        row_names=objects and to_cells(objects),
        cells=others if len(matrix) == len(table) else {},
    )


def _mirrored(lower: Array) -> Array | None:
    """The square of which this is the lower triangle, if it is one."""
    above, below = (part[np.tri(len(lower), k=-1, dtype=bool)] for part in (lower.T, lower))
    blank = np.isnan(above).all()
    if not (blank or not above.any()) or not (below >= 0).all() or 2 * np.count_nonzero(below) < len(below):
        return None
    require_square(len(lower))
    if np.nan_to_num(lower.diagonal()).any():  # the triangle starts below the diagonal
        if not blank or (lower.diagonal() == 1).all():
            return None
        lower = np.pad(lower, ((1, 0), (0, 1)))
    lower = np.tril(lower, -1)
    return lower + lower.T


def _numbers(reader: QuantityReader, names: list[str]) -> Array | None:
    """Some columns as floats, or None if one holds words."""
    table = reader.table
    if table.matrix is not None:
        return None if not table.cells.keys().isdisjoint(names) else np.asarray(table.numbers(names), float)
    columns = [reader.read(name) for name in names]
    found = [column.values for column in columns if column is not None]
    return np.column_stack(found) if len(found) == len(names) else None


def require_square(count: int) -> None:
    """Refuse a square matrix of distances that memory cannot hold."""
    require_memory(16 * count**2, f"The {count:,}×{count:,} distances", "Give fewer rows, or their features.")
