"""Data that Python already holds: arrays, sparse matrices, lists, data frames, AnnData and Dask's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.errors import InputError, unknown_name
from glyphfold.inputs.blocks import BlockSource, array_in_blocks
from glyphfold.inputs.cells import Cells, as_text, to_cells, to_numpy
from glyphfold.inputs.table import Table, of_columns, of_matrix


def library(value: object) -> set[str]:
    """The packages that define this object's type and its bases; asking so imports none of them."""
    return {kind.__module__.partition(".")[0] for kind in type(value).__mro__}


def read_object(data: Any, key: str | None = None, source: str = "") -> Table:
    """The table in a Python object."""
    if "anndata" in library(data):
        return _of_anndata(data, key, source or "an AnnData")
    if "pandas" in library(data) and hasattr(data, "index"):
        return _of_pandas(data, source or "a DataFrame")
    if "scipy" in library(data) and hasattr(data, "tocsr"):
        from scipy.sparse import csr_array

        return of_matrix(
            source or "a sparse matrix", csr_array(data.reshape(-1, 1) if data.ndim == 1 else data)
        )
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        return of_arrow(pa.table(data), source or "a data frame")
    if hasattr(data, "__arrow_c_stream__") or isinstance(data, pa.Array):
        name = getattr(data, "name", None)
        return of_columns(source or "a series", [name] if name else None, [pa.chunked_array(data)])
    if isinstance(data[0] if isinstance(data, list | tuple) and data else data, Mapping):
        import pandas as pd

        try:
            frame = pd.DataFrame(data)
        except ValueError as error:
            raise InputError(
                f"Cannot make a table of this: {error}. Give each column a list of values."
            ) from None
        return _of_pandas(frame, source or "a table")
    return of_array(_as_array(data), source or "an array")


def of_array(array: Array, source: str) -> Table:
    """An array with a row for each object. Further axes, as of pictures, are flattened."""
    if array.dtype.names:
        return of_columns(source, array.dtype.names, [to_cells(array[name]) for name in array.dtype.names])
    if array.ndim == 0 or array.dtype.kind in "cV":
        what = "complex numbers" if array.dtype.kind == "c" else f"a {type(array.item(0)).__name__}"
        raise InputError(
            f"Cannot read {what} as data. Give a file's path, a data frame, an array or a sparse matrix."
        )
    array = array.reshape(len(array), prod(array.shape[1:]))
    if array.dtype.kind in "biuf":
        return of_matrix(source, array)
    return of_columns(source, None, [to_cells(column) for column in array.T])


def of_arrow(table: Any, source: str) -> Table:
    """An Arrow table. The index that pandas saved in it names the rows; a column of vectors is spread out."""
    index = [
        name
        for name in (table.schema.pandas_metadata or {}).get("index_columns", [])
        if isinstance(name, str)
    ]
    own = [
        (name, cells)
        for name, cells in zip(table.column_names, table.columns, strict=True)
        if name not in index
    ]
    return _indexed(_of_named(source, own), [table[name] for name in index])


def _of_named(source: str, named: Iterable[tuple[object, Cells]]) -> Table:
    names: list[object] = []
    columns: list[Cells] = []
    for name, cells in named:
        parts = _spread(cells)
        names += [name] if len(parts) == 1 else [f"{name} {at + 1}" for at in range(len(parts))]
        columns += parts
    return of_columns(source, names, columns)


def _spread(cells: Cells) -> list[Cells]:
    """A column in types that Arrow can compute on, or the several columns of its vectors."""
    if pa.types.is_string_view(cells.type):
        return [cells.cast(pa.large_string())]
    if pa.types.is_dictionary(cells.type) and pa.types.is_string_view(cells.type.value_type):
        return [cells.cast(pa.dictionary(pa.int32(), pa.large_string()))]
    if pa.types.is_nested(cells.type) and pa.types.is_floating(getattr(cells.type, "value_type", pa.null())):
        lengths = pc.list_value_length(cells).unique().to_pylist()
        if len(lengths) == 1 and lengths[0]:
            return [pa.array(column) for column in to_numpy(pc.list_flatten(cells)).reshape(len(cells), -1).T]
    return [cells]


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
            f"Row {row + 1} has {lengths[row]} values and row 1 has {lengths[0]}. Write None for a missing "
            "value."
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
            table = of_matrix(source, frame.to_numpy(float if len(types) > 1 else None), names)
        elif len(types) == 1 and types <= {np.dtype(np.float32), np.dtype(np.float64)}:
            # pandas is slow to hand out thousands of series.
            table = of_columns(source, names, list(map(pa.array, np.ascontiguousarray(frame.to_numpy().T))))
        else:
            table = _of_named(
                source, zip(names, (to_cells(series) for _, series in frame.items()), strict=True)
            )
        table = replace(table, headed=not numbered)
    index = frame.index
    if index.name is None and index.equals(pd.RangeIndex(len(index))):
        return table
    return _indexed(table, [to_cells(index.get_level_values(level)) for level in range(index.nlevels)])


def _indexed(table: Table, levels: Sequence[Cells]) -> Table:
    """The table with its rows named by an index."""
    if not levels:
        return table
    words = [as_text(cells).cast(pa.string()).fill_null("") for cells in levels]
    return replace(table, row_names=pc.binary_join_element_wise(*words, " "))


def _of_anndata(data: Any, key: str | None, source: str) -> Table:
    stores = {"X": data.X, **data.layers, **data.obsm, **data.obsp}
    if (matrix := stores.get(key or "X")) is None:
        raise unknown_name("matrix", key or "X", [name for name, held in stores.items() if held is not None])
    table = read_object(matrix.to_memory() if hasattr(matrix, "to_memory") else matrix, source=source)
    if table.matrix is None:
        return table
    names = list(data.var_names) if key in (None, "X", *data.layers) else None
    cells = {str(name): to_cells(series) for name, series in data.obs.items()}
    return of_matrix(source, table.matrix, names, cells=cells, row_names=to_cells(data.obs_names))


def open_dask(data: Any) -> BlockSource:
    """A Dask array or frame."""
    if hasattr(data, "npartitions") and not hasattr(data, "chunks"):
        source, rows = "a Dask frame", len(data)
        size = 8 * rows * len(getattr(data, "columns", [0]))
        parts = [partial(_computed, source, part) for part in data.partitions]
        return BlockSource(source, rows, size, partial(_computed, source, data), parts)
    data = data.compute_chunk_sizes() if np.isnan(data.shape).any() else data
    return array_in_blocks("a Dask array", data.shape, data.dtype, partial(_computed_rows, data))


def _computed(source: str, data: Any) -> Table:
    return read_object(data.compute(scheduler="synchronous"), source=source)


def _computed_rows(data: Any, rows: slice) -> Table:
    return _computed("a Dask array", data[rows])
