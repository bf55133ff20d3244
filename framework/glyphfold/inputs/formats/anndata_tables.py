"""An AnnData as a table, whether it is in memory or in a file."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array, dense
from glyphfold.errors import unknown_name
from glyphfold.inputs.cells import Cells, as_text, to_cells
from glyphfold.inputs.formats.objects import read_object
from glyphfold.inputs.messages import option
from glyphfold.inputs.table import Annotations, Table, of_matrix

EVERY_ROW = slice(None)


class AnnData(Protocol):
    """The parts of an AnnData. A matrix goes by its path in a file, such as `X`, `raw/X` or `obsm/X_pca`."""

    @property
    def source(self) -> str: ...
    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        """The shape of each matrix."""

    def size(self, path: str) -> int:
        """About how many bytes a matrix takes."""

    def matrix(self, path: str, rows: slice) -> Table: ...
    def genes(self, raw: bool) -> Sequence[str]: ...
    def obs(self, rows: slice) -> tuple[Cells, dict[str, Cells]]:
        """The rows' names, and the columns."""

    def colors(self, column: str) -> Sequence[str]:
        """What `uns` holds for the categories of a column of `obs`, if anything."""


def choose_matrix(data: AnnData, key: str | None) -> str:
    """The path of the matrix that `key` names: by its path, or by its name alone."""
    paths = data.shapes()
    groups = ("obsp/", "obsm/", "layers/")
    short = {path.removeprefix(group): path for group in groups for path in paths if path.startswith(group)}
    short |= {name: name for name in ("X", "raw/X") if name in paths}
    wanted = "raw/X" if key in ("raw", "raw.X") and key not in short else key or "X"
    if wanted not in short and wanted not in paths:
        raise unknown_name(f"matrix in {data.source} called", wanted, short)
    return short.get(wanted, wanted)


def anndata_table(data: AnnData, key: str | None, rows: slice = EVERY_ROW) -> Table:
    """One matrix as the features, with all of `obs` as metadata."""
    path = choose_matrix(data, key)
    table, (row_names, cells) = data.matrix(path, rows), data.obs(rows)
    if table.matrix is not None:
        names = None if path.startswith("obs") else data.genes(path == "raw/X")
        table = of_matrix(data.source, table.matrix, names, cells=cells)
    else:  # a frame in obsm
        cells = {name: column for name, column in cells.items() if name not in table.cells}
        table = replace(table, source=data.source, cells=table.cells | cells, metadata=frozenset(cells))
    notes = []
    if key is None and "obsm/X_pca" in data.shapes():
        notes.append(
            f"The data is X, but could be obsm's X_pca, with {option('key', 'X_pca')}: scanpy makes its "
            "layouts from that, so they score lower against X."
        )
    annotations = partial(_annotations, data, path)
    return replace(table, row_names=row_names, key_used=True, annotations=annotations, notes=tuple(notes))


def obsm_layouts(data: AnnData, wider: Sequence[str] = ()) -> dict[str, Array]:
    """The entries of `obsm` with 2 or 3 columns, and the first three columns of those in `wider`."""
    shapes = {path[5:]: shape for path, shape in data.shapes().items() if path.startswith("obsm/")}
    for name in wider:
        if name not in shapes:
            raise unknown_name("stored layout", name, shapes)
    layouts = {}
    for name in (name for name, shape in shapes.items() if shape[1:] in ((2,), (3,)) or name in wider):
        table = data.matrix(f"obsm/{name}", EVERY_ROW)
        columns = [np.asarray(table.column(column)) for column in table.names[:3]]
        if all(column.dtype.kind in "iuf" and np.isfinite(column).all() for column in columns):
            layouts[name] = np.column_stack(columns).astype(np.float64)
    return layouts


def _annotations(data: AnnData, path: str) -> Annotations:
    colors = {}
    for name, cells in data.obs(slice(0, 1))[1].items():
        if pa.types.is_dictionary(cells.type) and len(given := data.colors(name)) >= len(cells.dictionary):
            colors[name] = dict(zip(as_text(cells.dictionary).to_pylist(), map(_hex, given), strict=False))
    annotations = Annotations(colors, obsm_layouts(data))
    pool = next((name for name in ("raw/X", "X") if name in data.shapes()), None)  # as scanpy colours by
    if pool is None or (not path.startswith("obs") and (pool == "X" or path == pool)):
        return annotations

    def genes() -> Table:
        matrix = data.matrix(pool, EVERY_ROW).matrix
        return of_matrix(data.source, matrix, data.genes(pool == "raw/X"))

    return replace(annotations, genes=genes, genes_size=data.size(pool))


def _hex(color: str) -> str:
    """A colour in any of Matplotlib's spellings as `#rrggbb`; empty if it is none."""
    if re.fullmatch(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?", color):
        return color[:7].lower()
    from matplotlib.colors import is_color_like, to_hex

    return to_hex(color) if is_color_like(color) else ""


@dataclass(frozen=True)
class InMemory:
    """An `anndata.AnnData`, a view of one, or one that is backed by a file."""

    data: Any
    source: str = "an AnnData"

    def _get(self, path: str) -> Any:
        group, _, name = path.partition("/")
        return self.data.raw.X if group == "raw" else getattr(self.data, group)[name] if name else self.data.X

    def shapes(self) -> dict[str, tuple[int, ...]]:
        data = self.data
        shapes = {"X": data.shape} if data.isbacked or data.X is not None else {}
        shapes |= {} if data.raw is None else {"raw/X": data.raw.shape}
        shapes |= {f"layers/{name}": data.shape for name in data.layers if name is not None}
        shapes |= {f"obsp/{name}": (len(data), len(data)) for name in data.obsp}
        return shapes | {
            f"obsm/{name}": held.shape for name, held in data.obsm.items() if hasattr(held, "shape")
        }

    def size(self, path: str) -> int:
        held = self._get(path)
        return 8 * held.nnz if hasattr(held, "nnz") else 4 * prod(held.shape)

    def matrix(self, path: str, rows: slice) -> Table:
        held = self._get(path)
        held = held.compute() if hasattr(held, "compute") else held
        held = held.to_memory() if hasattr(held, "to_memory") else held
        return read_object(dense(held) if isinstance(held, np.ndarray) else held, self.source)

    def genes(self, raw: bool) -> list[str]:
        return list((self.data.raw if raw else self.data).var_names)

    def obs(self, rows: slice) -> tuple[Cells, dict[str, Cells]]:
        obs = self.data.obs.iloc[rows]
        return to_cells(obs.index), {str(name): to_cells(series) for name, series in obs.items()}

    def colors(self, column: str) -> list[str]:
        given = self.data.uns.get(f"{column}_colors", ())
        return [] if isinstance(given, Mapping) else list(map(str, given))
