"""HDF5 datasets, and AnnData's .h5ad files, which need no more than h5py."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array, Matrix
from glyphfold.errors import InputError, unknown_name
from glyphfold.inputs.blocks import BlockSource, array_in_blocks, blamed_on_file
from glyphfold.inputs.cells import Cells, to_cells
from glyphfold.inputs.formats.numpy_files import choose_array, with_cells
from glyphfold.inputs.formats.objects import of_array
from glyphfold.inputs.table import Table, of_matrix

File = Path | IO[bytes]

_NOT_ARRAYS = {
    "pandas_type": "was written by pandas; read it with pandas.read_hdf, or save it as Parquet",
    "MATLAB_class": "was written by MATLAB, which stores matrices transposed; save it as CSV or Parquet",
}


def open_hdf5(source: str, file: File, key: str | None) -> BlockSource:
    """The dataset that `key` names, or the only matrix, with the datasets that have a value for each row."""
    with h5py.File(file, "r") as root:
        if "format_version" in root.attrs and "layouts" in root and key is None:
            raise InputError(
                f"{source} is a study, not data. Use `glyphfold score` or `view`, or glyphfold.open."
            )
        nodes = _nodes(source, root)
        if isinstance(nodes.get("obs"), h5py.Group) and "var" in nodes:
            return _open_anndata(source, file, nodes, key or "X")
        shapes = {
            name: node.shape for name, node in nodes.items() if isinstance(node, h5py.Dataset) and node.shape
        }
        key, beside = choose_array(source, shapes, key and key.strip("/"))
        beside = [name for name in beside if name.rpartition("/")[0] == key.rpartition("/")[0]]
        read = partial(_read_rows, source, file, key, beside)
        return array_in_blocks(source, shapes[key], nodes[key].dtype, read)


def first_columns_of_obsm(file: Path) -> dict[str, tuple[int, Array]]:
    """The width and the first three columns of each array in an .h5ad file's `obsm`."""
    with blamed_on_file(file.name), h5py.File(file, "r") as root:
        return {
            name.removeprefix("obsm/"): (node.shape[1], node[:, :3])
            for name, node in _nodes(file.name, root).items()
            if name.startswith("obsm/") and isinstance(node, h5py.Dataset) and node.ndim == 2
        }


def _nodes(source: str, root: Any) -> dict[str, Any]:
    """Every group and dataset by its path. Links are not followed, so no other file is ever read."""
    nodes: dict[str, Any] = {}
    root.visititems(nodes.__setitem__)
    for name, node in nodes.items():
        if isinstance(node, h5py.Dataset) and (node.external or node.is_virtual):
            raise InputError(f"In {source}, {name} is kept in other files. Copy it into one file first.")
        for mark, remedy in _NOT_ARRAYS.items():
            if mark in node.attrs:
                raise InputError(f"{source} {remedy}.")
    return nodes


def _values(dataset: Any, rows: slice = slice(None)) -> Array:
    is_string = h5py.check_string_dtype(dataset.dtype)
    return np.asarray((dataset.asstr("utf-8", "replace") if is_string else dataset)[rows])


def _read_rows(source: str, file: File, key: str, beside: list[str], rows: slice) -> Table:
    with h5py.File(file, "r") as root:
        others = {name.rpartition("/")[2]: _values(root[name], rows) for name in beside}
        return with_cells(of_array(_values(root[key], rows), source), others)


def _open_anndata(source: str, file: File, nodes: dict[str, Any], key: str) -> BlockSource:
    paths = {
        path.removeprefix(group): path
        for group in ("obsp/", "obsm/", "layers/")
        for path in nodes
        if path.startswith(group) and path.count("/") == 1
    } | {"X": "X"}
    paths = {name: path for name, path in paths.items() if path in nodes and _shape(nodes[path])}
    if key not in paths:
        raise unknown_name(f"matrix in {source} called", key, paths)
    path, node = paths[key], nodes[paths[key]]
    read = partial(_read_anndata, source, file, path)
    if isinstance(node, h5py.Dataset):
        return array_in_blocks(source, node.shape, node.dtype, read)
    rows, entries = _shape(node)[0], len(nodes[f"{path}/data"])
    # A sparse row weighs what a dense one of its entries and their indices would.
    stored = array_in_blocks(source, (rows, 2 * entries // max(1, rows) + 1), node["data"].dtype, read)
    return replace(stored, blocks=[stored.whole]) if _by_column(node) else stored


def _shape(node: Any) -> tuple[int, ...]:
    return tuple(map(int, node.shape if isinstance(node, h5py.Dataset) else node.attrs.get("shape", ())))


def _by_column(node: Any) -> bool:
    return bool(node.attrs.get("encoding-type") == "csc_matrix")


def _read_anndata(source: str, file: File, path: str, rows: slice) -> Table:
    with h5py.File(file, "r") as root:
        nodes = _nodes(source, root)

        def column(frame: str, name: str, part: slice) -> Cells:
            return _column(nodes, f"{frame}/{name}", part)

        def index(frame: str, part: slice) -> Cells:
            return column(frame, nodes[frame].attrs["_index"], part)

        cells = {name: column("obs", name, rows) for name in nodes["obs"].attrs["column-order"]}
        genes = None if path.startswith("obs") else index("var", slice(None)).to_pylist()
        return of_matrix(source, _matrix(nodes, path, rows), genes, cells=cells, row_names=index("obs", rows))


def _column(nodes: dict[str, Any], path: str, rows: slice) -> Cells:
    if isinstance(nodes[path], h5py.Dataset):
        frame, _, name = path.partition("/")
        codes, categories = path, f"{frame}/__categories/{name}"  # as anndata before 0.8 has them
        if categories not in nodes:
            return to_cells(_values(nodes[path], rows))
    elif f"{path}/mask" in nodes:
        return pa.array(_values(nodes[f"{path}/values"], rows), mask=nodes[f"{path}/mask"][rows])
    else:
        codes, categories = f"{path}/codes", f"{path}/categories"
    held = nodes[codes][rows]
    return pa.DictionaryArray.from_arrays(held, _column(nodes, categories, slice(None)), mask=held < 0)


def _matrix(nodes: dict[str, Any], path: str, rows: slice) -> Matrix:
    if isinstance(nodes[path], h5py.Dataset):
        return nodes[path][rows]
    from scipy.sparse import csc_array, csr_array

    data, indices, starts = (nodes[f"{path}/{part}"] for part in ("data", "indices", "indptr"))
    shape = _shape(nodes[path])
    if _by_column(nodes[path]):
        matrix = csc_array((data[:], indices[:], starts[:]), shape)
    else:
        starts = starts[rows.start : rows.stop + 1]
        held = slice(starts[0], starts[-1])
        matrix = csr_array((data[held], indices[held], starts - starts[0]), (len(starts) - 1, shape[1]))
    matrix.check_format()
    return matrix.tocsr()
