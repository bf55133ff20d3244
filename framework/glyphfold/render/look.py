"""How a panel's rows are drawn at one moment: the camera, the style, and the glyphs' widths."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from glyphfold.dataset import Array
from glyphfold.render.atlas import Atlas
from glyphfold.render.framing import Projection
from glyphfold.render.glyphs import SHELL_GROWTH, Source
from glyphfold.render.style import SIZES, Style

_SMALLEST_SHAPE = 3.5


@dataclass(frozen=True)
class Look:
    """All that decides a picture, but for the rows."""

    projection: Projection
    style: Style
    widths: tuple[float, float]
    """Pixels across a glyph, and across a ringed one."""
    scale: float
    pictures: Atlas | None
    former: Source | None = None
    """Where the rows are moving from."""
    moved: float = 1.0

    @property
    def layers(self) -> float:
        """How many glyphs lie on top of each other at a typical row."""
        frame = self.projection.frame
        return len(frame.positions) * (self.widths[0] / self.projection.pixels) ** 2 / frame.area

    @property
    def dots(self) -> bool:
        """No shape could be made out, and a plain dot is much quicker."""
        return self.pictures is None and self.widest < _SMALLEST_SHAPE

    @property
    def widest(self) -> float:
        """No glyph is wider."""
        roles = self.style.channels
        return (
            max(self.widths)
            * (SIZES[1] if "size" in roles else 1)
            * (SHELL_GROWTH if "shell" in roles else 1)
        )

    def footprints(self, rows: Array) -> tuple[Array, Array]:
        """Each row's width and layer, the lowest on top, as the vertex shader works them out."""
        channels = self.style.channels
        widths, layers = np.full(len(rows), self.widths[0]), np.full(len(rows), 2)
        if "shell" in channels:
            shell = channels["shell"].codes(rows) > 0
            widths[shell], layers[shell] = SHELL_GROWTH * self.widths[0], 1
        if self.style.ringed:
            wrong = channels["mistake"].codes(rows) >= 0
            widths[wrong], layers[wrong] = self.widths[1], 1
        if size := channels.get("size"):
            widths *= np.interp(size.codes(rows), (0, max(1, size.levels - 1)), SIZES)
        if "selected" in channels:
            layers = np.where(channels["selected"].codes(rows) > 0, layers - 1, 3)
        return widths, layers
