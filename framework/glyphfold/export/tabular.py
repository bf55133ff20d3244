"""A table with a line for each row of the data: what the row is, and where each layout puts it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.results import Layout, Results
from glyphfold.results.merging import free_name
from glyphfold.results.tables import row_details, write_csv, write_parquet


def to_csv(results: Results, path: Path, layout: Layout | None, overwrite: bool) -> Path:
    write_csv(_columns(results, layout).items(), path, overwrite=overwrite, source=results.data.source)
    return path


def to_parquet(results: Results, path: Path, layout: Layout | None, overwrite: bool) -> Path:
    write_parquet(_columns(results, layout).items(), path, overwrite=overwrite, source=results.data.source)
    return path


def per_row_scores(results: Results, layout: Layout) -> Iterator[tuple[str, Array]]:
    """Each criterion's values for the rows of a layout, and its details that have a value for each row."""
    for criterion, score in results.scores_of(layout.name).items():
        if (values := score.per_point) is not None:
            yield criterion, values
        for name, detail in score.details.items():
            if detail.shape == (len(results.data),):
                yield f"{criterion}_{name}", detail


def _columns(results: Results, only: Layout | None) -> dict[str, Any]:
    ours: list[tuple[str, Any]] = []
    for layout in [only] if only else results.layouts.values():
        axes = "xyz"[: layout.dims] if layout.dims <= 3 else range(1, layout.dims + 1)
        ours += [(f"{layout.name}_{axis}", layout.positions[:, i]) for i, axis in enumerate(axes)]
    if only:
        ours += [(f"{only.name}_{name}", values) for name, values in per_row_scores(results, only)]
    columns: dict[str, Any] = {"row": np.arange(len(results.data))}
    for name, values in (*row_details(results.data), *ours):
        columns[free_name(name, columns)] = values
    return columns
