"""CSV and other delimited text, as columns of strings."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from glyphfold.dataset import Array
from glyphfold.errors import InputError, listed
from glyphfold.inputs.cells import Cells
from glyphfold.inputs.formats.dialect import split_by, top_lines
from glyphfold.inputs.formats.file import File
from glyphfold.inputs.formats.header import TOP_ROWS, find_header, only_a_header
from glyphfold.inputs.formats.trimming import trimmed
from glyphfold.inputs.limits import LONGEST_CELL, check_width
from glyphfold.inputs.messages import lines_named, option
from glyphfold.inputs.table import Table


def read_delimited(file: File, text: bytes | None = None) -> Table:
    """The table in a file's text, or in `text` instead."""
    source, options = file.name, file.options
    data, separator = split_by(source, file.text if text is None else text, options)
    lines = top_lines(data)
    top, ends = _split(source, lines, separator)
    top = top[:TOP_ROWS]
    header, start = find_header(source, top, options.header)
    if options.transpose and header is not None:  # a row of words is then a column of categories, not units
        start = header + 1
    widths = Counter(len(row) for row in top[start:] if "".join(row).strip())
    if not widths:
        raise only_a_header(source)
    width = max(widths, key=lambda cells: (widths[cells], cells))
    names = None if header is None else _fitted_header(source, top[header], top[start:], width)
    width = len(names) if names else max(w for w in widths if w == width or widths[w] * 5 > widths.total())
    check_width(source, width)
    first_line = ends[start - 1] if start else 0
    body = memoryview(data)[len("".join(lines[:first_line]).encode()) :]
    columns, numbers, faults = _parse(source, body, separator, width, first_line + 1, b'"' in data)
    above = [ends[at] for at in range(start) if at != header and "".join(top[at]).strip()]
    table = trimmed(source, names, columns, numbers, above)
    assert table.lines is not None
    notes = list(table.notes)
    for fault, at in faults.items():
        if kept := np.intersect1d(at, table.lines).tolist() if at else []:
            notes.append(f"Malformed, with {fault}: {lines_named(kept)}.")
    notes += file.notes if text is None else ()
    return replace(table, separator=separator, notes=tuple(notes))


def _split(source: str, lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Rows of cells, and the line on which each ends."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    reader = csv.reader(lines, delimiter=separator)
    try:
        rows = [(row, reader.line_num) for row in reader]
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}: {error}. Look for an unclosed quote.") from None
    return [row for row, _ in rows], [end for _, end in rows]


def _fitted_header(source: str, names: list[str], rows: list[list[str]], width: int) -> list[str]:
    """A name for each cell of the usual row."""
    if names[0].strip() == "#" and len(names) == width + 1:  # NumPy's header
        return names[1:]
    if len(names) >= width or not any(
        "".join(row[len(names) :]).strip() for row in rows if len(row) == width
    ):
        return names
    if len(names) + 1 == width and len({row[0] for row in rows if row}) == sum(map(bool, rows)):
        return ["", *names]  # R gives the column of row names no header
    raise InputError(
        f"The header of {source} has {len(names)} cells and its rows have {width}. Put quotes round cells "
        f"that hold the separator, or give {option('separator')} or {option('header')}."
    )


def _parse(
    source: str, body: memoryview, separator: str, width: int, first_line: int, quoted: bool
) -> tuple[list[Cells], Array, dict[str, list[int]]]:
    """The columns, each row's line, and the lines that have the wrong number of cells."""
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = [str(at) for at in range(width)]
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(body),
            # One thread, since Arrow numbers the ragged rows only then.
            pa.csv.ReadOptions(use_threads=False, block_size=max(16 << 20, width << 12), column_names=names),
            pa.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{source} cannot be split into rows; look for an unclosed quote. ({error})"
        ) from None
    count = len(table) + len(ragged)
    regular = np.delete(np.arange(count), list(ragged))
    rows = {at: _split(source, [text], separator)[0][0] for at, text in ragged.items()}
    comments = [
        at for at, row in rows.items() if re.match(rf"#([ #]|[^{re.escape(separator)}]*$)", ragged[at])
    ]
    short = [at for at, row in rows.items() if len(row) < width]
    long = [at for at, row in rows.items() if "".join(row[width:]).strip() and at not in comments]
    if rows:
        rows |= {at: [] for at in comments} | {at: ["?"] * width for at in long}
        mended = [
            [row[at] or None if at < len(row) else None for row in rows.values()] for at in range(width)
        ]
        table = pa.concat_tables([table, pa.table(mended, schema=table.schema)])
        table = table.take(np.argsort(np.concatenate([regular, list(rows)])))
    lines = first_line + np.arange(count)
    if quoted:
        lines += _breaks_before(source, body, table.columns, lines, separator)
    for cells in table.columns:
        if (
            cells.nbytes > LONGEST_CELL
            and (pc.max(sizes := pc.binary_length(cells)).as_py() or 0) > LONGEST_CELL
        ):
            raise InputError(
                f"A cell on line {lines[pc.index(sizes, pc.max(sizes)).as_py()]} of {source} is longer than "
                f"the limit of {LONGEST_CELL:,} bytes. Look for an unclosed quote, or shorten it."
            )
    if len(long) > max(1, count // 20):
        raise InputError(
            f"Lines {listed(lines[long])} of {source} have more than the {width} cells of the others. "
            f"Put quotes round cells that hold {separator!r}, or give {option('separator')}."
        )
    faults = {"too few cells (the last are taken as gaps)": short, "too many cells (all taken as gaps)": long}
    return table.columns, lines, {fault: lines[at].tolist() for fault, at in faults.items()}


def _breaks_before(
    source: str, body: memoryview, columns: list[Cells], lines: Array, separator: str
) -> Array:
    """For each row, the line breaks inside the cells above it. Refuses a quote that has swallowed rows."""
    breaks = np.zeros(len(lines), np.int64)
    if np.count_nonzero(np.frombuffer(body, np.uint8)[:-1] == ord("\n")) < len(lines):
        return breaks
    for cells in columns:
        inside = pc.count_substring(cells, "\n").fill_null(0).to_numpy()
        breaks += inside
        for row in np.flatnonzero(inside)[:1000]:
            rest = cells[row].as_py().splitlines()[1:]
            if sum(line.count(separator) == len(columns) - 1 > 0 for line in rest) > max(1, 0.8 * len(rest)):
                raise InputError(
                    f"A quote on line {lines[row] + breaks[:row].sum()} of {source} is not closed, and runs "
                    "on over the rows below. Close it or remove it."
                )
    return np.asarray(np.cumsum(breaks) - breaks)
