"""Dates and times, as days since 1970. Texts come in lower case."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.inputs.cells import Cells
from glyphfold.inputs.messages import option

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_HOUR = rf"(?:(?:t|,? ){_CLOCK} ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?$"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-(?:0\d|1[012])"
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"
_SPELT = rf"(?:[a-z]+,? )?(?:{_DAY}[- ]{_MONTH},?[- ](?:\d\d)?\d\d|{_MONTH} (?:{_DAY},? )?\d{{4}})"

DATE = f"^(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_SPELT}){_HOUR}"
TIME_OF_DAY = f"^{_CLOCK}$"


def days(times: Cells) -> Array:
    """Arrow's dates, timestamps, times of day or durations in days, NaN for a null."""
    if pa.types.is_time(times.type):
        times = times.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    values = times.to_numpy(zero_copy_only=False)
    elapsed = values if pa.types.is_duration(times.type) else values - np.datetime64(0, "D")
    return np.asarray(elapsed / np.timedelta64(1, "D"))


def read_times(name: str, words: Cells, order: str | None) -> Array:
    """Texts that match `DATE` or `TIME_OF_DAY`, in UTC where they give a zone; NaN for an impossible one."""
    texts = pc.utf8_upper(pc.replace_substring_regex(words, rf"^({_CLOCK})", r"1970-01-01 \1"))
    year_last = texts.filter(pc.match_substring_regex(texts, f"^{_YEAR_LAST}"))
    if len(year_last):
        swap = r"\3-\2-\1" if (order or _order(name, year_last)) == "dmy" else r"\3-\1-\2"
        texts = pc.replace_substring_regex(texts, f"^{_YEAR_LAST}", swap)
        for years, century in (("[0-5]", "20"), ("[6-9]", "19")):
            texts = pc.replace_substring_regex(texts, rf"^({years}\d-\d\d?-)", rf"{century}\1")
    with suppress(pa.ArrowInvalid):
        texts[:100].cast(pa.timestamp("us"))  # failing is slow, so fail early
        return days(texts.cast(pa.timestamp("us")))
    import pandas as pd

    series = texts.to_pandas()
    times = pd.to_datetime(series, format="ISO8601", errors="coerce", utc=True)
    result = days(pa.array(times))
    spelt = series[times.isna()].str.extract("(.*[A-Z]{2}.*)", expand=False).dropna()
    result[spelt.index] = days(pa.array(pd.to_datetime(spelt, format="mixed", errors="coerce", utc=True)))
    return result


def _order(name: str, dates: Cells) -> str:
    def seen(pattern: str) -> bool:
        return bool(pc.any(pc.match_substring_regex(dates, pattern)).as_py())

    over_twelve = r"(?:1[3-9]|[23]\d)\D"
    day_first, month_first = seen(rf"^{over_twelve}"), seen(rf"^\d+\D{over_twelve}")
    if day_first == month_first and (day_first or not seen(r"^\d+\.")):
        raise InputError(
            f"Column {name!r} holds dates such as {dates[0].as_py()!r}, and does not show whether the day or "
            f"the month comes first. Use {option('dates', 'dmy')} or {option('dates', 'mdy')}."
        )
    return "mdy" if month_first else "dmy"
