"""10x Genomics' .h5 files and Loom files, which store genes by cells, as cells by genes."""

from __future__ import annotations

from functools import partial

import numpy as np

from glyphfold.errors import InputError, listed, unknown_name
from glyphfold.inputs.blocks import BlockSource, array_in_blocks, block_rows
from glyphfold.inputs.cells import counts_as_floats, to_cells
from glyphfold.inputs.formats.hdf5 import Hdf5, Nodes, is_dataset, sparse_rows, sparse_shape, values_of
from glyphfold.inputs.formats.tenx import count_table
from glyphfold.inputs.limits import MOST_MATRIX_COLUMNS, check_width
from glyphfold.inputs.messages import option
from glyphfold.inputs.table import Table, of_matrix
from glyphfold.runtime.threads import blocks

_CELL_NAMES = ("CellID", "obs_names", "cell_names", "Barcode")
_GENE_NAMES = ("Gene", "var_names", "gene_names", "Accession")


def open_tenx(file: Hdf5, nodes: Nodes, key: str | None) -> BlockSource | None:
    """Cell Ranger writes one group, `matrix`; before version 3, it wrote one for each genome."""
    groups = [
        name for name in nodes if all(f"{name}/{part}" in nodes for part in ("barcodes", "indptr", "shape"))
    ]
    if not groups:
        return None
    if len(groups) > 1 and key not in groups:
        raise InputError(
            f"{file.source} holds several genomes: {listed(groups)}. Choose one with {option('key')}."
        )
    group, key = (str(key), None) if key in groups else (groups[0], key)
    width, rows = map(int, nodes[f"{group}/shape"][:2])
    check_width(file.source, width, MOST_MATRIX_COLUMNS)
    read = partial(_read_tenx, file, group, width, key)
    return array_in_blocks(
        file.source, sparse_shape(nodes, group, rows), np.dtype(np.float32), read, file.paths
    )


def open_loom(file: Hdf5, nodes: Nodes, key: str | None) -> BlockSource | None:
    """The main matrix, or the layer that `key` names, with the cells' attributes as metadata."""
    if not (is_dataset(nodes.get("matrix")) and "col_attrs" in nodes and "row_attrs" in nodes):
        return None
    layers = {"matrix": "matrix"} | {path[7:]: path for path in nodes if path.startswith("layers/")}
    if (path := layers.get(key or "matrix")) is None:
        raise unknown_name(f"layer in {file.source} called", str(key), layers)
    width, rows = nodes[path].shape
    check_width(file.source, width, MOST_MATRIX_COLUMNS)
    if nodes[path].nbytes > max(1 << 30, 10_000 * nodes[path].id.get_storage_size()):  # gzip packs 1,000 to 1
        raise InputError(
            f"{file.source} declares {rows:,} cells by {width:,} genes, but their values were never written. "
            "Save it again."
        )
    # Loom stores every zero. How much is left without them is judged from the first cells.
    filled = int(np.count_nonzero(nodes[path][:, :64])) // max(1, min(64, rows))
    read = partial(_read_loom, file, path)
    return array_in_blocks(
        file.source, (rows, max(2 * filled, width // 20) + 1), np.dtype(np.float32), read, file.paths
    )


def _read_tenx(file: Hdf5, group: str, width: int, key: str | None, rows: slice) -> Table:
    with file.nodes() as nodes:
        genes = values_of(nodes.get(f"{group}/features/name") or nodes[f"{group}/gene_names"])
        types = nodes.get(f"{group}/features/feature_type")
        barcodes = to_cells(values_of(nodes[f"{group}/barcodes"], rows))
        matrix = sparse_rows(nodes, group, width, rows)
        return count_table(
            file.source, matrix, barcodes, genes, None if types is None else values_of(types), key
        )


def _read_loom(file: Hdf5, path: str, rows: slice) -> Table:
    from scipy.sparse import csr_array, vstack

    with file.nodes() as nodes:
        stored = nodes[path]
        step = max(64, block_rows(8 * len(stored)) // 64 * 64)  # whole chunks, as loompy writes them
        parts = [
            slice(rows.start + part.start, rows.start + part.stop)
            for part in blocks(rows.stop - rows.start, step)
        ]
        matrix = vstack([csr_array(stored[:, part].T) for part in parts], format="csr")
        matrix.data = counts_as_floats(matrix.data)
        cells = {
            name[10:]: to_cells(values_of(node, rows))
            for name, node in nodes.items()
            if name.startswith("col_attrs/") and is_dataset(node) and node.ndim == 1 and not node.dtype.names
        }
        genes = next(
            (nodes[f"row_attrs/{name}"] for name in _GENE_NAMES if f"row_attrs/{name}" in nodes), None
        )
        row_names = next((cells.pop(name) for name in _CELL_NAMES if name in cells), None)
        names = None if genes is None else list(values_of(genes))
        return of_matrix(file.source, matrix, names, cells=cells, row_names=row_names)
