"""Swapping a table's rows and columns."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from glyphfold.dataset import is_sparse
from glyphfold.errors import InputError, listed
from glyphfold.inputs.cells import Cells, as_text, joined, texts
from glyphfold.inputs.columns.identifiers import called_identifier
from glyphfold.inputs.columns.quantities import QuantityReader
from glyphfold.inputs.limits import check_width
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table, of_columns, of_matrix
from glyphfold.inputs.words import shape
from glyphfold.runtime.threads import blocks


def transposed(table: Table, options: Options) -> Table:
    """The table as if it had been saved the other way round.

    Its row names, or else a first column of names, become the header. What else describes the old rows, such
    as a gene's chromosome, is left out.
    """
    titles, columns = table.row_names, list(table.matrix_names)
    if table.matrix is None:
        reader = QuantityReader(table, options)
        ignored = {table.find(item) for item in options.ignore}
        worded = [
            name
            for name, cells in table.cells.items()
            if _ends_with_word(cells) and reader.read(name) is None
        ]
        first = table.names[0]
        if titles is None and (first in worded or called_identifier(first)):
            titles, ignored = table.cells[first], ignored | {first}
        if 2 * len(worded) > len(table.names) > 2:  # the words are rows of categories
            worded = []
        columns = [name for name in table.names if name not in ignored and name not in worded]
    if not columns:
        raise InputError(
            f"{table.source} has no columns of numbers, so {option('transpose')} leaves no rows."
        )
    kept = set(columns)
    left_out = [name for name, cells in table.cells.items() if name not in kept and cells is not titles]
    notes = (*table.notes, *[f"Left out before transposing: {listed(left_out)}."] * bool(left_out))
    names = None if titles is None else list(texts(titles))
    row_names = pa.array(columns) if table.headed else None
    if table.matrix is not None:
        matrix = table.matrix.T.tocsr() if is_sparse(table.matrix) else table.matrix.T
        return of_matrix(table.source, matrix, names, row_names=row_names, notes=notes)
    check_width(table.source, len(table))
    swapped = _swapped([table.cells[name] for name in columns])
    return of_columns(
        table.source, names, swapped, row_names=row_names, separator=table.separator, notes=notes
    )


def _ends_with_word(cells: Cells) -> bool:
    last = cells[-1].as_py()
    return isinstance(last, str) and shape(last.strip()) != "number"


def _swapped(columns: list[Cells]) -> list[Cells]:
    """Each row as a column, a few million cells at a time."""
    if not all(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) for cells in columns):
        columns = [as_text(cells) for cells in columns]
    rows, width = [], len(columns)
    for part in blocks(len(columns[0]), (1 << 22) // width):
        count = part.stop - part.start
        by_column = joined(cells[part] for cells in columns).combine_chunks()
        by_row = by_column.take(np.arange(count * width).reshape(width, count).T.ravel())
        rows += [by_row[at * width : (at + 1) * width] for at in range(count)]
    return rows
