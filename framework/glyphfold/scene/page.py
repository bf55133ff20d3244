"""Sharing out a page among the title, the panels with their captions, and the legend."""

from __future__ import annotations

from math import ceil, sqrt

import numpy as np

from glyphfold.results import Results
from glyphfold.scene import axes, captions
from glyphfold.scene.choices import Choices, Size
from glyphfold.scene.legend import Legend
from glyphfold.scene.marks import Measure, Pen
from glyphfold.scene.panel import Panel

_MARGIN, _GAP, _HEAD = 20, 20, 45
_USUAL_SCALE = 1.6
"""Of a picture whose size was not given: enough pixels for print."""


class Page:
    """A larger page is the same picture with more pixels, unless the choices fix the scale."""

    def __init__(self, results: Results, choices: Choices, panels: list[Panel], measure: Measure) -> None:
        self._results, self._choices, self._panels = results, choices, panels
        self._theme, usual = panels[0].style.theme, _usual_size(len(panels))
        width, height = choices.size or (round(usual[0] * _USUAL_SCALE), round(usual[1] * _USUAL_SCALE))
        natural = min(sqrt(width * height / (usual[0] * usual[1])), 1.4 * width / min(usual), height / 350)
        scale = choices.scale or max(natural, min(1.0, 1.5 * natural))
        self.size, self.pen = (width, height), Pen(measure, scale)

    def fill(self, legend: Legend, remark_outside: bool) -> None:
        """Give each panel its place, and write all that goes around them."""
        pen, choices, count = self.pen, self._choices, len(self._panels)
        scale, gap = pen.scale, _GAP * pen.scale
        bare = choices.title == "" and not choices.legend and not choices.captions
        margin = min((4 if bare else _MARGIN) * scale, min(self.size) / 10)
        top = self._write_title(margin)
        across, down = self.size[0] - 2 * margin, self.size[1] - 0.7 * margin - top

        def cell(columns: int) -> tuple[float, float]:
            return (across + gap) / columns - gap, (down + gap / 2) / ceil(count / columns) - gap / 2

        columns = max(range(1, count + 1), key=lambda n: min(cell(n)[0], 1.15 * (cell(n)[1] - _HEAD * scale)))
        beside = choices.legend and count % columns == 0
        if beside and (taken := legend.fit(pen, 0.3 * across, down - 1.4 * _HEAD * scale * choices.captions)):
            across -= taken + gap
        width, height = cell(columns)
        ticked = any(panel.ticked for panel in self._panels)
        indent, foot = np.multiply(axes.TICK_MARGINS, scale * ticked).tolist()
        space = width - indent, height
        head = max(self._caption(p, space, False).height for p in self._panels) * choices.captions

        def corner(index: int) -> tuple[float, float]:
            return margin + index % columns * (width + gap) + indent, top + index // columns * (
                height + gap / 2
            )

        for index, panel in enumerate(self._panels):
            x, y = corner(index)
            left, below = (indent, foot) if panel.ticked else (0, 0)
            panel.corner, panel.scale = (round(x - indent + left), round(y + head)), scale
            panel.size = max(2, round(width - left)), max(2, round(height - head - below))
            if choices.captions:
                self._caption(panel, space, remark_outside).write(pen, x, y, self._theme)
        if beside:
            legend.write(margin + across + gap, top + min(head, 1.4 * _HEAD * scale))
        elif choices.legend:  # the grid has a cell to spare
            legend.fit(pen, width - indent, height - head)
            legend.write(corner(count)[0], corner(count)[1] + head)

    def _caption(self, panel: Panel, space: tuple[float, float], remark_outside: bool) -> captions.Caption:
        outside = panel.outside() if remark_outside and panel.camera.zoom <= 1 else 0
        remarks = (*panel.remarks, f"{outside:,} out of view" * bool(outside))
        lines = max(1, int(space[1] / self.pen.scale / 100))
        return captions.Caption(
            self.pen, self._results, panel.layout, list(filter(None, remarks)), space[0], lines
        )

    def _write_title(self, margin: float) -> float:
        """Returns where the panels begin."""
        pen, theme, y = self.pen, self._theme, 0.7 * margin
        if self._choices.title == "":
            return y
        space = self.size[0] - 2 * margin
        title, subtitle = captions.headline(self._results, self._choices.title, len(self._panels))
        pen.text(margin, y + 12 * pen.scale, pen.fitted(title, space, 18, True), 18, theme.ink, bold=True)
        y += 27 * pen.scale
        for line in pen.wrapped(subtitle, space, 12.5, 2):
            pen.text(margin, y + 8 * pen.scale, line, 12.5, theme.muted)
            y += 18 * pen.scale
        return y + 12 * pen.scale


def _usual_size(panels: int) -> Size:
    """At scale 1."""
    if panels == 1:
        return 920, 700
    rows = 1 if panels <= 3 else max(2, int(sqrt(panels)))
    columns = ceil(panels / rows)
    side = 440 if columns == 2 else 370
    return 20 + columns * side + 150 * (panels % columns == 0), 85 + rows * (side + 15)
