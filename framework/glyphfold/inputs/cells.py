"""One column as an Arrow array: making it, and reading it as text or as NumPy's array."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.inputs.words import encodable

Cells: TypeAlias = Any
"""One column, as an Arrow array."""


def to_cells(values: Any) -> Cells:
    """A list, array or series as one column. Values of mixed types become text."""
    if isinstance(values, np.ndarray) and not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    with suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
        cells = pa.array(values, from_pandas=True)
        # pandas' intervals and periods mean something only as it prints them.
        if not isinstance(getattr(cells.type, "value_type", cells.type), pa.ExtensionType):
            return _in_own_order(cells) if hasattr(values, "cat") or hasattr(values, "codes") else cells
    import pandas as pd

    objects = pd.Series(list(values), dtype=object)
    gaps = objects.isna().to_numpy()
    if not gaps.all() and all(
        np.ndim(item) for item in objects[~gaps][:9]
    ):  # tensors, or arrays of mixed types
        with suppress(ValueError, TypeError):
            return pa.array([np.asarray(item, float).ravel() for item in objects], mask=gaps)
    return pa.array([encodable(str(item)) for item in objects], pa.string(), mask=gaps)


def _in_own_order(cells: Cells) -> Cells:
    """A pandas categorical, marked as ordered: its categories are listed as its owner wants them shown."""
    if not pa.types.is_dictionary(cells.type):
        return cells
    return cells.cast(pa.dictionary(cells.type.index_type, cells.type.value_type, ordered=True))


def counts_as_floats(values: Array) -> Array:
    """Whole numbers as float32, if that holds them exactly, since count matrices are large."""
    small = values.dtype.kind in "iu" and -(2**24) <= values.min(initial=0) <= values.max(initial=0) <= 2**24
    return values.astype(np.float32) if small else values


def joined(parts: Iterable[Cells]) -> Cells:
    """Pieces of a column, end to end."""
    return pa.concat_tables([pa.table({"": part}) for part in parts], promote_options="permissive")[0]


def to_numpy(cells: Cells) -> Array:
    """A column as an array, which may be read-only."""
    return np.asarray(cells.to_numpy(zero_copy_only=False))


def is_text(cells: Cells) -> bool:
    """Whether the cells are strings."""
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def is_list(kind: Any) -> bool:
    """Whether an Arrow type is a list of any sort, or a tensor."""
    kind = getattr(kind, "storage_type", kind)
    return bool(pa.types.is_nested(kind) and hasattr(kind, "value_type") and not pa.types.is_map(kind))


def as_text(cells: Cells) -> Cells:
    """Cells of any type as strings."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(cells.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")
    try:
        return cells if is_text(cells) else cells.cast(pa.large_string())
    except pa.ArrowException:
        return pa.array([None if item is None else str(item) for item in cells.to_pylist()], pa.string())


def texts(cells: Cells) -> Array:
    """A string for each row, empty for a gap."""
    return to_numpy(pc.utf8_trim_whitespace(as_text(cells).fill_null("")))


def distinct(cells: Cells) -> tuple[Cells, Array]:
    """A column's different values as text, and each row's position among them. A null is empty text.

    The categories of a dictionary keep their order, without those that no row has.
    """
    hashable = pa.types.is_primitive(cells.type) or pa.types.is_dictionary(cells.type)
    encoded = pc.dictionary_encode(cells if hashable and cells.type != pa.null() else as_text(cells))
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    words = as_text(encoded.dictionary).fill_null("")
    if pa.types.is_dictionary(cells.type):
        used = pc.unique(encoded.indices).drop_null().sort()
        words = words.take(used)
        encoded = pa.DictionaryArray.from_arrays(pc.index_in(encoded.indices, used), words)
    if encoded.null_count:
        words = pa.concat_arrays([words, pa.array([""], words.type)])
    return words, encoded.indices.cast(pa.int32()).fill_null(len(words) - 1).to_numpy()
