"""Data that Python already holds: arrays, sparse matrices, lists, and data frames."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.inputs.cells import Cells, as_text, to_cells
from glyphfold.inputs.table import Table, of_columns, of_matrix
from glyphfold.runtime.memory import require_memory


def library(value: object) -> set[str]:
    """The packages that define this object's type and its bases; asking so imports none of them."""
    return {kind.__module__.partition(".")[0] for kind in type(value).__mro__}


def read_object(data: Any, source: str = "") -> Table:
    """The table in a Python object. It shares no numbers with it, so later changes do no harm."""
    if "datasets" in library(data):  # Hugging Face's
        data = data.source.select_columns(data.column_name) if hasattr(data, "column_name") else data
        if not isinstance(getattr(data, "num_rows", None), int):
            raise InputError(
                f"Cannot read a {type(data).__name__}. Give one split, loaded without streaming."
            )
        table = data.with_format("arrow")[:].replace_schema_metadata(data.features.arrow_schema.metadata)
        return of_arrow(table, source or "a data set")
    if "pandas" in library(data) and hasattr(data, "index"):
        return _of_pandas(data, source or "a DataFrame")
    if "scipy" in library(data) and hasattr(data, "tocsr"):
        from scipy.sparse import csr_array

        return of_matrix(
            source or "a sparse matrix", csr_array(data.reshape(-1, 1) if data.ndim == 1 else data, copy=True)
        )
    if hasattr(data, "__arrow_c_stream__") and (hasattr(data, "columns") or hasattr(data, "read_all")):
        return of_arrow(pa.table(data), source or "a data frame")
    if hasattr(data, "__arrow_c_stream__") or isinstance(data, pa.Array):
        name = getattr(data, "name", None)
        return of_columns(
            source or "a series", [name] if name else None, [_computable(pa.chunked_array(data))]
        )
    if isinstance(data[0] if isinstance(data, list | tuple) and data else data, Mapping):
        import pandas as pd

        try:
            frame = pd.DataFrame(data)
        except ValueError as error:
            raise InputError(
                f"Cannot make a table of this: {error}. Give each column a list of values."
            ) from None
        return _of_pandas(frame, source or "a table")
    return of_array(_own_copy(_as_array(data)), source or "an array")


def of_array(array: Array, source: str) -> Table:
    """An array with a row for each object. Further axes, as of pictures, are flattened."""
    if array.dtype.names:
        return of_columns(source, array.dtype.names, [to_cells(array[name]) for name in array.dtype.names])
    if array.ndim == 0 or array.dtype.kind in "cV":
        what = "complex numbers" if array.dtype.kind == "c" else f"a {type(array.item(0)).__name__}"
        raise InputError(
            f"Cannot read {what} as data. Give a file's path, a data frame, an array or a sparse matrix."
        )
    flat, array = array.ndim == 1, array.reshape(len(array), prod(array.shape[1:]))
    if array.dtype.kind in "biuf":
        return of_matrix(source, array, flat=flat)
    return of_columns(source, None, [to_cells(column) for column in array.T])


def of_arrow(table: Any, source: str, start: int = 0, total: int | None = None) -> Table:
    """An Arrow table, or the rows from `start` of one that has `total`.

    The index that pandas saved in it names the rows, and each field of a struct is a column.
    """
    saved, classes = table.schema.pandas_metadata or {}, _class_names(table.schema)
    index = [name for name in saved.get("index_columns", []) if name in table.column_names]
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    names, columns = [], []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if name in classes and pa.types.is_integer(cells.type):
            codes = cells.combine_chunks()
            codes = pc.if_else(pc.less(codes, 0), None, codes)
            cells = pa.DictionaryArray.from_arrays(codes, classes[name], ordered=True)
        if name not in index:
            names.append(name)
            columns.append(_computable(cells, from_pandas=bool(saved)))
    titles = [None if name.startswith("__index_level_") else name for name in index]
    levels = [table[name] for name in index]
    for about in saved.get("index_columns", []):
        if isinstance(about, dict):  # of a RangeIndex, pandas saves only the ends
            numbers = range(about["start"], about["stop"], about["step"])
            if len(numbers) == (total or len(table)):
                if not about["name"] and numbers == range(len(numbers)):
                    return of_columns(source, names, columns, default_index=True)
                part = numbers[start : start + len(table)]
                levels, titles = [pa.array(np.arange(part.start, part.stop, part.step))], [about["name"]]
    return _indexed(of_columns(source, names, columns), levels, titles)


def _class_names(schema: Any) -> dict[str, list[str]]:
    """The names of the classes in each of Hugging Face's `ClassLabel` columns."""
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features")
    return {
        name: about["names"]
        for name, about in (features or {}).items()
        if isinstance(about, dict) and about.get("_type") == "ClassLabel" and about.get("names")
    }


def _computable(cells: Cells, from_pandas: bool = False) -> Cells:
    """A column in a type that Arrow can compute on. A categorical that pandas saved keeps its order."""
    kind = cells.type
    if pa.types.is_string_view(kind):
        return cells.cast(pa.large_string())
    if pa.types.is_dictionary(kind):
        words = pa.large_string() if pa.types.is_string_view(kind.value_type) else kind.value_type
        return cells.cast(pa.dictionary(pa.int32(), words, kind.ordered or from_pandas))
    return cells


def _own_copy(array: Array) -> Array:
    """Floats that nobody else can change. Other types are copied anyway, when they become floats."""
    owner = array
    while not owner.flags.writeable and isinstance(owner.base, np.ndarray):
        owner = owner.base
    if array.dtype not in (np.float32, np.float64) or (owner.base is None and not owner.flags.writeable):
        return array
    remedy = "A read-only array is not copied: set its flags.writeable to False."
    require_memory(array.nbytes, "A copy of the array, to keep it from later changes,", remedy)
    return array.copy("K")


def _as_array(data: Any) -> Array:
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in "biuf":
        return np.where(np.ma.getmaskarray(data), np.nan, data.data)
    if hasattr(data, "__array__"):
        return np.asarray(data.detach().cpu() if "torch" in library(data) else data)
    try:
        array = np.asarray(data)
    except ValueError:
        lengths = [np.size(row) for row in data]
        row = next((at for at, length in enumerate(lengths) if length != lengths[0]), 0)
        raise InputError(
            f"Row {row} has {lengths[row]} values and row 0 has {lengths[0]}. Write None for "
            "each missing value."
        ) from None
    return array if array.dtype.kind in "biuf" else np.array(data, object)


def _of_pandas(frame: Any, source: str) -> Table:
    import pandas as pd

    if isinstance(frame, pd.Series):
        table = of_columns(source, None if frame.name is None else [frame.name], [to_cells(frame)])
    else:
        names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns]
        types = set(frame.dtypes)
        numbered = isinstance(frame.columns, pd.RangeIndex)
        if types and all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in types):
            table = of_matrix(source, read_object(frame.sparse.to_coo()).matrix, names)
        elif numbered and all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in types):
            table = of_matrix(source, _own_copy(frame.to_numpy(float if len(types) > 1 else None)), names)
        elif len(types) == 1 and types <= {np.dtype(np.float32), np.dtype(np.float64)}:
            # pandas is slow to hand out thousands of series.
            table = of_columns(source, names, list(map(pa.array, np.ascontiguousarray(frame.to_numpy().T))))
        else:
            table = of_columns(source, names, [to_cells(series) for _, series in frame.items()])
        table = replace(table, headed=not numbered)
    index = frame.index
    if index.name is None and index.equals(pd.RangeIndex(len(index))):
        return replace(table, default_index=True)
    levels = [to_cells(index.get_level_values(level)) for level in range(index.nlevels)]
    return _indexed(table, levels, index.names)


def _indexed(table: Table, levels: Sequence[Cells], titles: Sequence[object]) -> Table:
    """The table with its rows named by an index."""
    if not levels:
        return table
    titled = {str(title): cells for title, cells in zip(titles, levels, strict=True) if title is not None}
    words = [as_text(cells).cast(pa.string()).fill_null("") for cells in levels]
    return replace(table, row_names=pc.binary_join_element_wise(*words, " "), index_levels=titled)
