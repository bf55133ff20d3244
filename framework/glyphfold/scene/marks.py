"""Words and small figures as plain data, and the pen that lists them. Text is never read as markup."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from glyphfold.dataset import Array
from glyphfold.scene.palette import Color

Measure: TypeAlias = Callable[[str, float, bool], float]
"""The width in pixels of a text, given its size in pixels and whether it is bold."""
Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, right and bottom."""

LONGEST_TEXT = 400


@dataclass(frozen=True)
class Text:
    """One line, with its middle at `y`. `align` runs from 0, for its left end at `x`, to 1."""

    x: float
    y: float
    text: str
    size: float
    color: Color
    bold: bool = False
    align: float = 0
    halo: Color | None = None
    upright: bool = False
    """It reads upwards, and is centred on `x` and `y`."""


@dataclass(frozen=True, eq=False)
class Polygon:
    corners: Array
    color: Color


@dataclass(frozen=True, eq=False)
class Strokes:
    """Lines through each path's points."""

    paths: list[Array]
    color: Color
    width: float


@dataclass(frozen=True)
class Border:
    """A line just inside a box, whose last pixels are at its right and bottom."""

    box: Box
    color: Color
    width: float


@dataclass(frozen=True, eq=False)
class Picture:
    """Pixels stretched over a box: a row's picture, or a colour bar."""

    box: Box
    pixels: Array
    frames: tuple[tuple[Color, float], ...] = ()
    """The colour and width of each frame within the box, outermost first."""


Mark: TypeAlias = Text | Polygon | Strokes | Border | Picture


def estimate_width(text: str, size: float, bold: bool) -> float:
    """A `Measure` that needs no font, for a back end that sets its own text."""
    return len(text) * size * (0.6 if bold else 0.55)


class Pen:
    """Adds to a list of `marks`. Places are in pixels. The sizes of type are multiplied by `scale`."""

    def __init__(self, measure: Measure, scale: float, marks: list[Mark] | None = None) -> None:
        self.measure, self.scale = measure, scale
        self.marks = [] if marks is None else marks

    def width(self, text: str, size: float, bold: bool = False) -> float:
        return self.measure(text, size * self.scale, bold)

    def fitted(self, text: str, space: float, size: float, bold: bool = False) -> str:
        """The text, with its middle left out if it is wider than `space`: names often differ at the end."""
        short, kept = text, min(len(text), LONGEST_TEXT)
        while kept > 0 and (width := self.width(short, size, bold)) > space + 0.5:
            kept = min(kept - 1, int(kept * max(space, 0) / width))
            short = text[: kept - kept // 3] + "…" + text[len(text) - kept // 3 :] if kept else ""
        return short

    def wrapped(self, text: str, space: float, size: float, most: int, bold: bool = False) -> list[str]:
        """At most `most` lines. A word too long for a line is broken."""
        lines: list[str] = []
        for word in text.split():
            if lines and (len(lines) == most or self.width(f"{lines[-1]} {word}", size, bold) <= space):
                lines[-1] += f" {word}"
                continue
            lines.append(word)
            while len(lines) < most and (width := self.width(lines[-1], size, bold)) > space > 0:
                end = max(1, int(min(len(lines[-1]), LONGEST_TEXT) * 0.9 * space / width))
                lines[-1:] = lines[-1][:end], lines[-1][end:]
        return [self.fitted(line, space, size, bold) for line in lines]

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
        upright: bool = False,
    ) -> float:
        """Add a `Text`, and return its width."""
        if text:
            self.marks.append(Text(x, y, text, size * self.scale, color, bold, align, halo, upright))
        return self.width(text, size, bold)

    def polygon(self, corners: Array, color: Color) -> None:
        self.marks.append(Polygon(corners, color))

    def strokes(self, paths: list[Array], color: Color, width: float) -> None:
        self.marks.append(Strokes(paths, color, width))

    def dotted(self, start: Array, end: Array, color: Color) -> None:
        """Short dashes from one point to another."""
        count = int(np.clip(np.hypot(*(end - start)) / (5.5 * self.scale), 2, 2000))
        shares = (np.arange(count)[:, None] + (0.25, 0.75)) / count
        self.strokes(list(start + shares[..., None] * (end - start)), color, self.scale)

    def border(self, box: Box, color: Color) -> None:
        self.marks.append(Border(box, color, max(1, round(0.8 * self.scale))))

    def picture(self, box: Box, pixels: Array, frames: tuple[tuple[Color, float], ...] = ()) -> None:
        self.marks.append(Picture(box, pixels, frames))
