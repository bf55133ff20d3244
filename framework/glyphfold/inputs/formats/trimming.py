"""Trimming what is not data from the rows of a file or sheet."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.inputs.cells import Cells, is_text
from glyphfold.inputs.messages import lines_named
from glyphfold.inputs.table import Table, of_columns
from glyphfold.inputs.words import fold, shape

_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|summe|gesamt):?")


def trimmed(
    source: str, names: Sequence[str] | None, columns: list[Cells], lines: Array, above: Sequence[int]
) -> Table:
    """The table without its empty rows and columns, repeated headers and footer.

    `above` are the lines before the data that hold something other than the header.
    """
    rows = np.flatnonzero(~_matching(columns, [""] * len(columns)))
    if len(columns) == 1 and len(rows):  # in a list of labels, an empty line is a missing one
        rows = np.arange(rows[0], rows[-1] + 1)
    worded = names is not None and len(names) > 1 and "word" in map(shape, names)
    extra = np.flatnonzero(_matching(columns, names or ())).tolist() if worded else []
    for row in rows[:-20:-1] if len(columns) > 1 else ():
        if not _is_footer(columns, int(row)):
            break
        extra.append(int(row))
    rows = rows[~np.isin(rows, extra)]
    if len(rows) < len(lines):
        columns = [cells.take(rows) for cells in columns]
    used = [at for at, cells in enumerate(columns) if (names and names[at].strip()) or not _blank(cells)]
    if names is None and used:  # a column keeps its number
        used = list(range(used[-1] + 1))
    notes = [] if names else ["There is no header, so columns go by number, from 1; --header names one."]
    if skipped := sorted([*above, *lines[extra]]):
        notes.append(f"Skipped as titles, units or footers: {lines_named(skipped)}.")
    table = of_columns(source, names and [names[at] for at in used], [columns[at] for at in used])
    return replace(table, lines=lines[rows], notes=tuple(notes))


def _matching(columns: list[Cells], texts: Sequence[str]) -> Array:
    """Which rows hold just these texts. Each column rules most rows out, so few are looked at twice."""
    matches = np.ones(len(columns[0]), bool)
    for cells, text in zip(columns, texts, strict=True):
        if not matches.any():
            break
        left = cells if matches.all() else cells.filter(matches)
        if is_text(left):
            same = pc.equal(pc.utf8_trim_whitespace(left.fill_null("")), text.strip())
        else:
            same = pc.and_(left.is_null(), pa.scalar(not text))
        matches[matches] = same.to_numpy(zero_copy_only=False)
    return matches


def _blank(cells: Cells) -> bool:
    return bool(_matching([cells[:100]], [""]).all() and _matching([cells], [""]).all())


def _is_footer(columns: list[Cells], row: int) -> bool:
    """A row of totals, or a remark that stands alone under a column that holds no such text."""
    held = [(cells, cells[row].as_py()) for cells in columns[:100]]
    held = [(cells, value) for cells, value in held if value is not None and str(value).strip()]
    if not held or not isinstance(text := held[0][1], str) or shape(text.strip()) != "word":
        return False
    cells = held[0][0]
    others = [str(value or "").strip() for value in cells[: min(row, 20)].to_pylist()]
    spaces = max((word.count(" ") for word in others), default=0)
    remark = len(held) == 1 and (text.strip().count(" ") > spaces or not any(map(str.isalnum, text)))
    return bool(remark or _SUMMARY.fullmatch(fold(text))) and pc.sum(pc.equal(cells, text)).as_py() == 1
