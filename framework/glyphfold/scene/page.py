"""Sharing out a page among the title, the panels with their captions, and the legends."""

from __future__ import annotations

from collections.abc import Callable
from math import ceil, sqrt

import numpy as np

from glyphfold.scene.captions import Caption, CaptionWords
from glyphfold.scene.choices import Choices
from glyphfold.scene.legend import Legend
from glyphfold.scene.marks import Measure, Pen
from glyphfold.scene.panel import Panel
from glyphfold.scene.paper import PaperSize, Size, checked_pixels

BASE_TYPE = 12
"""At scale 1, the size in pixels of the type that `font_size` gives in points."""
_MARGIN, _GAP, _HEAD = 20, 20, 45
_USUAL_SCALE = 1.6
"""Of a picture whose size was not given: enough pixels for print."""
_USUAL_DPI, _PAPER_DPI, _PAPER_FONT = 200, 300, 7


class Page:
    """A larger page is the same picture with more pixels, unless the choices fix the size of the type."""

    def __init__(self, choices: Choices, panels: list[Panel], measure: Measure, legends: int) -> None:
        self._choices, self._panels, self._theme = choices, panels, panels[0].style.theme
        usual, size, font = _usual_size(len(panels), legends), choices.size, choices.font_size
        self._on_paper = isinstance(size, PaperSize)
        self.dpi = choices.dpi or (_PAPER_DPI if self._on_paper else _USUAL_DPI)
        if isinstance(size, PaperSize):
            self.inches = size.width, size.height or size.width * usual[1] / usual[0]
            font = font or (None if choices.scale else _PAPER_FONT)
        else:
            pixels = size or np.multiply(usual, _USUAL_SCALE * self.dpi / _USUAL_DPI).round().tolist()
            self.inches = pixels[0] / self.dpi, pixels[1] / self.dpi
        self.size = width, height = checked_pixels(*(round(side * self.dpi) for side in self.inches))
        natural = min(sqrt(width * height / (usual[0] * usual[1])), 1.4 * width / min(usual), height / 350)
        scale = font / BASE_TYPE * self.dpi / 72 if font else choices.scale
        self.pen = Pen(measure, scale or max(natural, min(1.0, 1.5 * natural)))

    def fill(
        self,
        headline: tuple[str, str] | None,
        words: Callable[[Panel, bool], CaptionWords | None],
        legends: list[Legend],
    ) -> None:
        """Give each panel its place, and write all that goes around them.

        `words(panel, placed)` gives a caption, which may say more once the panel has its place.
        There is one legend for all the panels, or one for each, or none.
        """
        pen, count = self.pen, len(self._panels)
        scale, gap = pen.scale, _GAP * pen.scale
        bare = self._on_paper or not (headline or legends or self._choices.captions)
        margin = min((4 if bare else _MARGIN) * scale, min(self.size) / 10)
        top = self._write_title(*headline, margin) if headline else 0.7 * margin
        across, down = self.size[0] - 2 * margin, self.size[1] - 0.7 * margin - top
        own = len(legends) > 1

        def cell(columns: int) -> tuple[float, float]:
            return (across + gap) / columns - gap, (down + gap / 2) / ceil(count / columns) - gap / 2

        def side(columns: int) -> float:
            return min(cell(columns)[0] - 80 * scale * own, 1.15 * (cell(columns)[1] - _HEAD * scale))

        columns = max(range(1, count + 1), key=side)
        beside = len(legends) == 1 and count % columns == 0
        if beside and (
            taken := legends[0].fit(pen, 0.38 * across, down - 1.4 * _HEAD * scale * self._choices.captions)
        ):
            across -= taken + gap
        width, height = cell(columns)
        margins = np.max([panel.margins for panel in self._panels], axis=0) * scale
        indent = float(margins[0])

        def caption(panel: Panel, placed: bool) -> Caption | None:
            column = self._panels.index(panel) % columns
            said, lines = words(panel, placed), 1 + (height > 200 * scale) + (height > 380 * scale)
            return (
                Caption(pen, said, self._theme, lefts[column + 1] - lefts[column] - gap - indent, lines)
                if said
                else None
            )

        keys = [legend.fit(pen, 0.6 * width, height - _HEAD * scale) for legend in legends] if own else [0]
        beside_each = [
            max(keys[column::columns], default=0) + gap / 4 if own else 0 for column in range(columns)
        ]
        lefts = margin + np.cumsum([0, *(width + gap + key - np.mean(beside_each) for key in beside_each)])

        def corner(index: int) -> tuple[float, float]:
            return float(lefts[index % columns]), top + index // columns * (height + gap / 2)

        def place(captions: list[Caption | None]) -> float:
            head = min(max((caption.height for caption in captions if caption), default=0), height / 2)
            for index, panel in enumerate(self._panels):
                (x, y), (left, below) = corner(index), (margins * panel.frame.flat).tolist()
                panel.boxed = bool(margins.any()) and panel.frame.flat
                panel.corner, panel.scale = (round(x + left), round(y + head)), scale
                wide = width - left - float(np.mean(beside_each))
                panel.size = max(2, round(wide)), max(2, round(height - head - below))
            return head

        head = place([caption(panel, False) for panel in self._panels])
        captions = [caption(panel, True) for panel in self._panels]
        if any(caption and caption.height > head for caption in captions):
            head = place(captions)
        for index, (panel, written) in enumerate(zip(self._panels, captions, strict=True)):
            pen.marks += written.at(panel.corner[0], corner(index)[1]) if written else []
            if own:
                legends[index].fit(pen, keys[index] + 1, height - head)
                legends[index].write(panel.corner[0] + panel.size[0] + gap / 4, panel.corner[1])
        if beside:
            legends[0].write(margin + across + gap, top + min(head, 1.4 * _HEAD * scale))
        elif len(legends) == 1:  # the grid has a cell to spare
            legends[0].fit(pen, width - indent, height - head)
            legends[0].write(corner(count)[0] + indent, corner(count)[1] + head)

    def _write_title(self, title: str, subtitle: str, margin: float) -> float:
        """Returns where the panels begin. A long title wraps, and then shrinks."""
        pen, theme, y = self.pen, self._theme, 0.7 * margin
        width, most = self.size[0] - 2 * margin, max(1, int(self.size[1] / pen.scale / 70))
        size = next((size for size in (18, 15) if pen.width(title, size, True) < 1.8 * width), 13)
        for line in pen.wrapped(title, width, size, most, bold=True):
            pen.text(margin, y + size * 2 / 3 * pen.scale, line, size, theme.ink, bold=True)
            y += (size + 5) * pen.scale
        y += 4 * pen.scale
        for line in pen.wrapped(subtitle, width, 12.5, most):
            pen.text(margin, y + 8 * pen.scale, line, 12.5, theme.muted)
            y += 18 * pen.scale
        return y + 12 * pen.scale


def _usual_size(panels: int, legends: int) -> Size:
    """At scale 1."""
    if panels == 1:
        return (920, 700) if legends else (800, 800)
    rows = 1 if panels <= 3 else max(2, int(sqrt(panels)))
    columns = ceil(panels / rows)
    side = 440 if columns == 2 else 370
    keys = 90 * columns if legends > 1 else 150 * (panels % columns == 0)
    return 20 + columns * side + keys, 85 + rows * (side + 15)
