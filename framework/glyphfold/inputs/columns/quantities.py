"""Reading a column as numbers or as times, however they are written."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.inputs.cells import Cells, as_text, distinct, is_text, joined, to_numpy
from glyphfold.inputs.columns.times import DATE, TIME_OF_DAY, days, read_times
from glyphfold.inputs.matrices.floats import is_placeholder
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import DOUBTFUL, GAPS, fold

_EXPONENT = r"(?:e[-+]?\d+)?"
_WITH_POINT = rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d\d)*(?:,\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}$"
_WITH_COMMA = rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d*)?|,\d+){_EXPONENT}$"
_AMOUNT = rf"^(?P<number>[-+]?[.,]?\d[\d.,]*{_EXPONENT}) ?(?P<unit>[^\d.,][^\d]{{0,11}}[23]?)?$"
_REWRITES = (
    (r"^'|\x00| ?\p{Sc} ?", ""),  # a spreadsheet's text mark, padding, a currency sign
    (r"^[−–]", "-"),
    (r"^\(([\d., ]+)\)$|^([\d.,]+)-$", r"-\1\2"),  # accountants' negative numbers
    (r"[ '’](\d{3})\b", r"\1"),
    (r"(\d ?[a-z]{3,})s$", r"\1"),  # 1 year, 2 years
)
_USUAL_GAPS = ("", "NA", "N/A", "n/a", "?", "null", "NULL", "None", "-", "#N/A")
_SAMPLE = 1000


@dataclass(frozen=True)
class Quantities:
    """A column's numbers, NaN where there is none."""

    values: Array
    is_time: bool = False
    strays: Array = field(default_factory=lambda: np.empty(0, np.intp))
    """The rows that hold something other than a number or a gap."""
    gap_words: frozenset[str] = frozenset()
    """How the gaps are spelt, folded."""
    unit: str = ""


@dataclass(frozen=True)
class QuantityReader:
    """Reads the columns of one table, which share a way of writing numbers."""

    table: Table
    options: Options

    def read(self, name: str, *, insist: bool = False) -> Quantities | None:
        """A column's numbers or times, or None if it holds words. With `insist`, words are strays."""
        cells = self.table.column(name)
        found = _typed(cells, insist)
        if found is None and (insist or is_text(cells)):
            found = self._plain(as_text(cells))
            if found is None and (insist or not self._plainly_words(cells)):
                found = self._written(name, cells, insist)
        if found is None:
            return None
        values, strays = found.values, found.strays
        if (infinite := np.isinf(values)).any():
            values, strays = np.where(infinite, np.nan, values), np.union1d(strays, np.flatnonzero(infinite))
        if self.options.placeholders:
            values = np.where(is_placeholder(values, self.options.placeholders), np.nan, values)
        return replace(found, values=values, strays=strays)

    @cached_property
    def _decimal(self) -> str | None:
        """The decimal mark that most of the table's numbers vouch for. Unanimous first rows settle it."""
        if self.options.decimal:
            return self.options.decimal
        own = (cells for name, cells in self.table.cells.items() if name not in self.table.metadata)
        if not (columns := list(islice(filter(is_text, own), 200))):
            return None
        for rows in (20, _SAMPLE):
            sample = joined(cells[:rows].cast(pa.string()) for cells in columns).unique().drop_null()
            points, commas = _votes(_amounts(_normalised(sample))[0])
            if max(points, commas) >= 10 and not min(points, commas):
                break
        return _vouched(points, commas) or ("." if self.table.separator == "," else None)

    def _plain(self, cells: Cells) -> Quantities | None:
        """The quick way, for a column of bare numbers and the usual gaps."""
        decimal = self._decimal
        point = decimal == "." or (decimal is None and self.table.separator != ";")

        def bare(part: Cells) -> Quantities:
            if not point:  # a mark that could group thousands is made to fail
                part = pc.replace_substring(
                    pc.replace_substring(part, ".", "!"), ",", "." if decimal else "!"
                )
            return Quantities(to_numpy(part.cast(pa.float64())))

        def with_gaps(part: Cells) -> Quantities:
            gaps = pc.is_in(part, pa.array(_USUAL_GAPS))
            spelt = frozenset(map(fold, part.filter(gaps).unique().to_pylist()))
            return replace(bare(pc.if_else(gaps, None, part)), gap_words=spelt)

        for reading in (bare, with_gaps):
            with suppress(pa.ArrowInvalid):
                if len(cells) > _SAMPLE:
                    reading(cells[:_SAMPLE])  # failing is slow, so fail early
                return reading(cells)
        return None

    def _plainly_words(self, cells: Cells) -> bool:
        """Whether so few cells are numbers that a random sample shows it beyond doubt."""
        if sampled := len(cells) > _SAMPLE:
            cells = cells.take(np.sort(np.random.default_rng(0).choice(len(cells), _SAMPLE, replace=False)))
        words = _normalised(cells.drop_null())
        words = words.filter(~self._gaps(words))
        if len(words) < (_SAMPLE // 10 if sampled else 1):
            return False
        numeric = _matches(words, DATE) | _matches(words, TIME_OF_DAY) | _matches(_amounts(words)[0], ".")
        return bool(numeric.mean() < 0.2)

    def _gaps(self, words: Cells) -> Array:
        spellings = [*GAPS, *DOUBTFUL, "n.a.", "n.d.", *(fold(str(word)) for word in self.options.missing)]
        return to_numpy(pc.is_in(words, pa.array(spellings)))

    def _written(self, name: str, cells: Cells, insist: bool) -> Quantities | None:
        """The thorough way, on each different text once."""
        texts, rows = distinct(cells)
        words, counts = _normalised(texts), np.bincount(rows, minlength=len(texts))
        gaps, dated = self._gaps(words), _matches(words, DATE)
        timed = dated | _matches(words, TIME_OF_DAY)
        values, unit = np.full(len(words), np.nan), ""
        if is_time := 2 * counts[timed].sum() >= max(1, counts[~gaps].sum()):
            values[timed] = read_times(name, words.filter(timed), self.options.dates)
        else:
            values, unit = self._numbers(name, words, counts, rows)
        values[gaps] = np.nan
        strays = np.isnan(values) & ~gaps
        if not insist and not _mostly_numbers(counts[~np.isnan(values)], counts[strays]):
            return None
        spelt = frozenset(words.filter(gaps).to_pylist())
        return Quantities(
            values[rows], bool(is_time and dated.any()), np.flatnonzero(strays[rows]), spelt, unit
        )

    def _numbers(self, name: str, words: Cells, counts: Array, rows: Array) -> tuple[Array, str]:
        """Each text's number, and the unit that most are written with. Another unit makes a stray."""
        numbers, units = _amounts(words)
        points, commas = _readings(numbers)
        spellings, spelling = distinct(units)
        uses = np.bincount(spelling, counts * ~(np.isnan(points) & np.isnan(commas)))
        unit = min(spellings.filter(uses == uses.max()).to_pylist())
        mark = self.options.decimal or _vouched(*_votes(numbers)) or self._decimal
        unsure = ((points < commas) | (points > commas)) & (
            self.table.separator == ";" or _matches(numbers, ",")
        )
        if mark is None and unsure.any():
            row = int(unsure[rows].argmax())
            word = rows[row]
            raise InputError(
                f"Column {name!r}, {self.table.where(row)}: {words[word].as_py()!r} could be "
                f"{points[word]:g} or {commas[word]:g}. Give the decimal mark: {option('decimal', '.')} or "
                f"{option('decimal', ',')}."
            )
        first, second = (commas, points) if mark == "," else (points, commas)
        values = np.where(np.isnan(first), second, first)
        values[~to_numpy(pc.is_in(units, pa.array(["", unit])))] = np.nan
        return (values / 100 if unit == "%" else values), unit


def _typed(cells: Cells, insist: bool) -> Quantities | None:
    """The numbers of a column whose type already says that it holds some."""
    kind, types = cells.type, pa.types
    if kind in (pa.float32(), pa.float64()):
        return Quantities(to_numpy(cells))
    if types.is_temporal(kind) and not types.is_interval(kind):
        return Quantities(days(cells), is_time=types.is_timestamp(kind) or types.is_date(kind))
    numeric = (types.is_integer, types.is_floating, types.is_decimal, types.is_null)
    if any(test(kind) for test in numeric) or (insist and types.is_boolean(kind)):
        return Quantities(to_numpy(cells.cast(pa.float64(), safe=False)))
    return None


def _matches(words: Cells, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(words, pattern))


def _normalised(words: Cells) -> Cells:
    if not pc.all(pc.string_is_ascii(words)).as_py():
        words = pc.utf8_normalize(words, "NFKC")
    return pc.utf8_trim_whitespace(pc.utf8_lower(words))


def _amounts(words: Cells) -> tuple[Cells, Cells]:
    """Each text's number, still as text, and its unit. Both are empty where it is not an amount."""
    for pattern, replacement in _REWRITES:
        words = pc.replace_substring_regex(words, pattern, replacement)
    numbers, units = pc.extract_regex(words, _AMOUNT).flatten()
    return numbers.fill_null(""), units.fill_null("")


def _readings(numbers: Cells) -> tuple[Array, Array]:
    """The values with a decimal point and with a decimal comma; NaN where that reading is impossible."""

    def reading(pattern: str, grouping: str) -> Array:
        possible = pc.if_else(pc.match_substring_regex(numbers, pattern), numbers, None)
        bare = pc.replace_substring(pc.replace_substring(possible, grouping, ""), ",", ".")
        return to_numpy(bare.cast(pa.float64()))

    return reading(_WITH_POINT, ","), reading(_WITH_COMMA, ".")


def _votes(numbers: Cells) -> tuple[int, int]:
    """How many can be read only with a decimal point, and how many only with a decimal comma."""
    points, commas = _matches(numbers, _WITH_POINT), _matches(numbers, _WITH_COMMA)
    return int((points & ~commas).sum()), int((commas & ~points).sum())


def _vouched(points: int, commas: int) -> str | None:
    return "." if points > commas else "," if commas > points else None


def _mostly_numbers(numbers: Array, words: Array) -> bool:
    """From how often each different number and word occurs: are the words mistakes, or categories?"""
    rare = words.sum() <= 1 or (words.sum() <= 0.05 * numbers.sum() and len(numbers) > 1)
    remarks = len(words) <= 5 and len(numbers) > 2 * len(words) + 4
    return bool(numbers.sum() >= max(1, words.sum()) and (rare or remarks))
