"""Words on a panel: rows' names that never overlap, and class centres."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from glyphfold.dataset import Array
from glyphfold.render.look import Look
from glyphfold.render.palette import Color, Theme
from glyphfold.render.pen import Pen
from glyphfold.render.shapes import COMPASS, SHAPES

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

    def __init__(self, pen: Pen, look: Look) -> None:
        self._pen, self._look, self._cell = pen, look, _CELL * pen.scale
        self._taken = np.zeros((int(pen.image.height / self._cell), int(pen.image.width / self._cell)), bool)

    def centres(self, centres: Mapping[str, Array]) -> None:
        """A mark for each named point, in the colour of the class of that name."""
        pen, style, projection = self._pen, self._look.style, self._look.projection
        key = style.keys["color"]
        names = key.channel.categories.names if key.channel.categories else ()
        codes = {name: code + 1 for code, name in enumerate(names)}
        points = projection.of_points(projection.frame.place(np.array(list(centres.values()))))[:, :2]
        shown = [
            (name, point)
            for name, point in zip(centres, points, strict=True)
            if (name not in codes or key.shown[codes[name]])
            and (point > 0).all()
            and (point < projection.size).all()
        ]
        for name, point in shown:
            color = tuple(key.colors[codes[name]].tolist()) if name in codes else style.theme.ink
            mark_centre(pen, point, color, style.theme)
            self._claim(point, 14 * pen.scale, 14 * pen.scale)
        for name, point in shown:
            self._write(point, name, 13, style.theme.ink, 12 * pen.scale, bold=True)

    def names(self, rows: Array, names: Array) -> Array:
        """Write as many of these rows' names as fit, earlier ones first, and return those rows."""
        look, theme = self._look, self._look.style.theme
        colors = look.style.colors(rows) * 0.6 + np.multiply(theme.ink, 0.4)
        if not look.style.channels["color"].title:
            colors[:] = theme.ink
        gap = look.widths[0] / 2 + 2 * self._pen.scale
        points = look.projection.of_rows(rows)[:, :2]
        for point in points if len(rows) <= 300 else ():
            self._claim(point, gap / 2, gap / 2)
        written = [
            self._write(point, str(names[row]), _NAME_TYPE, tuple(color), gap)
            for row, point, color in zip(rows, points, colors.astype(int).tolist(), strict=True)
        ]
        return np.asarray(rows[np.array(written, bool)])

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
                pen.text(x, y, text, size, color, bold=bold, align=0.5, halo=self._look.style.theme.paper)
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
