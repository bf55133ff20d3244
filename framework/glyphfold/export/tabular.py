"""A table with a line for each row of the data: what the row is, and where each layout puts it."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.files import check_replaceable, head, replacing
from glyphfold.merging import free_name
from glyphfold.parallel import blocks
from glyphfold.results import Layout, Results
from glyphfold.tables import write_csv

if TYPE_CHECKING:
    import pandas as pd

_ROW_GROUP = 1 << 19


def to_csv(results: Results, path: Path, layout: Layout | None, overwrite: bool) -> Path:
    frame = _table(results, layout)
    check_replaceable(path, _earlier_export(results, frame, _csv_header), overwrite=overwrite)
    write_csv(frame, path)
    return path


def to_parquet(results: Results, path: Path, layout: Layout | None, overwrite: bool) -> Path:
    import pyarrow as pa
    from pyarrow import parquet

    frame = _table(results, layout)
    check_replaceable(
        path, _earlier_export(results, frame, lambda p: parquet.read_schema(p).names), overwrite=overwrite
    )
    schema = pa.Schema.from_pandas(frame.iloc[:0], preserve_index=False)
    # Row numbers and measurements neither repeat nor compress, and trying takes most of the time.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)][1:]
    compression = {name: "snappy" if name in repeating else "none" for name in schema.names}
    with (
        replacing(path) as temporary,
        temporary.open("wb") as stream,
        parquet.ParquetWriter(stream, schema, use_dictionary=repeating, compression=compression) as writer,
    ):
        for rows in blocks(len(frame), _ROW_GROUP):
            writer.write_table(pa.Table.from_pandas(frame.iloc[rows], schema, preserve_index=False))
    return path


def per_row_scores(results: Results, layout: Layout) -> Iterator[tuple[str, Array]]:
    """Each criterion's values for the rows of a layout, with compactness's groups and shell."""
    for criterion, score in results.scores_of(layout.name).items():
        if (values := score.per_point) is not None:
            yield criterion, values
        for detail in ("group", "shell"):
            if detail in score.details:
                yield f"{criterion}_{detail}", score.details[detail]


def _table(results: Results, only: Layout | None) -> pd.DataFrame:
    import pandas as pd

    theirs = list(_row_details(results.data))
    ours: list[tuple[str, Any]] = []
    for layout in [only] if only else results.layouts.values():
        axes = "xyz"[: layout.dims] if layout.dims <= 3 else range(1, layout.dims + 1)
        ours += [(f"{layout.name}_{axis}", layout.positions[:, i]) for i, axis in enumerate(axes)]
    if only:
        ours += [(f"{only.name}_{name}", values) for name, values in per_row_scores(results, only)]
    columns: dict[str, Any] = {"row": np.arange(len(results.data))}
    for name, values in (*theirs, *ours):
        is_text = isinstance(values, np.ndarray) and values.dtype.kind in "OUT"
        columns[free_name(name, columns)] = (
            pd.array(values.astype(object), "string[pyarrow]") if is_text else values
        )
    return pd.DataFrame(columns, copy=False)


def _row_details(data: Dataset) -> Iterator[tuple[str, Any]]:
    import pandas as pd

    if data.row_names is not None and not any(data.row_names is shown for shown in data.attributes.values()):
        yield "name", data.row_names
    for classes, fallback in ((data.labels, "label"), (data.predictions, "predicted")):
        if classes is not None:
            yield classes.name or fallback, pd.Categorical.from_codes(classes.codes, classes.names)
    yield from data.attributes.items()


def _earlier_export(
    results: Results, frame: pd.DataFrame, header: Callable[[Path], list[str]]
) -> Callable[[Path], bool]:
    """A test for a table that has positions and no column of the user's own making."""
    prefixes = tuple(f"{name}_" for name in results.layouts)

    def test(path: Path) -> bool:
        try:
            names = [name.removeprefix("'") for name in header(path)]
        except (ValueError, csv.Error):
            return False
        placed = [name.startswith(prefixes) for name in names]
        return any(placed) and all(ours or name in frame for name, ours in zip(names, placed, strict=True))

    return test


def _csv_header(path: Path) -> list[str]:
    return next(csv.reader(head(path, 1 << 20).decode(errors="replace").splitlines(keepends=True)))
