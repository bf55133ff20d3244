"""How wide glyphs are. Shaders, vector files and picking all take their widths from here."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from glyphfold.scene.style import SIZES, Style

_SHELL_GROWTH = 1.2
_SMALLEST_SHAPE = 3.5


@dataclass(frozen=True)
class SizeRule:
    """A glyph's width at scale 1, where rows lie `spacing` pixels apart."""

    gain: float
    least: float
    most: float

    def width(self, spacing: float) -> float:
        return float(min(max(self.gain * spacing**0.5, self.least), self.most))


@dataclass(frozen=True)
class GlyphSizes:
    """In pixels. `widths` and `rims` have an entry for each outline: plain, shell and ring."""

    widths: tuple[float, ...]
    rims: tuple[float, ...]
    widest: float
    """No glyph is wider, whatever its size shows."""
    dots: bool
    """The glyphs are too small for a shape to be made out, so plain dots will do."""
    overlap: float
    """How many glyphs lie on top of each other at a typical row."""


def size_rule(style: Style, rows: int, side: float, tile: int) -> SizeRule:
    """For a panel whose shorter side is `side` at scale 1."""
    if fixed := style.choices.glyph_size:
        return SizeRule(0, fixed, fixed)
    if style.glyph == "picture":
        return SizeRule(7.5, float(np.clip(tile, 16, 25)), 96)
    least = max(1, (1e6 / rows) ** 0.22)  # a tight crowd must not make its strays invisible
    return SizeRule(2.5, least, 6 if style.glyph == "text" else min(11, 5 + side / 80))


def glyph_sizes(
    style: Style, rule: SizeRule, side: float, rows: int, errors: int, scale: float
) -> GlyphSizes:
    """For rows that are as crowded as if they filled a square of `side` pixels, at scale 1."""
    errors, pictures = max(1, errors), style.glyph == "picture"
    width = ringed = rule.width(side / np.sqrt(errors if style.choices.errors_only else rows))
    if style.ringed:
        ringed = 1.35 * width if pictures else 2.1 * width
        if not pictures and not style.choices.glyph_size:
            ringed = min(ringed, 19) if width > 4.5 else max(width, min(9.5, side / np.sqrt(errors)))
    rim = (0.5 if style.channels["color"].title else 0.8) if pictures else min(0.8, 0.11 * width)
    widths = tuple(scale * w for w in (width, width * (_SHELL_GROWTH if style.choices.shell else 1), ringed))
    rims = tuple(scale * r for r in (rim, max(1.5 * rim, 0.17 * width), (0.1 if pictures else 0.15) * ringed))
    widest = max(widths) * (SIZES[1] if "size" in style.channels else 1)
    dots = not pictures and widest < _SMALLEST_SHAPE
    return GlyphSizes(widths, rims, widest, dots, rows * (width / side) ** 2)
