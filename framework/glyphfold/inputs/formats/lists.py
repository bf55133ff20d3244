"""A text file with one value on each line, read literally: a vocabulary holds `"`, `,` and `#` as words."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from glyphfold.inputs.formats.file import File
from glyphfold.inputs.table import Table, of_columns
from glyphfold.inputs.words import fold, shape

_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_TITLES = frozenset({"name", "names", "id", "barcode", "barcodes", "label", "labels"})


def read_list(file: File, rows: int, purpose: str) -> Table | None:
    """One column, or None if the file is a table.

    Whether it has a header is settled by `rows`, its length.
    """
    is_csv = ".csv" in file.name.lower()
    top = file.text[:100_000].decode(errors="ignore").splitlines()[:200]
    if _is_table([line for line in top if line.strip()], purpose == "names" and not is_csv):
        return None
    words = file.lines()
    of_names = purpose in ("names", "metadata") and 2 * len(set(words[:1000])) > len(words[:1000])
    quoted = [word for word in words if '"' in word]
    if all(map(_QUOTED.fullmatch, quoted)) and (is_csv or len(quoted) == len(words)):
        words = [word[1:-1].replace('""', '"') if '"' in word else word for word in words]
    while len(words) > rows + 1 and not words[-1]:
        words.pop()
    if len(words) not in (rows, rows + 1) and (is_csv or not of_names or not words):
        return None
    first, uses = words[0], Counter(words)
    if of_names:  # every name is single, so only its looks tell a header
        titled = fold(first) in _TITLES
        may_be_title = titled or is_csv or _pattern(first) not in set(map(_pattern, words[1:1000]))
    else:
        singles = sum(count == 1 and shape(word) == shape(first) for word, count in uses.items())
        may_be_title = uses[first] == 1 and shape(first) == "word"
        titled = may_be_title and singles == 1
    if len(words) == rows + 1 and not words[-1] and not titled:
        words.pop()
    headed = titled if len(words) == rows else may_be_title or first == "0"  # pandas calls a column 0
    cells = pa.array([word or None for word in words[headed:]], pa.large_string())
    lines = np.arange(headed, len(words)) + 1
    return of_columns(
        file.name, [first.lstrip("# ")] if headed else None, [cells], lines=lines, notes=file.notes
    )


def _is_table(lines: list[str], only_tabs: bool) -> bool:
    """Whether nearly every line has a separator. A space is one only after a name of the line's own."""
    if any("\t" in line for line in lines[:1]) or any(
        sum(mark in line for line in lines) > 0.6 * len(lines) for mark in ("\t" if only_tabs else "\t,;|")
    ):
        return True
    starts = {line.split()[0] for line in lines if len(line.split()) > 1}
    return not only_tabs and len(starts) > 0.9 * len(lines)


def _pattern(word: str) -> str:
    """A word's runs of capitals, small letters and digits: "Ab12" and "Xyz3" have the same."""
    return re.sub(r"\d+", "9", re.sub(r"[A-Z]+", "A", re.sub(r"[a-z]+", "a", word)))
