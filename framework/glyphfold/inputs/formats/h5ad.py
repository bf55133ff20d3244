"""AnnData's .h5ad files, of any age, which need no more than h5py."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa

from glyphfold.inputs.blocks import BlockSource, array_in_blocks
from glyphfold.inputs.cells import Cells, texts, to_cells
from glyphfold.inputs.formats.anndata_tables import EVERY_ROW, anndata_table, choose_matrix
from glyphfold.inputs.formats.hdf5 import Hdf5, Nodes, is_dataset, sparse_rows, sparse_shape, values_of
from glyphfold.inputs.formats.objects import of_array
from glyphfold.inputs.table import Table, of_columns, of_matrix


def open_h5ad(file: Hdf5, nodes: Nodes, key: str | None) -> BlockSource | None:
    """The matrix that `key` names, if the file is an AnnData."""
    if not all(
        name in nodes and (not is_dataset(nodes[name]) or nodes[name].dtype.names) for name in ("obs", "var")
    ):
        return None
    data = H5ad.of(file)
    path = choose_matrix(data, key)
    shape = data.shapes()[path]
    node: Any = nodes.get(_stored_at(nodes, path))
    if sparse := _sparse_format(node):
        shape = sparse_shape(nodes, node.name[1:], shape[0])
    dtype = node.dtype if is_dataset(node) else np.dtype(np.float32)
    opened = array_in_blocks(file.source, shape, dtype, partial(anndata_table, data, key), file.paths)
    return replace(opened, blocks=[opened.whole]) if sparse == "csc" else opened


@dataclass(frozen=True)
class H5ad:
    """An AnnData in a file.

    Before version 0.7, a frame or `obsm` was one dataset with a field for each part.
    """

    file: Hdf5
    known_shapes: dict[str, tuple[int, ...]]

    @classmethod
    def of(cls, file: Hdf5) -> H5ad:
        with file.nodes() as nodes:
            return cls(file, _shapes(nodes))

    @property
    def source(self) -> str:
        return self.file.source

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return self.known_shapes

    def size(self, path: str) -> int:
        with self.file.nodes() as nodes:
            entries = nodes.get(f"{_stored_at(nodes, path)}/data")
            return 4 * prod(self.known_shapes[path]) if entries is None else 8 * len(entries)

    def matrix(self, path: str, rows: slice) -> Table:
        with self.file.nodes() as nodes:
            shape, stored = self.known_shapes[path], _stored_at(nodes, path)
            if stored not in nodes:
                return of_array(nodes["obsm"].fields(path[5:])[rows], self.source)
            if is_dataset(nodes[stored]):
                return of_array(values_of(nodes[stored], rows), self.source)
            if _sparse_format(nodes[stored]) == "csr":
                return of_matrix(self.source, sparse_rows(nodes, stored, shape[1], rows))
            if _sparse_format(nodes[stored]) == "csc":
                return of_matrix(self.source, sparse_rows(nodes, stored, shape[0], EVERY_ROW).T.tocsr())
            cells = _frame(nodes, stored, rows)[1]
            return of_columns(self.source, list(cells), list(cells.values()))

    def genes(self, raw: bool) -> list[str]:
        with self.file.nodes() as nodes:
            return list(texts(_frame(nodes, _stored_at(nodes, "raw/var") if raw else "var", EVERY_ROW)[0]))

    def obs(self, rows: slice) -> tuple[Cells, dict[str, Cells]]:
        with self.file.nodes() as nodes:
            return _frame(nodes, "obs", rows)

    def colors(self, column: str) -> list[str]:
        with self.file.nodes() as nodes:
            node: Any = nodes.get(f"uns/{column}_colors")
            return list(map(str, values_of(node))) if is_dataset(node) and node.ndim == 1 else []


def _stored_at(nodes: Nodes, path: str) -> str:
    return path if path in nodes else path.replace("raw/", "raw.")


def _sparse_format(node: Any) -> str | None:
    attributes = getattr(node, "attrs", {})
    encoding = attributes.get("encoding-type", attributes.get("h5sparse_format", ""))
    encoding = encoding.decode() if isinstance(encoding, bytes) else encoding
    return encoding[:3] if encoding[:3] in ("csr", "csc") else None


def _shapes(nodes: Nodes) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {}
    for path, node in nodes.items():
        group = (path := path.replace("raw.X", "raw/X")).rpartition("/")[0]
        if path == "obsm" and is_dataset(node):
            shapes |= {f"obsm/{name}": (*node.shape, *node.dtype[name].shape) for name in node.dtype.names}
        elif path not in ("X", "raw/X") and group not in ("layers", "obsm", "obsp"):
            continue
        elif is_dataset(node) and node.shape:
            shapes[path] = node.shape
        elif _sparse_format(node):
            shapes[path] = tuple(map(int, node.attrs.get("shape", node.attrs.get("h5sparse_shape"))))
        elif "column-order" in node.attrs:
            shapes[path] = len(_frame(nodes, path, EVERY_ROW)[0]), len(node.attrs["column-order"])
    return shapes


def _frame(nodes: Nodes, path: str, rows: slice) -> tuple[Cells, dict[str, Cells]]:
    """A frame's index and columns."""
    node = nodes[path]
    if is_dataset(node):
        records = node[rows]
        (_, index), *columns = (
            (name, _decoded(nodes, records[name], f"uns/{name}_categories")) for name in records.dtype.names
        )
        return index, dict(columns)
    columns = [(name, _column(nodes, f"{path}/{name}", rows)) for name in node.attrs["column-order"]]
    return _column(nodes, f"{path}/{node.attrs['_index']}", rows), dict(columns)


def _column(nodes: Nodes, path: str, rows: slice) -> Cells:
    if is_dataset(nodes[path]):
        frame, _, name = path.rpartition("/")
        return _decoded(nodes, values_of(nodes[path], rows), f"{frame}/__categories/{name}")  # before 0.8
    if f"{path}/mask" in nodes:
        return pa.array(values_of(nodes[f"{path}/values"], rows), mask=nodes[f"{path}/mask"][rows])
    return _decoded(nodes, nodes[f"{path}/codes"][rows], f"{path}/categories")


def _decoded(nodes: Nodes, values: Any, categories: str) -> Cells:
    """Values as cells. Where the file holds `categories`, they are codes of those."""
    if categories not in nodes or values.dtype.kind not in "iu":
        return to_cells(np.char.decode(values, "utf-8", "replace") if values.dtype.kind == "S" else values)
    names = _column(nodes, categories, EVERY_ROW)
    return pa.DictionaryArray.from_arrays(np.ascontiguousarray(values), names, mask=values < 0, ordered=True)
