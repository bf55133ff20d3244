"""Words on a panel: rows' names that never overlap, and class centres."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from glyphfold.dataset import Array
from glyphfold.scene.marks import Pen
from glyphfold.scene.model import MapLabel
from glyphfold.scene.palette import Color, Theme
from glyphfold.scene.projection import Projection
from glyphfold.scene.shapes import COMPASS, SHAPES
from glyphfold.scene.style import Style

_NAME_TYPE = 11.5
_CELL = 3
_LONGEST = 160


def mark_centre(pen: Pen, point: Array, color: Color, theme: Theme, size: float = 12) -> None:
    """A four-pointed star, which no class has."""
    for radius, fill in ((size * 1.35, theme.paper), (size, theme.ink)):
        pen.polygon(point + COMPASS * radius * pen.scale, fill)
    pen.polygon(point + SHAPES["circle"] * 0.3 * size * pen.scale, color)


class Labels:
    """Writes on one panel, and remembers the space that is taken."""

    def __init__(self, pen: Pen, projection: Projection, style: Style) -> None:
        self._pen, self._projection, self._style, self._cell = pen, projection, style, _CELL * pen.scale
        self._taken = np.zeros([int(side / self._cell) for side in projection.size[::-1]], bool)

    def centres(self, centres: Sequence[MapLabel]) -> None:
        """A star and a name for each."""
        pen, theme = self._pen, self._style.theme
        shown = self._in_view(centres)
        for label, point in shown:
            mark_centre(pen, point, label.color, theme)
            self._claim(point, 14 * pen.scale, 14 * pen.scale)
        for label, point in shown:
            self._write(point, label.text, 13, theme.ink, 12 * pen.scale, bold=True)

    def names(self, rows: Array, names: Array, glyph_width: float) -> Array:
        """Write as many of these rows' names as fit, earlier ones first, and return those rows."""
        style, theme = self._style, self._style.theme
        colors = style.colors(rows) * 0.6 + np.multiply(theme.ink, 0.4)
        if not style.channels["color"].title:
            colors[:] = theme.ink
        gap = glyph_width / 2 + 2 * self._pen.scale
        points = self._projection.of_rows(rows)[:, :2]
        for point in points if len(rows) <= 300 else ():
            self._claim(point, gap / 2, gap / 2)
        written = [
            self._write(point, str(names[row]), _NAME_TYPE, tuple(color), gap)
            for row, point, color in zip(rows, points, colors.astype(int).tolist(), strict=True)
        ]
        return np.asarray(rows[np.array(written, bool)])

    def _in_view(self, labels: Sequence[MapLabel]) -> list[tuple[MapLabel, Array]]:
        shown = self._style.keys["color"].shown
        points = self._projection.of_points(np.reshape([label.point for label in labels], (-1, 3)))[:, :2]
        return [
            (label, point)
            for label, point in zip(labels, points, strict=True)
            if (label.code < 0 or shown[label.code + 1])
            and (point > 0).all()
            and (point < self._projection.size).all()
        ]

    def _write(
        self, point: Array, text: str, size: float, color: tuple[int, ...], gap: float, bold: bool = False
    ) -> bool:
        pen = self._pen
        text = pen.fitted(text, _LONGEST * pen.scale, size, bold)
        width, height = pen.width(text, size, bold), size * pen.scale
        beside, over = gap + self._cell + width / 2, gap + self._cell + height / 2
        for right, down in ((beside, 0), (-beside, 0), (0, -over), (0, over)):
            x, y = point[0] + right, point[1] + down
            if self._claim(np.array([x, y]), width + 2 * pen.scale, height):
                pen.text(x, y, text, size, color, bold=bold, align=0.5, halo=self._style.theme.paper)
                return True
        return False

    def _claim(self, middle: Array, width: float, height: float) -> bool:
        x, y = middle.tolist()
        left, right = int((x - width / 2) // self._cell), int((x + width / 2) // self._cell) + 1
        top, bottom = int((y - height / 2) // self._cell), int((y + height / 2) // self._cell) + 1
        if min(left, top) < 0 or bottom > self._taken.shape[0] or right > self._taken.shape[1]:
            return False
        cells = self._taken[top:bottom, left:right]
        if free := not cells.any():
            cells[:] = True
        return free
