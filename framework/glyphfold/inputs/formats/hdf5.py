"""HDF5 files: finding what they hold, and reading a plain dataset."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

import h5py
import numpy as np

from glyphfold.dataset import Array, Matrix
from glyphfold.errors import InputError
from glyphfold.inputs.blocks import BlockSource, array_in_blocks
from glyphfold.inputs.cells import counts_as_floats
from glyphfold.inputs.formats.numpy_files import choose_array, with_cells
from glyphfold.inputs.formats.objects import of_array
from glyphfold.inputs.table import Table

Nodes: TypeAlias = dict[str, Any]
"""Every group and dataset of an open file, by its path. The root's is empty."""

_NOT_ARRAYS = {
    "pandas_type": "was written by pandas; read it with pandas.read_hdf, or save it as Parquet",
    "MATLAB_class": "was written by MATLAB, which stores matrices transposed; save it as CSV or Parquet",
}


@dataclass(frozen=True)
class Hdf5:
    """A file that is opened anew for each read, so that its readers can be pickled."""

    source: str
    file: Path | IO[bytes]

    @property
    def paths(self) -> list[Path]:
        return [self.file] if isinstance(self.file, Path) else []

    @contextmanager
    def nodes(self) -> Iterator[Nodes]:
        """What the file holds. Links are not followed, so no other file is ever read."""
        with h5py.File(self.file, "r") as root:
            nodes: Nodes = {"": root}
            root.visititems(nodes.__setitem__)
            for name, node in nodes.items():
                if is_dataset(node) and (node.external or node.is_virtual):
                    raise InputError(
                        f"In {self.source}, {name} is kept in other files. Copy it into one file first."
                    )
                for mark, remedy in _NOT_ARRAYS.items():
                    if mark in node.attrs:
                        raise InputError(f"{self.source} {remedy}.")
            yield nodes


def is_dataset(node: Any) -> bool:
    """Whether a node is a dataset, rather than a group or nothing."""
    return isinstance(node, h5py.Dataset)


def values_of(dataset: Any, rows: slice = slice(None)) -> Array:
    """Some rows of a dataset, with its strings decoded."""
    is_string = h5py.check_string_dtype(dataset.dtype)
    return np.asarray((dataset.asstr("utf-8", "replace") if is_string else dataset)[rows])


def sparse_rows(nodes: Nodes, path: str, width: int, rows: slice) -> Matrix:
    """Some rows of the compressed sparse matrix in a group."""
    from scipy.sparse import csr_array

    data, indices, starts = (nodes[f"{path}/{part}"] for part in ("data", "indices", "indptr"))
    first, last, _ = rows.indices(len(starts) - 1)
    starts = starts[first : last + 1]
    held = slice(starts[0], starts[-1])
    matrix = csr_array(
        (counts_as_floats(data[held]), indices[held], starts - starts[0]), (last - first, width)
    )
    matrix.check_format()
    return matrix


def sparse_shape(nodes: Nodes, path: str, rows: int) -> tuple[int, int]:
    """The shape of a dense matrix that weighs what a sparse one's entries and their indices do."""
    return rows, 2 * len(nodes[f"{path}/data"]) // max(1, rows) + 1


def open_dataset(file: Hdf5, nodes: Nodes, key: str | None) -> BlockSource:
    """The dataset that `key` names, or the only matrix, with the datasets that have a value for each row."""
    if "format_version" in nodes[""].attrs and "layouts" in nodes and key is None:
        raise InputError(
            f"{file.source} is a study, not data. Use `glyphfold score` or `view`, or glyphfold.open."
        )
    shapes = {name: node.shape for name, node in nodes.items() if is_dataset(node) and node.shape}
    key, beside = choose_array(file.source, shapes, key and key.strip("/"))
    beside = [name for name in beside if name.rpartition("/")[0] == key.rpartition("/")[0]]
    read = partial(_read_rows, file, key, beside)
    return array_in_blocks(file.source, shapes[key], nodes[key].dtype, read, file.paths)


def _read_rows(file: Hdf5, key: str, beside: list[str], rows: slice) -> Table:
    with h5py.File(file.file, "r") as root:
        others = {name.rpartition("/")[2]: values_of(root[name], rows) for name in beside}
        return with_cells(of_array(values_of(root[key], rows), file.source), others)
