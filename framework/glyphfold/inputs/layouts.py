"""Positions that were made elsewhere."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.inputs.blocks import blamed_on_file
from glyphfold.inputs.formats.anndata_tables import InMemory, obsm_layouts
from glyphfold.inputs.formats.sources import is_anndata, is_path, read_table
from glyphfold.inputs.joining.rows import names_table
from glyphfold.inputs.joining.second_sources import Joiner
from glyphfold.inputs.loading import load
from glyphfold.inputs.options import Options
from glyphfold.runtime.arguments import as_list
from glyphfold.runtime.files import as_path


def read_positions(source: Any, like: Dataset | None = None) -> tuple[Array, list[str]]:
    """A layout of the rows of `like`, in their order, and notes on how it was read.

    Columns of names, counters or classes are left out: as an axis, a class would separate perfectly.
    """
    notes: list[str] = []
    if like is None:
        table = read_table(source, Options())
    else:
        joiner = Joiner(names_table(like), Options())
        table, notes = joiner.source(source, "layout"), joiner.notes
    label = table.find(like.labels.name) if like is not None and like.labels and table.headed else None
    data = load(table, kind="positions", ignore=label)
    positions, names = np.asarray(data.values, float), [column.name for column in data.columns]
    if names[0] != "1" or is_path(source):
        whole = (positions % 1 == 0).all(axis=0)
        if whole.tolist() == [False, False, True] and 5 * len(np.unique(positions[:, 2])) <= len(positions):
            positions = positions[:, :2]
            notes.insert(0, f"Column {names.pop()} holds a few whole numbers, so it is no axis.")
        notes.insert(0, f"Read from the columns {', '.join(names)} of {data.source}.")
    return positions, notes


def stored_layouts(source: Any, wider: Collection[str] = ()) -> dict[str, Array]:
    """The entries of an AnnData's `obsm` that have 2 or 3 columns; none for any other source.

    Entries named in `wider`, such as "X_pca", are included with their first three columns.
    """
    if not is_anndata(source):
        return {}
    if not is_path(source):
        return obsm_layouts(InMemory(source), as_list(wider))
    from glyphfold.inputs.formats.h5ad import H5ad
    from glyphfold.inputs.formats.hdf5 import Hdf5

    with blamed_on_file((path := as_path(source)).name):
        return obsm_layouts(H5ad.of(Hdf5(path.name, path)), as_list(wider))
