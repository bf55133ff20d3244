"""Finding the table in a file or sheet: under its title, with or without a header, above its footer."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.inputs.options import listed, option
from glyphfold.inputs.quantities import is_text
from glyphfold.inputs.table import Cells, Table, of_columns
from glyphfold.inputs.words import fold, is_gap

TOP_ROWS = 200
"""How many rows are looked at to find the header."""

_FIGURE = re.compile(r"[-−–+(' $€£¥.,]*\d[\d\W]*(?:[eEtT][-+]?\d[\d\W]*Z?)?|[-+]?inf(?:inity)?", re.I)
_AMOUNT = re.compile(r"[-−+]?\d[\d.,]* ?[^\d\s]{1,6}")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|summe|gesamt):?")


def find_header(source: str, top: Sequence[Sequence[str]], given: int | None) -> tuple[int | None, int]:
    """Among a table's first rows, the header's position, if there is one, and where the data starts."""
    if given:
        if given > len(top):
            raise InputError(f"{option('header', int(given))} is past the end of {source}.")
        return given - 1, given
    rows = {at: [cell.strip() for cell in [*row[:100], *row[100:][-5:]]] for at, row in enumerate(top)}
    filled = {at: sum(map(bool, row)) for at, row in rows.items() if any(row) and not _is_comment(row)}
    if not filled:
        raise InputError(f"{source} is empty.")
    usual = median_high(filled.values())
    wide = [at for at, count in filled.items() if count > usual / 2] or list(filled)
    width = max(len(rows[at]) for at in wide)
    body = _Body([rows[at] + [""] * (width - len(rows[at])) for at in wide])
    # A title fills few cells and holds words; a row of data with many gaps starts with none.
    start = next(at for at in filled if at == wide[0] or all(map(_is_figure, filter(None, rows[at]))))
    if given is not None:
        return None, start
    preamble = []
    for position in range(min(30, len(wide))):
        if body.is_heading(position):
            preamble.append(position)
        elif filled[wide[position]] >= usual:
            break
    if preamble:
        header = max(preamble, key=lambda position: len(set(body.rows[position]) - {""}))
        end = header
        while end + 1 in preamble and body.figures and not body.recurs(end + 1):  # a row of units
            end += 1
        return wide[header], wide[end] + 1
    verdict = body.first_is_numbered_header()
    if verdict is None:
        raise InputError(
            f"Line {wide[0] + 1} of {source} ({listed(body.rows[0])}) could be a header or a row of data. "
            f"Use {option('header', wide[0] + 1)} if it names the columns, or {option('header', 0)} if not."
        )
    return (wide[0], wide[0] + 1) if verdict else (None, start)


class _Body:
    """The well-filled rows at the top of a table, and what is usual in each column."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = rows
        self.seen = [Counter(column) for column in zip(*rows, strict=True)]
        lower = list(zip(*rows[min(len(rows) // 2, 30) :], strict=True))
        self.figures = [at for at, column in enumerate(lower) if _holds_figures(column)]
        self.words = [at for at in range(len(lower)) if at not in self.figures]

    def recurs(self, position: int) -> bool:
        """Whether a word of this row comes again in its column, as categories do and names do not."""
        row = self.rows[position]
        return any(
            row[at] and self.seen[at][row[at]] > 1 + self.rows.count(row) // 2 * 9 for at in self.words
        )

    def is_heading(self, position: int) -> bool:
        """Whether this row has words where the others have figures."""
        row = self.rows[position]
        if not self.figures:
            again = sum(self.seen[at][row[at]] > 1 for at in self.words if row[at])
            return again * 2 < len(self.words) and all(
                sum(map(bool, above)) <= len(row) / 2 for above in self.rows[:position]
            )
        cells = [row[at] for at in self.figures if not is_gap(row[at])]
        return 2 * sum(not _is_figure(cell) for cell in cells) > len(cells)

    def first_is_numbered_header(self) -> bool | None:
        """Whether a first row of mostly figures names the columns, as years do. None if it is in doubt."""
        first, *rest = self.rows
        if not rest or [row[0] for row in self.rows[:100]] == first[:100]:  # a symmetric matrix
            return False
        singles = [sum(count == 1 for count in self.seen[at].values()) for at in self.words]
        lone = any(self.seen[at][first[at]] == 1 == n for at, n in zip(self.words, singles, strict=True))
        strays = [at for at in self.figures if not is_gap(first[at]) and not _is_figure(first[at])]
        titled = (lone and len(rest) > 4 or bool(strays)) and not self.recurs(0)
        columns = [at for at in self.figures if first[at] and at not in strays]
        numbers, below = _floats([first[at] for at in columns]), _floats([rest[0][at] for at in columns])
        if len(numbers) < 2 or not _rises(numbers) or (_rises(below) and not titled and first[0]):
            if strays and len(strays) >= len(columns) and titled:
                return True
            return None if titled else False
        counting = [first[at] for at in columns[:100]] == [
            str(int(numbers[0]) + n) for n in range(len(columns[:100]))
        ]
        corner = not first[0] and all(row[0] for row in rest)
        odd = all(_stands_out(first[at], [row[at] for row in rest]) for at in columns) and len(rest) > 1
        if titled or (corner and (counting or odd)) or (counting and len(numbers) >= 5):
            return True
        if counting and (numbers[0] == 0 or len(numbers) > 2):
            return odd or (None if numbers[0] == 0 and len(numbers) > 2 else False)
        return None if odd and len(numbers) > 2 else False


def framed(
    source: str, names: Sequence[str] | None, columns: list[Cells], lines: Array, above: Sequence[int]
) -> Table:
    """The table without its empty rows and columns, repeated headers and footer.

    `above` are the lines before the data that hold something other than the header.
    """
    rows = np.flatnonzero(~_matching(columns, [""] * len(columns)))
    if len(columns) == 1 and len(rows):  # in a list of labels, an empty line is a missing one
        rows = np.arange(rows[0], rows[-1] + 1)
    extra = np.flatnonzero(_matching(columns, names)).tolist() if names and len(columns) > 1 else []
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
        notes.append(
            f"Skipped as titles, units or footers: line{'s' * (len(skipped) > 1)} {listed(skipped)}."
        )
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
    if not held or not isinstance(text := held[0][1], str) or _is_figure(text) or is_gap(text):
        return False
    cells = held[0][0]
    others = [str(value or "").strip() for value in cells[: min(row, 20)].to_pylist()]
    spaces = max((word.count(" ") for word in others), default=0)
    remark = len(held) == 1 and (text.strip().count(" ") > spaces or not any(map(str.isalnum, text)))
    return bool(remark or _SUMMARY.fullmatch(fold(text))) and pc.sum(pc.equal(cells, text)).as_py() == 1


def _is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith("#") and not any(row[1:])


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell) or _AMOUNT.fullmatch(cell))


def _holds_figures(column: Sequence[str]) -> bool:
    figures = sum(map(_is_figure, column))
    return figures * 2 > len(column) or 0 < figures * 2 > sum(not is_gap(cell) for cell in column)


def _floats(cells: Sequence[str]) -> list[float]:
    """The cells as numbers, or none if one of them is not."""
    try:
        return [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return []


def _rises(numbers: Sequence[float]) -> bool:
    """Whether the numbers go up in about equal steps."""
    steps = [after - before for before, after in pairwise(numbers[:100])]
    return bool(steps) and min(steps) > 0 and max(steps) <= 1.1 * min(steps)


def _stands_out(cell: str, column: Sequence[str]) -> bool:
    """Whether a figure is far outside its column's range, or whole where hardly another is."""
    numbers = _floats([other for other in column if not is_gap(other)]) or [np.nan]
    reach = max(numbers) - min(numbers)
    outside = not min(numbers) - reach <= _floats([cell])[0] <= max(numbers) + reach
    return outside or (cell.isdecimal() and sum(map(str.isdecimal, column)) <= len(column) / 10)
