"""Distances as text that is no table: PHYLIP's format, and a bare triangle."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from glyphfold.errors import InputError
from glyphfold.inputs.formats.file import START_BYTES, File
from glyphfold.inputs.matrices.distances import require_square
from glyphfold.inputs.table import Table, of_matrix

PHYLIP = rb"\s*\d+[ \t]*\r?\n[^,;\n]+\n([^,;\n]+[ \t]|[A-Za-z][^,;\n]{9})[-+.\deE]+[ \t]*\r?(\n|$)"
TRIANGLE = rb"([^\n]*\n)?[^\s,;]+([ \t,;]+[\d.]+)?[ \t,;]*\r?\n[^\s,;]+[ \t,;]+[\d.]"

_ENDS_IN_DISTANCE = re.compile(r"( \d*|^\S{10}\d)\.\d+$")
_DISTANCES_IN_ROW: tuple[Callable[[int, int], range], ...] = (
    lambda row, size: range(size),
    lambda row, size: range(row + 1),
    lambda row, size: range(row),
    lambda row, size: range(row + 1, size),
)
"""Square, lower with its diagonal, lower without it, and upper: the columns that a row gives."""


def read_phylip(file: File) -> Table | None:
    """The number of rows, then each row's name and distances, which may run on over several lines."""
    first, *lines = filter(str.strip, file.lines())
    size = int(first)
    for new_row in (r"\n(?=\S)", r"\n(?!\d*\.\d)"):  # a row runs on after an indent, or with a distance
        if len(lines) > size:
            lines = [row.replace("\n", " ") for row in re.split(new_row, "\n".join(lines))]
    if len(lines) == size:
        # In PHYLIP's own programs a name takes exactly ten characters, and a number may follow at once.
        for rows in (lines, (f"{line[:10]} {line[10:]}" for line in lines)):
            if (table := _matrix(file, list(rows), named=True)) is not None:
                return table
    if file.options.kind == "distances":
        raise InputError(
            f"{file.name} starts as PHYLIP's format does, with {size:,}, but what follows is not that many "
            "names, each with its row of a square or a triangle. Copy it again, or correct its first line."
        )
    return None


def read_triangle(file: File) -> Table | None:
    """Lines that each hold one more distance than the last, with or without names in front and above."""
    top = [
        _spaced(line.decode(errors="ignore")).split() for line in file.text[:START_BYTES].split(b"\n", 7)[:7]
    ]
    steps = np.diff([len(row) for row in top if row])
    if len(steps) < 2 or set(steps[1:]) != {1} or steps[0] > 1:
        return None
    headed = bool(steps[0] < 1)
    lines = [_spaced(line) for line in file.lines() if _spaced(line).strip()][headed:]
    if re.fullmatch(r"[-+.\deE]+", lines[0].split()[0]) is None:
        return _matrix(file, lines, named=True)
    if headed:
        return None
    table = _matrix(file, lines, named=False)  # with a diagonal; or else the first row, being empty, is lost
    return _matrix(file, ["", *lines], named=False) if table is None else table


def _spaced(line: str) -> str:
    return line.replace(",", " ").replace(";", " ").replace('"', "")


def _matrix(file: File, lines: Sequence[str], named: bool) -> Table | None:
    """The lines as a square with NaN where they give nothing, or None if they fit no arrangement."""
    size = len(lines)
    for columns_of in _DISTANCES_IN_ROW:
        if any(
            _row(lines[row], row, columns_of(row, size), named) is None for row in (0, size // 2, size - 1)
        ):
            continue
        require_square(size)
        values, names = np.full((size, size), np.nan), []
        np.fill_diagonal(values, 0)
        for row, line in enumerate(lines):
            columns = columns_of(row, size)
            if (read := _row(line, row, columns, named)) is None:
                raise InputError(
                    f"In {file.name}, the row that starts {line[:20]!r} should hold {len(columns):,} "
                    "distances, and does not. Correct it."
                )
            values[row, columns.start : columns.stop] = read[1]
            names.append(read[0])
        if not named:
            return of_matrix(file.name, values)
        return of_matrix(file.name, values, names, row_names=pa.array(names), notes=file.notes)
    return None


def _row(line: str, row: int, columns: range, named: bool) -> tuple[str, np.ndarray] | None:
    """A line's name and distances, if it has one for each of `columns`. A name may hold spaces."""
    cells = line.split()
    name, numbers = cells[: len(cells) - len(columns)], cells[len(cells) - len(columns) :]
    if len(cells) < len(columns) or bool(name) != named or _ENDS_IN_DISTANCE.search(" ".join(name)):
        return None
    try:
        values = np.array(numbers, float)
    except ValueError:
        return None
    return None if row in columns and values[row - columns.start] != 0 else (" ".join(name), values)
