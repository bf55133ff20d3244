"""The row in focus: its neighbours, found on another thread, and the marks and card that show them."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from itertools import product
from typing import TypeAlias

import numpy as np
from PIL import Image

from glyphfold.dataset import Array
from glyphfold.errors import GlyphfoldError
from glyphfold.render.painting import paint
from glyphfold.scene.figure import Figure
from glyphfold.scene.marks import Pen
from glyphfold.scene.panel import Panel
from glyphfold.scene.shapes import CIRCLE_RADIUS, SHAPES
from glyphfold.viewer import picking, rows

Neighbors: TypeAlias = Callable[[int, int], Array]

NEIGHBORS = 10
_RING = np.vstack([SHAPES["circle"], SHAPES["circle"][:1]]) / CIRCLE_RADIUS
_CROSS = np.array([[(-3.5, -3.5), (3.5, 3.5)], [(-3.5, 3.5), (3.5, -3.5)]])
_CARD, _PAD, _LINE, _PICTURE = 232, 9, 17, 64


@dataclass(frozen=True)
class Neighborhood:
    true: Array = field(default_factory=lambda: np.zeros(0, int))
    """The rows nearest in the data."""
    false: dict[Panel, Array] = field(default_factory=dict)
    """The rows nearest in each layout that are not among them."""
    problem: str = ""


class Focus:
    """A hovered or clicked row."""

    def __init__(self, figure: Figure, row: int, neighbors: Neighbors | None, worker: Executor) -> None:
        self.row, self._figure, self._data = row, figure, figure.results.data
        self.search = worker.submit(self._find, neighbors, list(figure.panels))

    @property
    def near(self) -> Neighborhood:
        """Empty until the search is done."""
        return self.search.result() if self.search.done() else Neighborhood()

    def mark(self, page: Image.Image) -> None:
        """In every panel: lines to the true neighbours, and a cross on each false one."""
        near, theme, scale = self.near, self._figure.theme, self._figure.scale
        for panel in self._figure.panels:
            box = (*panel.corner, panel.corner[0] + panel.size[0], panel.corner[1] + panel.size[1])
            pen, projection = Pen(self._figure.measure, scale), panel.projection()
            radius = 0.6 * panel.sizes().widths[0] + 4 * scale
            here, *true = projection.of_rows(np.r_[self.row, near.true])[:, :2]
            false = projection.of_rows(near.false.get(panel, near.true[:0]))[:, :2]
            crosses = [point + stroke * scale for point in false for stroke in _CROSS]
            lines = [np.array([here, point]) for point in true] + [
                point + _RING * 1.5 * scale for point in true
            ]
            for paths, color, width in (
                (lines, theme.ink, 1.3),
                (crosses, theme.warning, 2),
                ([here + _RING * radius], theme.ink, 2),
            ):
                if paths:
                    pen.strokes(paths, theme.paper, (width + 2) * scale)
                    pen.strokes(paths, color, width * scale)
            page.paste(paint(page.crop(box), pen.marks), panel.corner)

    def card(self, page: Image.Image, panel: Panel) -> None:
        """The row's name, class and picture, in the corner of the panel where it hides least."""
        data, near, theme, scale = self._data, self.near, self._figure.theme, self._figure.scale
        classes = rows.class_of(data, self.row)
        classes = f"{data.labels.name}: {classes}" if data.labels and classes else classes
        lines = [(rows.row_name(data, self.row), theme.ink), (classes, theme.ink)]
        if len(near.true):
            lines.append((f"lines: its {len(near.true)} nearest in the data", theme.muted))
        if len(false := near.false.get(panel, ())):
            lines.append((f"crosses: {len(false)} that are near only here", theme.warning))
        lines = [line for line in lines if line[0]]
        pictured = data.pictures is not None
        height = 2 * _PAD + len(lines) * _LINE + (_PICTURE + 4) * pictured
        pen, size = Pen(self._figure.measure, scale), (round(_CARD * scale), round(height * scale))
        pen.border((0, 0, size[0] - 1, size[1] - 1), theme.rule)
        for number, (text, color) in enumerate(lines):
            text = pen.fitted(text, (_CARD - 2 * _PAD) * scale, 11.5, not number)
            pen.text(
                _PAD * scale, (_PAD + _LINE * (number + 0.5)) * scale, text, 11.5, color, bold=not number
            )
        if pictured:
            self._pictures(pen, _PAD + len(lines) * _LINE + 4)
        projection, edge = panel.projection(), _PAD * scale
        here, crowd = (
            projection.of_rows(np.array([self.row])),
            projection.of_points(panel.frame.sample[:2000]),
        )

        def hidden(corner: tuple[float, ...]) -> tuple[int, ...]:
            offsets = (points[:, :2] - corner + edge for points in (here, crowd))
            return tuple(((at > 0) & (at < np.add(size, 2 * edge))).all(axis=1).sum() for at in offsets)

        right, bottom = np.subtract(panel.size, size) - edge
        x, y = min(product((edge, right), (edge, bottom)), key=hidden)
        card = paint(Image.new("RGB", size, theme.paper), pen.marks)
        page.paste(card, (round(panel.corner[0] + x), round(panel.corner[1] + y)))

    def _pictures(self, pen: Pen, top: float) -> None:
        assert self._data.pictures is not None
        places = [(self.row, _PAD, top, _PICTURE)]
        for index, row in enumerate(self.near.true):
            places.append((row, _PAD + _PICTURE + 6 + index % 5 * 29, top + 3 + index // 5 * 31, 27))
        for row, x, y, side in places:
            picture = self._data.pictures[row]
            height, width = np.multiply(picture.shape[:2], side / max(picture.shape[:2]))
            pen.picture(
                (x * pen.scale, y * pen.scale, (x + width) * pen.scale, (y + height) * pen.scale), picture
            )

    def _find(self, neighbors: Neighbors | None, panels: list[Panel]) -> Neighborhood:
        if neighbors is None or len(self._data) < 2:
            return Neighborhood()
        try:
            true = np.asarray(neighbors(self.row, min(NEIGHBORS, len(self._data) - 1)), int)
        except GlyphfoldError as error:
            return Neighborhood(problem=str(error))
        true = true[true != self.row]
        drawn = {panel: picking.nearest_drawn(panel, self.row, len(true)) for panel in panels if len(true)}
        return Neighborhood(true, {panel: np.setdiff1d(found, true) for panel, found in drawn.items()})
