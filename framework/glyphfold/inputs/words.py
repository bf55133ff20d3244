"""Comparing what people type: the same word in another case or spacing, and the ways to spell a gap."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from typing import Literal

GAPS = frozenset(
    {"", "?", "n/a", "n.a", "nan", "-nan", "<na>", "\\n", "(null)", "<null>", "(blank)"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#nv", "#wert!", "#zahl!", "#bezug!", "#n/d", "#valeur!"}
)
"""Folded spellings that mean a gap in any column."""

DOUBTFUL = frozenset(
    {"na", "none", "null", "nil", "nat", "missing", "unknown", "nd", "-", "--", "–", "—", "."}
)
"""Folded spellings that mean a gap among numbers, but may be the name of a category."""

_NUMBER = re.compile(r"[-+]?(\d{1,15}(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_WRITTEN_NUMBER = re.compile(
    r"[-−–+(' $€£¥.,]*\d[\d.,'’\s]*(e[-+]?\d+)?[-)%€ ]*|[-+]?inf(inity)?", re.IGNORECASE
)
_FIGURE = re.compile(r"\d[\d\W]*(T[\d\W]+Z?|[ap]m)?|[-−+]?\d[\d.,]* ?[^\d\s]{1,6}", re.IGNORECASE)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def encodable(text: str) -> str:
    """Text with any lone surrogate, as an undecodable file name leaves them, spelt as an escape."""
    return text.encode(errors="backslashreplace").decode()


def tidy(text: str) -> str:
    """Text without stray spaces or control characters, and with its accents composed."""
    text = text if text.isascii() else encodable(text)
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def fold(text: str) -> str:
    """What is left of a word when its case, width, spacing and a closing full stop are disregarded."""
    folded = unicodedata.normalize("NFKC", tidy(text)).casefold()
    return folded.removesuffix(".") or folded


def is_gap(text: str) -> bool:
    """Whether this text, among numbers, stands for a missing one."""
    return (folded := fold(text)) in GAPS or folded in DOUBTFUL


def shape(cell: str) -> Literal["gap", "number", "figure", "word"]:
    """What a cell looks like. A figure is a date, a range, or a number with a unit."""
    if _WRITTEN_NUMBER.fullmatch(cell):
        return "number"
    return "figure" if _FIGURE.fullmatch(cell) else "gap" if is_gap(cell) else "word"


def is_count(names: Collection[str]) -> bool:
    """Whether the names only count their rows or columns, from 0 or from 1."""
    return any(all(name == str(number) for number, name in enumerate(names, start)) for start in (0, 1))


def identity(word: str) -> str | float:
    """What two spellings of one category share: "Oak" and "oak ", or "1" and "1.0"."""
    folded = fold(word)
    return float(folded) if _NUMBER.fullmatch(folded) else folded
