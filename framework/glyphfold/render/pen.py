"""Smooth text and small marks on a picture. Text is only ever drawn, never read as markup."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from glyphfold.dataset import Array
from glyphfold.render.palette import Color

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
_LONGEST_TEXT = 400


class Pen:
    """Places are in pixels. The sizes of type are multiplied by `scale`."""

    def __init__(self, image: Image.Image, scale: float) -> None:
        self.image, self.scale = image, scale

    def width(self, text: str, size: float, bold: bool = False) -> float:
        return _width(text, size * self.scale, bold)

    def fitted(self, text: str, room: float, size: float, bold: bool = False) -> str:
        """The text, with its middle left out if it is wider than `room`: names often differ at the end."""
        short, kept = text, min(len(text), _LONGEST_TEXT)
        while kept > 0 and (width := self.width(short, size, bold)) > room + 0.5:
            kept = min(kept - 1, int(kept * max(room, 0) / width))
            short = text[: kept - kept // 3] + "…" + text[len(text) - kept // 3 :] if kept else ""
        return short

    def wrapped(self, text: str, room: float, size: float, most: int) -> list[str]:
        """At most `most` lines."""
        lines: list[str] = []
        for word in text.split():
            if lines and (len(lines) == most or self.width(f"{lines[-1]} {word}", size) <= room):
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return [self.fitted(line, room, size) for line in lines]

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        color: Color,
        *,
        bold: bool = False,
        align: float = 0,
        halo: Color | None = None,
    ) -> float:
        """Write with the line's middle at `y`, and return the width. `align` is 0 for left to 1 for right."""
        width = self.width(text, size, bold)
        mask, margin = _lettering(text, size * self.scale, bold)
        corner = round(x - align * width) - margin, round(y - mask.height / 2)
        if halo:
            self.image.paste(halo, corner, _halo(text, size * self.scale, bold))
        self.image.paste(color, corner, mask)
        return width

    def polygon(self, corners: Array, color: Color) -> None:
        low = np.floor(corners.min(axis=0)).astype(int)
        width, height = np.ceil(corners.max(axis=0)).astype(int) - low + 1
        mask = Image.new("L", (4 * width, 4 * height))
        ImageDraw.Draw(mask).polygon(((corners - low) * 4 - 0.5).ravel().tolist(), 255)
        self.image.paste(color, tuple(low.tolist()), mask.reduce(4))

    def strokes(self, paths: list[Array], color: Color, width: float) -> None:
        """Lines through each path's points."""
        every = np.vstack(paths)
        low = np.clip(every.min(axis=0) - width - 1, 0, self.image.size).astype(int)
        across, down = np.clip(every.max(axis=0) + width + 2, 0, self.image.size).astype(int) - low + 1
        mask = Image.new("L", (2 * across, 2 * down))
        for path in paths:
            points = np.clip((path - low) * 2, -1e7, 1e7).ravel().tolist()
            ImageDraw.Draw(mask).line(points, 255, max(1, round(2 * width)))
        self.image.paste(color, tuple(low.tolist()), mask.reduce(2))

    def border(self, box: tuple[float, float, float, float], color: Color) -> None:
        ImageDraw.Draw(self.image).rectangle(box, outline=color, width=max(1, round(0.8 * self.scale)))


@lru_cache(20_000)
def _width(text: str, size: float, bold: bool) -> float:
    text, path = _typeset(text, bold)
    return _font(path, size).getlength(text)


@lru_cache(2000)
def _lettering(text: str, size: float, bold: bool) -> tuple[Image.Image, int]:
    margin = ceil(size / 3)
    mask = Image.new("L", (ceil(_width(text, size, bold)) + 2 * margin, 2 * ceil(size)))
    text, path = _typeset(text, bold)
    ImageDraw.Draw(mask).text((margin, round(ceil(size) + 0.36 * size)), text, 255, _font(path, size), "ls")
    return mask, margin


@lru_cache(2000)
def _halo(text: str, size: float, bold: bool) -> Image.Image:
    blurred = _lettering(text, size, bold)[0].filter(ImageFilter.GaussianBlur(size / 9))
    return blurred.point([min(240, 8 * level) for level in range(256)])


@lru_cache(64)
def _font(path: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, max(size, 1))


@lru_cache(20_000)
def _typeset(text: str, bold: bool) -> tuple[str, str]:
    """The text on one line, and a font that has its letters. A letter that no font has is spelt U+XXXX."""
    text = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text[:_LONGEST_TEXT])
    best = str(files("vispy") / "util" / "fonts" / "data" / f"OpenSans-{'Bold' if bold else 'Regular'}.ttf")
    if text.isascii() or not (missing := _missing(text, best)):
        return text, best
    for path in _system_fonts():
        if len(lacking := _missing(text, path)) < len(missing):
            best, missing = path, lacking
        if not missing:
            break
    return "".join(f"[U+{ord(c):04X}]" if c in missing else c for c in text), best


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
