"""Positions that were made elsewhere."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.errors import InputError, unknown_name
from glyphfold.inputs.formats.objects import library
from glyphfold.inputs.formats.sources import is_path, read_table
from glyphfold.inputs.joining.second_sources import is_shuffled_count
from glyphfold.inputs.loading import load
from glyphfold.inputs.options import Options
from glyphfold.inputs.sampling import all_values
from glyphfold.inputs.words import is_count
from glyphfold.runtime.files import as_path


def read_positions(source: Any, like: Dataset | None = None) -> tuple[Array, list[str]]:
    """A layout of the rows of `like`, in their order, and notes on how it was read.

    Columns of names, counters or classes are left out: as an axis, a class would separate perfectly.
    """
    data, notes = _load_without_label(source, like), []
    positions = np.asarray(all_values(data), float)
    names = [column.name for column in data.columns]
    if names[0] != "1" or is_path(source):
        whole = (positions % 1 == 0).all(axis=0)
        if whole.tolist() == [False, False, True] and 5 * len(np.unique(positions[:, 2])) <= len(positions):
            positions = positions[:, :2]
            notes.append(f"Column {names.pop()} holds a few whole numbers, so it is no axis.")
        notes.insert(0, f"Read from the columns {', '.join(names)} of {data.source}.")
    if like is not None and len(like) == len(data) and (order := _matched(data, like)) is not None:
        positions, notes = positions[order], [*notes, "Its rows were matched to the data's by name."]
    return positions, notes


def _load_without_label(source: Any, like: Dataset | None) -> Dataset:
    if like is None or like.labels is None:
        return load(source, kind="positions")
    table = read_table(source, Options())
    label = table.find(like.labels.name) if table.headed else None
    return load(table, kind="positions", ignore=[label] if label else [])


def _matched(layout: Dataset, data: Dataset) -> Array | None:
    """The layout's row for each of the data's, where both name their rows and the orders differ."""
    theirs, ours = layout.row_names, data.row_names
    if theirs is None or (ours is not None and np.array_equal(theirs, ours)):
        return None
    row_of = {name: row for row, name in enumerate(theirs)}
    shared = 0 if ours is None else len(row_of.keys() & set(ours))
    counts = is_count(theirs)  # which may be the data's own numbering, sorted, or only a fresh one
    if ours is not None and shared == len(ours) and not counts:
        return np.array([row_of[name] for name in ours])
    alike = ours is not None and (shared == len(ours) or (2 * shared > len(ours) and not counts))
    if alike or (ours is None and is_shuffled_count(theirs)):
        raise InputError(
            f"The rows of {layout.source} are named much as the data's, but not in the same order. "
            "Put them in the data's order, and leave their names out; or give both the same names."
        )
    return None


def stored_layouts(source: Any, wider: Collection[str] = ()) -> dict[str, Array]:
    """The entries of an AnnData's `obsm` that have 2 or 3 columns; none for any other source.

    Entries named in `wider`, such as "X_pca", are included with their first three columns.
    """
    if "anndata" in library(source):
        entries = {
            name: (np.shape(held)[1], held) for name, held in source.obsm.items() if np.ndim(held) == 2
        }
    elif is_path(source) and Path(source).suffix.lower() == ".h5ad":
        from glyphfold.inputs.formats.hdf5 import first_columns_of_obsm

        entries = first_columns_of_obsm(as_path(source))
    else:
        entries = {}
    for name in (wider := [wider] if isinstance(wider, str) else wider):
        if name not in entries:
            raise unknown_name("stored layout", name, entries)
    arrays = {
        name: np.asarray(held) for name, (width, held) in entries.items() if width in (2, 3) or name in wider
    }
    return {
        name: array[:, :3].astype(np.float64)
        for name, array in arrays.items()
        if array.ndim == 2 and array.dtype.kind in "iuf" and np.isfinite(array[:, :3]).all()
    }
