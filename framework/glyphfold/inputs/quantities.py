"""Reading a column as numbers or as times, however they are written."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.inputs.options import LONGEST_CELL, Options, option
from glyphfold.inputs.table import Cells, Table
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
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?"
_HOUR = rf"(?:(?:t|,? ){_CLOCK} ?(?:[ap]m)? ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?$"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"
_DATE = (
    rf"^(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-(?:0\d|1[012])|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)|"
    rf"(?:[a-z]+,? )?(?:\d\d?(?:st|nd|rd|th)?[- ]{_MONTH},?[- ](?:\d\d)?\d\d|"
    rf"{_MONTH} (?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})){_HOUR}"
)
_USUAL_GAPS = ("", "NA", "N/A", "n/a", "?", "null", "NULL", "None", "-", "#N/A")
_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Quantities:
    """A column's numbers, NaN where there is none."""

    values: Array
    is_time: bool = False
    strays: Array = field(default_factory=lambda: np.empty(0, np.intp))
    """The rows that hold something else than a number or a gap."""
    gap_words: frozenset[str] = frozenset()
    """How the gaps are spelt, folded."""
    unit: str = ""


def is_text(cells: Cells) -> bool:
    """Whether the cells are strings."""
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def as_text(cells: Cells) -> Cells:
    """Cells of any type as strings."""
    try:
        return cells if is_text(cells) else cells.cast(pa.large_string())
    except pa.ArrowException:
        return pa.array([None if item is None else str(item) for item in cells.to_pylist()], pa.string())


def distinct(cells: Cells) -> tuple[Cells, Array]:
    """A column's different values as text, and each row's position among them. A null is empty text."""
    encoded = pc.dictionary_encode(as_text(cells) if pa.types.is_nested(cells.type) else cells)
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    words = as_text(encoded.dictionary).fill_null("")
    if encoded.null_count:
        words = pa.concat_arrays([words, pa.array([""], words.type)])
    return words, encoded.indices.cast(pa.int32()).fill_null(len(words) - 1).to_numpy()


@dataclass(frozen=True)
class QuantityReader:
    """Reads the columns of one table, which share a way of writing numbers."""

    table: Table
    options: Options

    def read(self, name: str, *, insist: bool = False) -> Quantities | None:
        """A column's numbers or times, or None if it holds words. With `insist`, words are strays."""
        cells = self.table.column(name)
        if pa.types.is_dictionary(cells.type) and not insist:
            return None
        found = _typed(cells, insist)
        if found is None and (insist or is_text(cells)):
            found = self._plain(as_text(cells)) or self._written(name, as_text(cells), insist)
        if found is None:
            return None
        values, strays = found.values, found.strays
        if (infinite := np.isinf(values)).any():
            values, strays = np.where(infinite, np.nan, values), np.union1d(strays, np.flatnonzero(infinite))
        if self.placeholders:
            values = np.where(np.isin(values, self.placeholders), np.nan, values)
        return Quantities(values, found.is_time, strays, found.gap_words, found.unit)

    @cached_property
    def placeholders(self) -> list[float]:
        """The numbers, such as −999, that the user says are gaps."""
        numbers = []
        for word in self.options.missing:
            with suppress(ValueError):
                numbers.append(float(word))
        return numbers

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that most of the table's numbers vouch for, if any does."""
        if self.options.decimal:
            return self.options.decimal
        texts = islice(filter(is_text, self.table.cells.values()), 200)
        samples = [cells[:1000].cast(pa.string()) for cells in texts]
        chunks = [chunk for sample in samples for chunk in getattr(sample, "chunks", [sample])]
        words = pc.unique(pa.chunked_array(chunks, pa.string())).drop_null()
        points, commas = _readings(_amounts(_normalised(words))[0])
        return _vouched(points, commas) or ("." if self.table.separator == "," else None)

    def _plain(self, cells: Cells) -> Quantities | None:
        """The quick way, for a column of bare numbers and the usual gaps."""
        mark = self.decimal or ("," if self.table.separator == ";" else ".")

        def cast(part: Cells) -> Quantities:
            if mark == ",":  # a point may be either mark, so it is made to fail here
                part = pc.replace_substring(
                    pc.replace_substring(part, ".", "!"), ",", self.decimal and "." or "!"
                )
            gaps = pc.is_in(part, pa.array(_USUAL_GAPS))
            spelt = pc.unique(part.filter(gaps)).to_pylist()
            numbers = (pc.if_else(gaps, None, part) if spelt else part).cast(pa.float64())
            return Quantities(numbers.to_numpy(zero_copy_only=False), gap_words=frozenset(map(fold, spelt)))

        with suppress(pa.ArrowInvalid):
            if mark == ".":
                with suppress(pa.ArrowInvalid):
                    cells[:100].cast(pa.float64())  # failing is slow, so fail early
                    return Quantities(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))
            cast(cells[:100])
            return cast(cells)
        return None

    def _written(self, name: str, cells: Cells, insist: bool) -> Quantities | None:
        """The thorough way, on each different text once."""
        lengths = pc.binary_length(cells)
        if (pc.max(lengths).as_py() or 0) > LONGEST_CELL:
            row = pc.index(lengths, pc.max(lengths)).as_py()
            raise InputError(
                f"Column {name!r}, {self.table.where(row)}, holds more than {LONGEST_CELL:,} bytes, the limit "
                f"for a cell. Look for an unclosed quote, or shorten it."
            )
        numeric = pc.match_substring_regex(cells, r"(?i)^[^\pL]*\p{Nd}|^\pL+\.?,? .*\d{4}")
        if not insist and not pc.any(numeric).as_py():
            return None
        raw, rows = distinct(cells)
        counts = np.bincount(rows, minlength=len(raw))
        words = _normalised(raw)
        spellings = pa.array([*GAPS, *DOUBTFUL, "n.a.", *(fold(str(word)) for word in self.options.missing)])
        gaps = _mask(pc.is_in(words, spellings))
        dated = _mask(pc.match_substring_regex(words, f"{_DATE}|^{_CLOCK}(?: ?[ap]m)?$"))
        is_time, unit = bool(counts[dated].sum() * 2 >= max(1, counts[~gaps].sum())), ""
        values = np.full(len(words), np.nan)
        if is_time:
            values[dated] = self._times(name, words.filter(dated))
            is_time = bool(pc.any(pc.match_substring_regex(words, _DATE)).as_py())
        else:
            values, unit = self._numbers(name, words, counts, rows)
        values[gaps] = np.nan
        strays = np.isnan(values) & ~gaps
        if not insist and not _mostly_numbers(counts[~np.isnan(values)], counts[strays]):
            return None
        gap_words = frozenset(words.filter(gaps).to_pylist())
        return Quantities(values[rows], is_time, np.flatnonzero(strays[rows]), gap_words, unit)

    def _numbers(self, name: str, words: Cells, counts: Array, rows: Array) -> tuple[Array, str]:
        """Each text's number, and the unit that most are written with. Another unit makes a stray."""
        numbers, units = _amounts(words)
        points, commas = _readings(numbers)
        kinds, kind = distinct(units)
        usual = int(np.bincount(kind, counts * ~(np.isnan(points) & np.isnan(commas))).argmax())
        unit = kinds[usual].as_py()
        mark = self.options.decimal or _vouched(points, commas) or self.decimal
        unsure = np.abs(points - commas) > 0
        if mark is None and self.table.separator != ";":
            unsure &= _mask(pc.match_substring(numbers, ","))
        if mark is None and unsure.any():
            row = int(np.flatnonzero(unsure[rows])[0])
            word = rows[row]
            raise InputError(
                f"Column {name!r}, {self.table.where(row)}: {words[word].as_py()!r} could be {points[word]:g} "
                f"or {commas[word]:g}. Give the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}."
            )
        first, second = (commas, points) if mark == "," else (points, commas)
        values = np.where(np.isnan(first), second, first)
        values[(kind != usual) & _mask(pc.not_equal(units, ""))] = np.nan
        if unit == "%":
            values[kind == usual] /= 100
        return values, unit

    def _times(self, name: str, words: Cells) -> Array:
        """Days since 1970, in UTC where a zone is given. A time of day alone is a fraction of a day."""
        import pandas as pd

        with suppress(pa.ArrowInvalid):
            return _days(pc.utf8_upper(words).cast(pa.timestamp("us")))
        texts = pc.utf8_upper(pc.replace_substring_regex(words, rf"^({_CLOCK})", r"1970-01-01 \1"))
        year_last = texts.filter(pc.match_substring_regex(texts, _YEAR_LAST))
        if len(year_last):
            swap = r"\3-\2-\1" if self._day_first(name, year_last) else r"\3-\1-\2"
            texts = pc.replace_substring_regex(texts, _YEAR_LAST, swap)
            for years, century in (("[0-5]", "20"), ("[6-9]", "19")):
                texts = pc.replace_substring_regex(texts, rf"^({years}\d-\d\d?-)", rf"{century}\1")
        series = texts.to_pandas()
        times = pd.to_datetime(series, format="ISO8601", errors="coerce", utc=True)
        rest = times.isna() & series.str.contains("[A-Z]{2}")
        times[rest] = pd.to_datetime(series[rest], format="mixed", errors="coerce", utc=True)
        return _days(pa.array(times))

    def _day_first(self, name: str, dates: Cells) -> bool:
        def seen(pattern: str) -> bool:
            return bool(pc.any(pc.match_substring_regex(dates, pattern)).as_py())

        if self.options.dates:
            return self.options.dates == "dmy"
        over_twelve = r"(?:1[3-9]|[23]\d)\D"
        day_first, month_first = seen(rf"^{over_twelve}|^\d+\."), seen(rf"^\d+\D{over_twelve}")
        if day_first == month_first:
            raise InputError(
                f"Column {name!r} holds dates such as {dates[0].as_py()!r}, and does not show whether the day or "
                f"the month comes first. Use {option('dates', 'dmy')} or {option('dates', 'mdy')}."
            )
        return day_first


def _typed(cells: Cells, insist: bool) -> Quantities | None:
    """The numbers of a column whose type already says that it holds some."""
    kind, types = cells.type, pa.types
    if types.is_floating(kind) and kind != pa.float16():
        return Quantities(cells.to_numpy(zero_copy_only=False))
    if types.is_timestamp(kind) or types.is_date(kind):
        return Quantities(_days(cells), is_time=True)
    if types.is_time(kind):
        return Quantities(_days(cells.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.timestamp("ns"))))
    if types.is_duration(kind):
        return Quantities(cells.to_numpy(zero_copy_only=False) / _DAY)
    numeric = (
        types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind)
    )
    if numeric or (insist and types.is_boolean(kind)):
        return Quantities(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    return None


def _days(times: Cells) -> Array:
    return np.asarray((times.to_numpy(zero_copy_only=False) - np.datetime64(0, "D")) / _DAY)


def _mask(flags: Cells) -> Array:
    return np.array(flags.to_numpy(zero_copy_only=False), bool)


def _normalised(words: Cells) -> Cells:
    return pc.utf8_trim_whitespace(pc.utf8_lower(pc.utf8_normalize(words, "NFKC")))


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
        return np.asarray(bare.cast(pa.float64()).to_numpy(zero_copy_only=False))

    return reading(_WITH_POINT, ","), reading(_WITH_COMMA, ".")


def _vouched(points: Array, commas: Array) -> str | None:
    balance = np.isnan(commas).sum() - np.isnan(points).sum()
    return "." if balance > 0 else "," if balance < 0 else None


def _mostly_numbers(numbers: Array, words: Array) -> bool:
    """From how often each different number and word occurs: are the words mistakes, or categories?"""
    rare = words.sum() <= max(1, 0.05 * numbers.sum())
    remarks = len(words) <= 5 and len(numbers) > 2 * len(words) + 4
    return bool(numbers.sum() >= max(1, words.sum()) and (rare or remarks))
