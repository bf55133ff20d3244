"""What there is to say about rows: their names, their values, and which of them a search finds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset, dense
from glyphfold.errors import GlyphfoldError
from glyphfold.results import Layout, Results
from glyphfold.results.tables import row_details, write_csv
from glyphfold.runtime.files import PathLike
from glyphfold.scene.analysed import Analysed

_MOST_FEATURES, _MOST_FINDINGS = 200, 30


def row_name(data: Dataset, row: int) -> str:
    """Rows without names are numbered from 0."""
    return f"row {row}" if data.row_names is None else str(data.row_names[row])


def class_of(data: Dataset, row: int) -> str:
    """The class, and the prediction where it differs."""
    truth, guess = (
        c.names[c.codes[row]] if c and c.codes[row] >= 0 else "" for c in (data.labels, data.predictions)
    )
    return ", ".join(filter(None, (truth, f"predicted {guess}" if guess not in ("", truth) else "")))


def search(data: Dataset, text: str) -> Array:
    """The rows of that name; else the row of that number; else the rows whose names contain it."""
    text = text.strip()
    number = text.removeprefix("row ")
    numbered = [int(number)] if number.isdecimal() and int(number) < len(data) else []
    if data.row_names is None or not text:
        return np.array(numbered, int)
    import pyarrow as pa
    import pyarrow.compute as pc

    names = data.row_names
    found = np.flatnonzero(pc.match_substring(pa.array(names.astype(object)), text, ignore_case=True))
    same = [row for row in found if names[row] == text] or [r for r in found if len(names[r]) == len(text)]
    return np.array(same or numbered or found, int)


def facts(results: Results, layouts: Sequence[Layout], row: int) -> list[tuple[str, str]]:
    """One row's values, spelt out."""

    def spelt(value: Any) -> str:
        if isinstance(value, float | np.floating):
            return "" if np.isnan(value) else f"{value:.6g}"
        return "" if value is None else str(value)

    return [(name, spelt(values[0])) for name, values in _columns(results, layouts, np.array([row]))]


def description(study: Analysed, rows: Array) -> list[str]:
    """What sets these rows apart from the rest, strongest first."""
    try:
        found = study.describe(rows)["summary"].tolist()[:_MOST_FINDINGS]
    except GlyphfoldError as error:
        return [str(error)]
    return found or ["Nothing sets these rows apart from the rest."]


def save_rows(
    results: Results, layouts: Sequence[Layout], rows: Array, path: PathLike, overwrite: bool
) -> None:
    """Write these rows as CSV."""
    write_csv(_columns(results, layouts, rows), path, overwrite=overwrite, source=results.data.source)


def _columns(results: Results, layouts: Sequence[Layout], rows: Array) -> Iterator[tuple[str, Array]]:
    data = results.data
    yield "row", rows
    for name, cells in row_details(data):
        yield name, _names(cells.codes[rows], cells.names) if isinstance(cells, Categories) else cells[rows]
    if not data.pairwise and data.sample is None and len(data.columns) <= _MOST_FEATURES:
        for column, values in zip(data.columns, dense(data.values[rows]).T, strict=True):
            if column.gradations is not None:
                yield column.name, _names(np.nan_to_num(values, nan=-1).astype(int), column.gradations)
            elif column.is_time:
                times = np.datetime_as_string((values * 86_400).round().astype("datetime64[s]"), "auto")
                yield column.name, np.where(np.isnan(values), "", times)
            else:
                yield column.name, values
    for layout in layouts:
        for axis, values in zip("xyz", layout.positions[rows].T, strict=False):
            yield f"{layout.name}_{axis}", values
        for criterion, score in results.scores_of(layout.name).items():
            if score.per_point is not None:
                yield f"{layout.name}_{criterion}", score.per_point[rows]


def _names(codes: Array, names: tuple[str, ...]) -> Array:
    return np.asarray(np.array([*names, None], object)[codes])
