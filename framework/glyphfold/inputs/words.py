"""Comparing what people type: the same word in another case or spacing, and the ways to spell a gap."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection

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
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def tidy(text: str) -> str:
    """Text without stray spaces or control characters, and with its accents composed."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def fold(text: str) -> str:
    """What is left of a word when its case, width, spacing and a closing full stop are disregarded."""
    folded = unicodedata.normalize("NFKC", tidy(text)).casefold()
    return folded.removesuffix(".") or folded


def is_gap(text: str) -> bool:
    """Whether this text, among numbers, stands for a missing one."""
    return (folded := fold(text)) in GAPS or folded in DOUBTFUL


def natural(name: object) -> str:
    """A key by which "leaf2" sorts before "leaf10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name).casefold())


def is_count(names: Collection[str]) -> bool:
    """Whether the names only count their rows or columns, from 0 or from 1."""
    return any(all(name == str(number) for number, name in enumerate(names, start)) for start in (0, 1))


def identity(word: str) -> str | float:
    """What two spellings of one category share: "Oak" and "oak ", or "1" and "1.0"."""
    folded = fold(word)
    return float(folded) if _NUMBER.fullmatch(folded) else folded
