"""Finding the header among a table's first rows, or finding that there is none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high

from glyphfold.errors import InputError, listed
from glyphfold.inputs.messages import option
from glyphfold.inputs.words import is_count, is_gap, shape

TOP_ROWS = 200
"""How many rows are looked at."""

_DEEPEST = 30


def find_header(source: str, top: Sequence[Sequence[str]], given: int | None) -> tuple[int | None, int]:
    """The header's position, if there is one, and where the data starts."""
    if given:
        if given > len(top):
            raise InputError(f"{option('header', int(given))} is past the first rows of {source}.")
        return given - 1, given
    rows = {at: list(map(str.strip, [*row[:100], *row[100:][-5:]])) for at, row in enumerate(top)}
    rows = {at: row for at, row in rows.items() if any(row[1:]) or (any(row) and row[0][0] != "#")}
    if not rows:
        raise InputError(f"{source} is empty.")
    if given is None and rows.get(0) == ["", "", "0"]:  # as pandas saves a stacked matrix
        return 0, 1
    page = _Page(rows)
    if given is None and (header := page.worded_header()) is not None:
        start = header + 1
        while page.holds_units(start):
            start += 1
        return header, start
    first = page.wide[0]
    verdict = given is None and page.first_is_header_of_numbers()
    if verdict is None:
        raise InputError(
            f"Line {first + 1} of {source} ({listed(rows[first])}) could be a header or a row of data. "
            f"Use {option('header', first + 1)} if it names the columns, or {option('header', 0)} if not."
        )
    if verdict:
        return first, first + 1
    above = [cell for cell in rows.get(first - 1, ()) if cell]
    if given is None and len(above) > 1 and set(map(shape, above)) == {"word"}:  # a header with few names
        return first - 1, first
    return None, next(at for at in rows if at == first or "word" not in map(shape, rows[at]))


def only_a_header(source: str) -> InputError:
    """The error for a table with nothing under its header."""
    return InputError(f"{source} has a header and no rows. If that line is data, use {option('header', 0)}.")


class _Page:
    """The rows that are not empty, by position, and what is usual in each column."""

    def __init__(self, rows: dict[int, list[str]]) -> None:
        width = max(map(len, rows.values()))
        self.rows = {at: row + [""] * (width - len(row)) for at, row in rows.items()}
        self.filled = {at: len(row) - row.count("") for at, row in rows.items()}
        self.usual = median_high(self.filled.values())
        self.wide = [at for at, count in self.filled.items() if count > self.usual / 2]  # so, no title
        columns = list(zip(*(self.rows[at] for at in self.wide), strict=True))
        shapes = [_usual_shape(column[min(len(column) // 2, _DEEPEST) :]) for column in columns]
        self.figures = {at: usual for at, usual in enumerate(shapes) if usual in ("number", "figure")}
        self.words = [at for at in range(width) if at not in self.figures and any(columns[at])]
        self.seen = {at: Counter(columns[at]) for at in self.words}

    def worded_header(self) -> int | None:
        """The fullest of the rows above the data that have words where the data has figures."""
        if not self.figures:  # names do not come again in their column, as categories do
            return self.wide[0] if 2 * self._recurring(self.wide[0]) < len(self.words) else None
        top, found = self.wide[:_DEEPEST], []
        for at in reversed(top):  # pairs of a key and a value, then an empty line, are no part of the table
            pairs = all(count <= 2 for above, count in self.filled.items() if above < at)
            if pairs and at - 1 not in self.rows and self._is_worded(at):
                top = top[top.index(at) :]
                break
        for at in top:
            if self._is_worded(at):
                found.append(at)
            elif self.filled[at] >= self.usual:
                break
        return max(found, key=lambda at: len(set(self.rows[at]) - {""}), default=None)

    def holds_units(self, at: int) -> bool:
        """Whether a row under the header has words over the figures, and no figure or category."""
        if at not in self.rows or self._recurring(at):
            return False
        shapes = {shape(self.rows[at][column]) for column in self.figures}
        return "word" in shapes and "number" not in shapes and self._is_worded(at)

    def first_is_header_of_numbers(self) -> bool | None:
        """Whether the first row names the columns, as years or 0, 1, 2 do. None if that is in doubt."""
        first, *rest = (self.rows[at] for at in self.wide)
        symmetric = first[0] and [row[0] for row in (first, *rest)][:100] == first[:100]
        if not rest or symmetric or self._recurring(self.wide[0]):
            return False
        strays = self._misfits(self.wide[0])
        columns = [at for at in self.figures if first[at] and at not in strays]
        numbers = _floats([first[at] for at in columns[:90]])
        titled = bool(strays) or (
            len(rest) > 4 and any(self._only_single(at, first[at]) for at in self.words)
        )
        corner = not first[0] and all(row[0] for row in rest)
        if corner and self._are_row_names([row[0] for row in rest], first[1:]):
            return True
        counting = len(numbers) > 1 and all(
            first[at] == str(round(numbers[0]) + n) for n, at in enumerate(columns[:90])
        )
        if not _rises(numbers):
            return True if len(strays) > max(1, len(columns) - 1) else None if titled else False
        if titled or (corner and counting):
            return True
        if _rises(numbers + _floats([rest[0][at] for at in columns[:90]])) and len(columns) <= 90:
            return False  # the count runs on into the next row
        odd = len(rest) > 1 and all(_stands_out(first[at], [row[at] for row in rest]) for at in columns)
        if counting and (len(numbers) >= 5 or (odd and (numbers[0] == 0 or len(numbers) > 2))):
            return True
        return None if len(numbers) > 2 and (odd or (counting and numbers[0] == 0)) else False

    def _are_row_names(self, column: list[str], titles: list[str]) -> bool:
        """Whether the first column, under an empty corner, is an index as pandas and R save one."""
        if len(column) < 3 or len(set(column)) < len(column):
            return False
        square = column[:99] == titles[:99]
        return square or is_count(column) or 0 in self.words or list(self.figures) == [0]

    def _misfits(self, at: int) -> list[int]:
        """The columns of figures in which this row has something else."""
        row = self.rows[at]
        return [c for c, usual in self.figures.items() if shape(row[c]) not in ("gap", "number", usual)]

    def _is_worded(self, at: int) -> bool:
        return 2 * len(self._misfits(at)) > sum(not is_gap(self.rows[at][column]) for column in self.figures)

    def _recurring(self, at: int) -> int:
        """How many of a row's words come again in their column."""
        row = self.rows[at]
        return sum(self.seen[column][row[column]] > 1 for column in self.words if row[column])

    def _only_single(self, column: int, word: str) -> bool:
        return [other for other, count in self.seen[column].items() if count == 1] == [word] and bool(word)


def _usual_shape(column: Sequence[str]) -> str:
    counts: Counter[str] = Counter(map(shape, column[:40]))
    return max(("word", "number", "figure"), key=counts.__getitem__)


def _floats(cells: Sequence[str]) -> list[float]:
    """The cells as finite numbers, or none if one of them is not."""
    try:
        numbers = [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return []
    return numbers if all(abs(number) < 1e300 for number in numbers) else []


def _rises(numbers: Sequence[float]) -> bool:
    """Whether the numbers go up in about equal steps."""
    steps = [after - before for before, after in pairwise(numbers)]
    return bool(steps) and min(steps) > 0 and max(steps) <= 1.1 * min(steps)


def _stands_out(cell: str, column: Sequence[str]) -> bool:
    """Whether a number is far outside its column's range, or whole where hardly another is."""
    numbers, own = _floats([other for other in column if not is_gap(other)]), _floats([cell])
    reach = max(numbers) - min(numbers) if numbers else 0
    outside = bool(numbers and own) and not min(numbers) - reach <= own[0] <= max(numbers) + reach
    return outside or (cell.isdecimal() and sum(map(str.isdecimal, column)) <= len(column) / 10)
