"""Positions that were made elsewhere."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import unknown_name
from glyphfold.inputs.frames import library
from glyphfold.inputs.loading import load
from glyphfold.inputs.sampling import all_values
from glyphfold.inputs.sources import is_path


def read_positions(source: Any, **reading: Any) -> Array:
    """A layout as a float64 array with a row for each point. Columns of names or counters are left out."""
    return np.asarray(all_values(load(source, kind="positions", **reading)), np.float64)


def stored_layouts(source: Any, wider: Collection[str] = ()) -> dict[str, Array]:
    """The entries of an AnnData's `obsm` that have 2 or 3 columns; none for any other source.

    Entries named in `wider`, such as "X_pca", are included with their first three columns.
    """
    if "anndata" in library(source):
        entries = {
            name: (np.shape(held)[1], held) for name, held in source.obsm.items() if np.ndim(held) == 2
        }
    elif is_path(source) and Path(source).suffix.lower() == ".h5ad":
        from glyphfold.inputs.hdf5 import first_columns_of_obsm

        entries = first_columns_of_obsm(Path(source).expanduser())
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
