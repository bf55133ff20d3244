"""What is put over a panel's rows without overlap: names of places and of rows, pictures, class centres."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from glyphfold.dataset import Array
from glyphfold.scene.marks import Box, Pen, Picture
from glyphfold.scene.model import MapLabel
from glyphfold.scene.palette import Color, Theme, legible
from glyphfold.scene.projection import Projection
from glyphfold.scene.shapes import COMPASS, SHAPES
from glyphfold.scene.style import RING, Style

ZOOM_PER_LEVEL = 2.2
_NAME_TYPE = 11.5
_PANEL_SIDES, _SMALLEST_TYPE, _LARGEST_TYPE = (180, 560), (9, 10.5), (9.5, 15)
"""The names of the smallest and largest places, on a small and on a large panel."""
_LEADING = 1.14
_CELL = 2
_LONGEST = 160
_REACHES = np.repeat([0, 0.5, 1, 1.5, 2.1, 2.8, 3.6, 4.5], [1, *[16] * 7])
_TURNS = 2 * np.pi * np.arange(len(_REACHES)) / 16
"""Where a name is tried: so many lines of text from its place, in these directions."""
_ASTRAY = 3
"""A name goes so many lines of text further to keep off rows that it does not name."""
_GLYPH_CELLS, _LEAST_SEEN = 3, 0.15
"""In 3D a name needs this share of its rows not to be behind others, in squares of so many cells."""
_COUNTED = 8000
_FEW_ROWS = 1000
"""Where there are no more than this, a name keeps off every row if it can."""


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
            self._claim(point[0], point[1], 14 * pen.scale, 14 * pen.scale)
        for label, point in shown:
            self._write_beside(point, label.text, 13, theme.ink, 12 * pen.scale, bold=True)

    def places(self, labels: Sequence[MapLabel]) -> None:
        """The names of classes or regions, large places first. Zooming in brings a finer level."""
        projection = self._projection
        if not labels:
            return
        finer = int(max(0, np.log(projection.camera.zoom) / np.log(ZOOM_PER_LEVEL)))
        level = min(self._style.choices.level + finer, max(label.level for label in labels))
        shown = self._in_view([label for label in labels if label.level == level])
        most = max((label.rows for label, _ in shown), default=1)
        side = min(projection.size) / self._pen.scale
        sizes = [np.interp(side, _PANEL_SIDES, ends) for ends in (_SMALLEST_TYPE, _LARGEST_TYPE)]
        frame = projection.frame
        counted = np.flatnonzero(self._style.in_color(frame.sample_rows[:_COUNTED]))
        points = projection.of_points(frame.sample[counted])
        cells = points[:, :2] // self._cell
        crowd = self._rows_above_and_left(cells)
        on_top = counted if frame.flat else counted[_in_front(cells // _GLYPH_CELLS, points[:, 2])]
        for label, point in sorted(shown, key=lambda pair: -pair[0].rows):
            size = round(2 * float(np.interp(np.sqrt(label.rows / most), (0.2, 1), sizes))) / 2
            members = cells
            if label.members is not None:
                members = cells[label.members[counted] & label.members[on_top]]
                if len(members) < _LEAST_SEEN * np.count_nonzero(label.members[counted]):
                    continue
            self._write_place(label, point, size * (1.35 if len(label.text) < 3 else 1), crowd, members)

    def names(self, rows: Array, names: Array, glyph_width: float) -> Array:
        """Write as many of these rows' names as fit, earlier ones first, and return those rows."""
        style, theme = self._style, self._style.theme
        colors = style.colors(rows) * 0.6 + np.multiply(theme.ink, 0.4)
        if not style.channels["color"].title:
            colors[:] = theme.ink
        gap = glyph_width / 2 + 2 * self._pen.scale
        points = self._projection.of_rows(rows)[:, :2]
        for point in points if len(rows) <= 300 else ():
            self._claim(point[0], point[1], gap / 2, gap / 2)
        written = [
            self._write_beside(point, str(names[row]), _NAME_TYPE, tuple(color), gap)
            for row, point, color in zip(rows, points, colors.astype(int).tolist(), strict=True)
        ]
        return np.asarray(rows[np.array(written, bool)])

    def pictures(self, rows: Array, pictures: Array, width: float, wrong_share: float) -> dict[int, Picture]:
        """As many of these rows' pictures as fit, earlier ones first.

        Errors gather between the classes, where there is most space, so they are held to their true share.
        """
        style, scale, found = self._style, self._pen.scale, dict[int, Picture]()
        across, down = np.multiply(pictures.shape[2:0:-1], width / max(pictures.shape[1:3])).tolist()
        frame = min(0.06 * width, 3 * scale) if style.channels["color"].title else 0
        wrong = style.outlines(rows) == RING
        rings = style.colors(rows, "mistake" if style.ringed else "color").tolist()
        points, colors, errors = self._projection.of_rows(rows).tolist(), style.colors(rows).tolist(), 0
        for at, row in enumerate(rows.tolist()):
            (x, y, _), frames = points[at], [(tuple(colors[at]), frame)] if frame else []
            if wrong[at]:
                if errors / (len(found) + 1) > wrong_share:
                    continue
                frames = [(tuple(rings[at]), 0.09 * width), (style.theme.paper, 0.03 * width), *frames]
            if box := self._claim(x, y, across, down):
                found[row], errors = Picture(box, pictures[row], tuple(frames)), errors + wrong[at]
        return found

    def _in_view(self, labels: Sequence[MapLabel]) -> list[tuple[MapLabel, Array]]:
        points = self._projection.of_points(np.reshape([label.point for label in labels], (-1, 3)))[:, :2]
        inside = np.minimum(points, self._projection.size - points).min(axis=1) > 0
        return [(label, point) for label, point, seen in zip(labels, points, inside, strict=True) if seen]

    def _rows_above_and_left(self, cells: Array) -> Array:
        """For each corner of the grid, how many of the rows in these cells (a summed-area table)."""
        (x, y), (down, across) = cells.T, self._taken.shape
        inside = (x >= 0) & (x < across) & (y >= 0) & (y < down)
        cells = ((y[inside] + 1) * (across + 1) + x[inside] + 1).astype(np.intp)
        counts = np.bincount(cells, minlength=(down + 1) * (across + 1)).reshape(down + 1, across + 1)
        return counts.cumsum(axis=0).cumsum(axis=1)

    def _write_place(self, label: MapLabel, point: Array, size: float, crowd: Array, members: Array) -> None:
        """Near its place, where it hides little of it; with a line to the place if that is not plain.

        `members` are the cells where its rows are seen. Over other rows, it would be read as their name.
        """
        pen, theme, total = self._pen, self._style.theme, len(self._projection.frame.positions)
        lines = _lines(pen, label.text, size)
        line, radius = _LEADING * size * pen.scale, label.radius * self._projection.pixels
        width = max((pen.width(text, size, True) for text in lines), default=0)
        half = np.array([width / 2 + 4 * pen.scale, line * len(lines) / 2 + 1.5 * pen.scale])
        steps = line * _REACHES[:, None] + half * np.minimum(_REACHES / 1.5, 1)[:, None] * (0.8, 0.5)
        inset = half + 2 * self._cell
        places = point + steps * np.column_stack([np.sin(_TURNS), -np.cos(_TURNS)])
        places = np.clip(places, inset, np.maximum(self._projection.size - inset, inset))
        low, high = (
            np.clip((places + side * (half + 2 * pen.scale)) // self._cell, 0, self._taken.shape[::-1])
            .astype(int)
            .T
            for side in (-1, 1)
        )
        hidden = (
            crowd[high[1], high[0]] - crowd[low[1], high[0]] - crowd[high[1], low[0]] + crowd[low[1], low[0]]
        )
        own = max(1, label.rows * min(1, _COUNTED / total))
        within = [(members[:, [side]] >= low[side]) & (members[:, [side]] < high[side]) for side in (0, 1)]
        astray = hidden > 4 * np.count_nonzero(within[0] & within[1], axis=0) + 2 + 0.003 * own
        costs = _REACHES + hidden * (1.2 if total <= _FEW_ROWS else 7 / own) + _ASTRAY * astray
        tried = np.argsort(costs, kind="stable")
        for at in tried[hidden[tried] <= 0.45 * own]:  # a name must not bury its place
            x, y = places[at].tolist()
            if not self._free(box := (x - half[0], y - half[1], x + half[0], y + half[1])):
                continue
            end = np.clip(point, box[:2], box[2:])
            length = float(np.hypot(*(end - point)))
            leader = np.linspace(end, point, 2 + int(length / self._cell))
            short = 0.3 * radius if astray[at] else radius
            far = length > 2 * short + 7 * pen.scale
            leader = leader[: int(len(leader) * (1 - short / length)) if far else 0]
            cells = tuple(
                np.minimum(leader // self._cell, np.subtract(self._taken.shape[::-1], 1)).astype(int).T[::-1]
            )
            if self._taken[cells].any():
                continue
            self._claim(x, y, *2 * half)
            self._taken[cells], color = True, legible(label.color, theme)
            if len(leader):
                pen.strokes([leader[[0, -1]]], color, 0.8 * pen.scale)
            for number, text in enumerate(lines):
                middle = y + line * (number - (len(lines) - 1) / 2)
                pen.text(x, middle, text, size, color, bold=True, align=0.5, halo=theme.paper)
            return

    def _write_beside(
        self, point: Array, text: str, size: float, color: Color, gap: float, bold: bool = False
    ) -> bool:
        pen = self._pen
        text = pen.fitted(text, _LONGEST * pen.scale, size, bold)
        width, height = pen.width(text, size, bold), size * pen.scale
        beside, over = gap + self._cell + width / 2, gap + self._cell + height / 2
        for right, down in ((beside, 0), (-beside, 0), (0, -over), (0, over)):
            x, y = point[0] + right, point[1] + down
            if self._claim(x, y, width + 2 * pen.scale, height):
                pen.text(x, y, text, size, color, bold=bold, align=0.5, halo=self._style.theme.paper)
                return True
        return False

    def _claim(self, x: float, y: float, width: float, height: float) -> Box | None:
        """The box about a point, if it was free."""
        box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        if not self._free(box):
            return None
        left, top, right, bottom = (int(side // self._cell) for side in box)
        self._taken[top : bottom + 1, left : right + 1] = True
        return box

    def _free(self, box: Box) -> bool:
        left, top, right, bottom = (int(side // self._cell) for side in box)
        if min(left, top) < 0 or bottom >= self._taken.shape[0] or right >= self._taken.shape[1]:
            return False
        return not (self._taken[top, left] or self._taken[top : bottom + 1, left : right + 1].any())


def _in_front(squares: Array, nearness: Array) -> Array:
    """For each point, the nearest one in its square."""
    order = np.argsort(-nearness, kind="stable")
    keys = squares[:, 0] + 1j * squares[:, 1]
    distinct, first = np.unique(keys[order], return_index=True)
    return np.asarray(order[first][np.searchsorted(distinct, keys)])


def _lines(pen: Pen, text: str, size: float) -> list[str]:
    """At most three, broken after commas if the parts are short enough. A last part is dropped, not cut."""
    usual, parts = 9 * size * pen.scale, re.split("(?<=,) ", text)
    if len(parts) > 3 or any(pen.width(part, size, True) > 1.6 * usual for part in parts):
        lines = pen.wrapped(text, 1.25 * usual, size, 3, bold=True)
        cut = len(parts) > 1 and "…" in lines[-1]
        return _lines(pen, text.rpartition(", ")[0], size) if cut else lines
    lines = parts[:1]
    for part in parts[1:]:
        joined = f"{lines[-1]} {part}"
        lines[-1:] = [joined] if pen.width(joined, size, True) <= usual else [lines[-1], part]
    return lines
