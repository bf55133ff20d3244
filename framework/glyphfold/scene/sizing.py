"""How wide glyphs are. Shaders, vector files and picking all take their widths from here."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from glyphfold.scene.style import SIZES, Style

_SHELL_GROWTH = 1.2
SMALLEST_SHAPE = 3.5
_RING_INK = 0.02
"""Rings may grow until they cover this share of a crowd, however few they are."""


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


def size_rule(style: Style, rows: int, side: float) -> SizeRule:
    """For a panel whose shorter side is `side` at scale 1."""
    if (fixed := style.choices.glyph_size) and style.glyph != "picture":
        return SizeRule(0, fixed, fixed)
    least = max(1, (1e6 / rows) ** 0.22)  # a tight crowd must not make its strays invisible
    gain = 1.75 if style.regions or style.glyph == "picture" else 2.1  # names or pictures must stand out
    return SizeRule(gain, least, min(11, 5 + side / 80) if style.glyph == "shape" else 6)


def picture_rule(style: Style, tile: int, side: float) -> SizeRule:
    """For pictures whose longer side has `tile` pixels."""
    if fixed := style.choices.glyph_size:
        return SizeRule(0, fixed, fixed)
    return SizeRule(7, float(np.clip(min(tile, side / 22), 16, 28)), 96)


def glyph_sizes(
    style: Style, rule: SizeRule, side: float, rows: int, errors: int, scale: float
) -> GlyphSizes:
    """For rows that are as crowded as if they filled a square of `side` pixels, at scale 1.

    Rings are large where they hide nothing. In a crowd they are little larger than other glyphs, so that
    errors take up their true share of it.
    """
    errors, alone = max(1, errors), style.choices.errors_only
    width = ringed = rule.width(side / np.sqrt(errors if alone else rows))
    overlap = (errors if alone else rows) * (width / side) ** 2
    if style.ringed:
        largest = 2.1 * width if rule.least == rule.most else float(np.clip(2.1 * width, 9.5, 19))
        fair = width * float(np.interp(overlap, (0.06, 0.4), (2.1, np.interp(width, (3, 7), (1, 1.4)))))
        ringed = max(width, min(largest, max(fair, side * np.sqrt((1 if alone else _RING_INK) / errors))))
    rim = min(0.7, 0.09 * width) if width > 5 or not style.regions else 0
    widths = tuple(scale * w for w in (width, width * (_SHELL_GROWTH if style.choices.shell else 1), ringed))
    rims = tuple(
        scale * r for r in (rim, max(1.5 * rim, 0.17 * width), max(0.15 * ringed, min(1.6, ringed / 5)))
    )
    widest = max(widths) * (SIZES[1] if "size" in style.channels else 1)
    return GlyphSizes(widths, rims, widest, widest < SMALLEST_SHAPE, overlap)
