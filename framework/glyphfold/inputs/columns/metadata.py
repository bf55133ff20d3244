"""Columns that are shown but are never features. They are kept as they are, so none is worth an error."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array, Categories
from glyphfold.errors import InputError, listed
from glyphfold.inputs.cells import Cells, distinct, is_text, texts
from glyphfold.inputs.columns.categories import exact_categories, has_numbers_as_names
from glyphfold.inputs.columns.identifiers import called_identifier
from glyphfold.inputs.columns.quantities import QuantityReader
from glyphfold.inputs.limits import MOST_CLASSES
from glyphfold.inputs.matrices.vectors import vector_columns
from glyphfold.inputs.table import Table

_MOST_CATEGORIES = 1000
"""More different words than this are kept as a string for each row."""


def read_metadata(
    reader: QuantityReader, names: Iterable[str], nominal: Collection[str]
) -> tuple[dict[str, Array | Categories], list[str]]:
    """These columns as numbers, categories or strings, and notes."""
    table = reader.table
    columns = {name: table.column(name) for name in names}
    bulky = [
        *vector_columns(Table(table.source, columns)),
        *(name for name in columns if _is_bytes(columns[name])),
    ]
    read: dict[str, Array | Categories] = {}
    for name, cells in columns.items():
        if name not in bulky:
            numbers = None if name in nominal else exact_numbers(reader, name)
            read[name] = _words(name, cells, name in nominal) if numbers is None else numbers
    return read, [f"Left out, as vectors or bytes that cannot be shown: {listed(bulky)}."] * bool(bulky)


def exact_numbers(reader: QuantityReader, name: str) -> Array | None:
    """A column's numbers, or None if that would lose something: a word, a date, a leading zero or a digit."""
    cells = reader.table.column(name)
    try:
        numbers = None if called_identifier(name) else reader.read(name)
    except InputError:
        return None
    if numbers is None or numbers.is_time or len(numbers.strays):
        return None
    if np.nanmax(np.abs(numbers.values), initial=0) > 2**53:
        return None
    if is_text(cells) and (
        pc.any(pc.match_substring_regex(cells, r"^0\d+$")).as_py() or has_numbers_as_names(cells)
    ):
        return None
    return numbers.values.astype(np.float64)


def _words(name: str, cells: Cells, nominal: bool) -> Array | Categories:
    """Categories where the column is declared so or its words repeat, and otherwise a string for each row."""
    declared = nominal or pa.types.is_dictionary(cells.type) or pa.types.is_boolean(cells.type)
    most = MOST_CLASSES if declared else min(_MOST_CATEGORIES, len(cells) // 2)
    if pa.types.is_temporal(cells.type) or len(distinct(cells[: 2 * most + 1])[0]) > most:
        return texts(cells)
    categories = exact_categories(name, cells)
    return categories if len(categories.names) <= most else texts(cells)


def _is_bytes(cells: Cells) -> bool:
    """Whether a column holds pictures or the like, rather than text that was saved as bytes."""
    if not (pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type)):
        return False
    try:
        cells.cast(pa.large_string())
    except pa.ArrowInvalid:
        return True
    return False
