"""Finding a font that has a text's letters, and measuring the text in it."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from PIL import ImageFont

from glyphfold.scene.marks import LONGEST_TEXT

FAMILIES = ("Open Sans", "Arial", "sans-serif")
"""Ours, and what a program that lacks it should use."""
_FONT_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    "$WINDIR/Fonts",
)


@lru_cache(20_000)
def measure_text(text: str, size: float, bold: bool) -> float:
    """The width in pixels of a text whose type is `size` pixels high."""
    text, path = typeset(text, bold)
    return font(path, size).getlength(text)


@lru_cache(64)
def font(path: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, max(size, 1))


def one_line(text: str) -> str:
    """With a space for each control character, and for each half of a surrogate pair."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text[:LONGEST_TEXT])


@lru_cache(20_000)
def typeset(text: str, bold: bool) -> tuple[str, str]:
    """The text on one line, and a font that has its letters. A letter that no font has is spelt U+XXXX."""
    text = one_line(text)
    best = own_font(bold)
    if text.isascii() or not (missing := _missing(text, best)):
        return text, best
    for path in _system_fonts():
        if len(lacking := _missing(text, path)) < len(missing):
            best, missing = path, lacking
        if not missing:
            break
    return "".join(f"[U+{ord(c):04X}]" if c in missing else c for c in text), best


@cache
def own_font(bold: bool) -> str:
    """VisPy ships it, and need not be imported for it."""
    package = find_spec("vispy")
    assert package and package.origin
    return str(Path(package.origin).parent / f"util/fonts/data/OpenSans-{'Bold' if bold else 'Regular'}.ttf")


def _missing(text: str, path: str) -> set[str]:
    face = _face(path)
    return {c for c in text if not (face and face.get_char_index(c)) and unicodedata.category(c) != "Cf"}


@lru_cache(200)
def _face(path: str) -> Any:
    import freetype

    try:
        face = freetype.Face(path)
    except freetype.FT_Exception:
        return None
    return face if face.is_scalable else None


@cache
def _system_fonts() -> list[str]:
    """Plain sans-serif faces first."""

    def found() -> Iterator[Path]:
        for folder in _FONT_FOLDERS:
            yield from Path(os.path.expandvars(folder)).expanduser().rglob("*.[ot]t[fc]")

    def plainness(path: Path) -> tuple[bool, bool, int, str]:
        name = path.stem.lower()
        styled = any(word in name for word in ("bold", "italic", "oblique", "mono", "light", "thin", "black"))
        return styled, "sans" not in name, len(name), name

    return [str(path) for path in sorted(found(), key=plainness)]
