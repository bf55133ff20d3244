"""A study as an AnnData file, for scanpy and its relatives."""

from __future__ import annotations

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from glyphfold.dataset import Categories, Dataset, is_sparse
from glyphfold.errors import missing_extra
from glyphfold.export.tabular import per_row_scores
from glyphfold.results import Layout, Results
from glyphfold.results.merging import free_name
from glyphfold.results.ranking import verdict
from glyphfold.results.tables import encodable, row_details
from glyphfold.runtime.files import check_output, writing
from glyphfold.runtime.memory import require_memory


def to_h5ad(results: Results, path: Path, layout: Layout | None, overwrite: bool) -> Path:
    """The layouts go in `obsm`, the metadata and each row's scores in `obs`, and the ranking in `uns`."""
    rule: dict[str, Any] = {"overwrite": overwrite, "source": results.data.source, "suffixes": (".h5ad",)}
    check_output(path, **rule)
    from glyphfold.store.saving import write_hdf5

    try:
        import anndata
    except ImportError as error:
        raise missing_extra("Writing an .h5ad file", "anndata") from error
    contents = _contents(results, [layout] if layout else list(results.layouts.values()))
    require_memory(_size(contents), "This .h5ad file", "Export one --layout, or export to parquet.")

    def fill(file: Any, _: object) -> None:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        for name, part in contents.items():
            anndata.io.write_elem(file, name, part)

    # In memory first, since HDF5 crashes the process if the disk fills while it writes strings.
    write_hdf5(image := io.BytesIO(), fill)
    with writing(path, **rule) as temporary:
        temporary.write_bytes(image.getbuffer())
    return path


def _contents(results: Results, layouts: list[Layout]) -> dict[str, Any]:
    import pandas as pd

    data = results.data
    keys: dict[str, str] = {}
    for layout in layouts:
        keys[layout.name] = free_name(_key(layout.name.removeprefix("X_")), keys.values())
    columns = [
        (name, values)
        for name, values in row_details(data)
        if values is not data.row_names or data.attributes.get(name) is values
    ]
    for layout in layouts:
        columns += [
            (f"{keys[layout.name]}_{name}", values) for name, values in per_row_scores(results, layout)
        ]
    obs: dict[str, Any] = {}
    uns: dict[str, Any] = {"glyphfold": _ranking(results, keys)}
    for name, values in columns:
        obs[key := free_name(_key(name), obs)] = _cells(values)
        if isinstance(values, Categories) and values.colors:
            uns[f"{key}_colors"] = np.array(values.colors, object)
    names = [*map(str, range(len(data)))] if data.row_names is None else data.row_names
    values, features = _matrix(data)
    return {
        **({} if values is None else {"X": values}),
        "obs": pd.DataFrame(obs, index=pd.Index(_strings(names), dtype=object)),
        "var": pd.DataFrame(index=pd.Index(_strings(features), dtype=object)),
        "obsm": {f"X_{keys[layout.name]}": np.asarray(layout.positions) for layout in layouts},
        "uns": uns,
    }


def _size(contents: dict[str, Any]) -> int:
    """Roughly the file's bytes. A sparse value takes 12, and a row's name about 40."""
    values, rows = contents.get("X", np.empty(0)), len(contents["obs"])
    numbers = 12 * values.nnz if is_sparse(values) else values.nbytes
    positions = sum(each.nbytes for each in contents["obsm"].values())
    return int(numbers + positions + 40 * rows + contents["obs"].memory_usage(index=False).sum())


def _matrix(data: Dataset) -> tuple[Any, list[str]]:
    """`X` and its columns' names: the genes if there are any, else the features if every row's are held."""
    if data.extra_values is not None:
        values, names = data.extra_values, list(data.extra_names)
    elif data.sample is None and not data.pairwise:
        values, names = data.values, [column.name for column in data.columns]
    else:
        return None, []
    if isinstance(values, np.ndarray):
        return values, names
    from scipy.sparse import csr_matrix

    return csr_matrix(values), names  # much of scanpy does not take SciPy's sparse arrays


def _ranking(results: Results, keys: dict[str, str]) -> dict[str, Any]:
    import pandas as pd

    table = results.table
    table.insert(1, "basis", [keys.get(name, "") for name in table["layout"]])
    ranking = pd.DataFrame({name: _cells(_plain(column)) for name, column in table.items()})
    ranking.index = pd.Index(np.arange(len(ranking)).astype(str), dtype=object)
    return {
        "ranking": ranking,
        "best": keys.get(results.best or "", ""),
        "verdict": encodable(verdict(results)),
        "cautions": _strings(results.cautions),
    }


def _plain(column: Any) -> Any:
    """A column of the ranking in a type that every version of anndata can store. A gap becomes NaN."""
    from pandas.api.types import infer_dtype

    if infer_dtype(column) == "string":
        return column.fillna("").to_numpy(object)
    return (
        column.to_numpy()
        if column.dtype == bool
        else column.astype("Float64").to_numpy(float, na_value=np.nan)
    )


def _cells(values: Any) -> Any:
    import pandas as pd

    if isinstance(values, Categories):
        return pd.Categorical.from_codes(values.codes, pd.Index(_strings(values.names), dtype=object))
    return _strings(values) if values.dtype.kind in "OUT" else np.asarray(values)


def _strings(texts: Any) -> Any:
    """HDF5's strings are UTF-8 and end at a NUL."""
    texts = [text or "" for text in (texts.tolist() if isinstance(texts, np.ndarray) else texts)]
    if "\0" in (joined := "".join(texts)) or encodable(joined) != joined:
        texts = [encodable(text).replace("\0", "\\x00") for text in texts]
    return np.array(texts, object)


def _key(name: str) -> str:
    """In HDF5 a slash would start a folder, and anndata keeps `_index` for itself."""
    return re.sub(r"[/\0]|^\.?$|^(?=_index$)", "_", encodable(name))
