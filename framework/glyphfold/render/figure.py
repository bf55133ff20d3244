"""A whole picture: the title, a grid of captioned panels, and the legend."""

from __future__ import annotations

from dataclasses import replace
from math import ceil, sqrt
from typing import Any

import numpy as np
from PIL import Image

from glyphfold import ranking
from glyphfold.dataset import Array
from glyphfold.errors import InputError, unknown_name
from glyphfold.render import axes, captions
from glyphfold.render.channels import Channel
from glyphfold.render.choices import Choices, Size
from glyphfold.render.context import opengl
from glyphfold.render.legend import Legend
from glyphfold.render.panel import Panel
from glyphfold.render.pen import Pen
from glyphfold.render.stock import Stock
from glyphfold.render.style import Style
from glyphfold.results import Results

_MARGIN, _GAP = 20, 20
_USUAL_SCALE = 1.6
"""Of a picture whose size was not given: enough pixels for print."""


class Figure:
    """Panels keep their cameras and what they uploaded while the choices change around them."""

    def __init__(self, results: Results, choices: Choices) -> None:
        if not results.layouts:
            raise InputError("The study has no layouts to draw. Add one with `glyphfold embed`.")
        self.results, self.stock = results, Stock(results)
        self.panels: list[Panel] = []
        self.first_listed = 0
        self._known: dict[tuple[object, ...], Panel] = {}
        self._selected: Channel | None = None
        self.selection: Array | None = None
        """Whether each row is selected."""
        self.select(self._chosen_rows(choices))
        self.update(choices)
        self._aim()
        self.arrange()

    def update(self, choices: Choices) -> None:
        """Take new choices, but for the cameras. If they are refused nothing changes. Then call `arrange`."""
        names = list(dict.fromkeys(choices.layout or ranking.best_first(self.results)))
        layouts = [self.results.layout(name) for name in names]
        channels = self.stock.channels
        for part in ("links", "shell"):
            if getattr(choices, part) and all(
                channels.detail(part, name) is None for name in self.results.layouts
            ):
                raise InputError(
                    f"Drawing the {part} needs the compactness score. Add it with "
                    "`glyphfold score STUDY --criterion compactness`."
                )
        styles = [Style(channels, name, names, choices, self._selected) for name in names]
        with opengl():
            self.choices, self.theme, self.panels = choices, styles[0].theme, []
        for layout, style in zip(layouts, styles, strict=True):
            key = layout.name, choices.outliers, choices.stretch
            if key not in self._known:
                self._known[key] = Panel(self.stock, layout, style)
            self._known[key].style = style
            self.panels.append(self._known[key])
        for panel in self._known.values():
            if panel not in self.panels:
                panel.cloud.release()

    def select(self, selection: Array | None) -> None:
        """Fade every row but these. Then call `update`."""
        self.selection = selection
        self._selected = None if selection is None else Channel("selected", selection.__getitem__)

    def cell_rows(self, truth: str, guess: str) -> Array:
        """Whether each row is of one class and was predicted as another."""
        labels, predictions = self.results.data.labels, self.results.data.predictions
        if labels is None or predictions is None:
            raise InputError("A confusion matrix needs both true classes and predictions or probabilities.")
        for name, known in ((truth, labels.names), (guess, predictions.names)):
            if name not in known:
                raise unknown_name("class", name, known)
        return np.asarray(
            (labels.codes == labels.names.index(truth))
            & (predictions.codes == predictions.names.index(guess))
        )

    def arrange(self, remark_outside: bool = True) -> None:
        """Share out the page, and draw all of it but the panels."""
        choices, theme, count = self.choices, self.theme, len(self.panels)
        usual = _usual_size(count)
        self.size = width, height = choices.size or (
            round(usual[0] * _USUAL_SCALE),
            round(usual[1] * _USUAL_SCALE),
        )
        natural = min(
            sqrt(width * height / (usual[0] * usual[1])), 1.4 * width / min(usual), 1.4 * height / 500
        )
        self.scale = scale = choices.scale or max(natural, min(1.0, 1.5 * natural))
        self.page = Image.new("RGB", self.size, theme.paper)
        pen = Pen(self.page, scale)
        bare = choices.title == "" and not choices.legend and not choices.captions
        margin = min((4 if bare else _MARGIN) * scale, min(self.size) / 10)
        top, right, bottom = self._write_title(pen, margin), width - margin, height - 0.7 * margin
        centres = any(panel.layout.centres for panel in self.panels)
        self.legend = Legend(
            self.panels[0].style,
            self.stock.errors,
            centres,
            count,
            (bottom - top) / scale - 40,
            self.first_listed,
        )
        legend_width = min(self.legend.width(pen), 0.26 * width, 260 * scale) * choices.legend
        right -= legend_width + _GAP * scale * bool(legend_width)
        self._place_panels(pen, (margin, top, right, bottom), remark_outside)
        if legend_width:
            self.legend.write(pen, right + _GAP * scale, self.panels[0].corner[1] - 3 * scale, legend_width)

    def compose(self, pictures: list[Image.Image]) -> Image.Image:
        """The page with these pictures in its panels."""
        page = self.page.copy()
        for panel, picture in zip(self.panels, pictures, strict=True):
            page.paste(picture, panel.corner)
            if panel.frame.flat and panel.gridded:
                axes.write_ticks(Pen(page, self.scale), panel.projection(), panel.corner, self.theme)
        return page

    def image(self) -> Image.Image:
        """The finished picture."""
        with opengl():
            return self.compose([panel.image() for panel in self.panels])

    def choices_now(self) -> Choices:
        """The choices that draw this very picture, cameras included."""
        cameras = [panel.camera for panel in self.panels]
        aim: dict[str, Any] = dict.fromkeys(("azimuth", "elevation", "zoom", "look_at"), ())
        for name in ("azimuth", "elevation", "zoom"):
            if any(getattr(panel.camera, name) != getattr(panel.frame.home, name) for panel in self.panels):
                aim[name] = tuple(float(getattr(camera, name)) for camera in cameras)
        if any(any(camera.target) for camera in cameras):
            aim["look_at"] = tuple(
                tuple(p.frame.unplace(np.array(p.camera.target)).tolist()) for p in self.panels
            )
        return replace(self.choices, layout=tuple(panel.layout.name for panel in self.panels), **aim)

    def _chosen_rows(self, choices: Choices) -> Array | None:
        if len(choices.cell) not in (0, 2):
            raise InputError("A cell is two classes: give the true one, then the predicted one.")
        if not choices.cell and not choices.select:
            return None
        total = len(self.results.data)
        chosen = self.cell_rows(*choices.cell) if choices.cell else np.zeros(total, bool)
        for span in choices.select:
            if not 0 <= span.start < span.stop <= total:
                raise InputError(
                    f"Cannot select rows {span.start + 1} to {span.stop}: the study has rows 1 to {total}."
                )
            chosen[span.start : span.stop] = True
        return chosen

    def _aim(self) -> None:
        for name in ("azimuth", "elevation", "zoom", "look_at"):
            given = getattr(self.choices, name)
            if len(given) not in (0, 1, len(self.panels)):
                raise InputError(f"Give the {name} once, or once for each of the {len(self.panels)} panels.")
            for panel, value in zip(self.panels, given * len(self.panels), strict=False):
                if name == "look_at":
                    if len(value) != panel.layout.dims:
                        raise InputError(
                            f"The point to look at in {panel.layout.name} needs {panel.layout.dims} numbers."
                        )
                    panel.camera = replace(
                        panel.camera, target=tuple(panel.frame.place(np.array([value]))[0])
                    )
                elif name == "zoom" or not panel.frame.flat:
                    panel.camera = replace(panel.camera, **{name: value})

    def _write_title(self, pen: Pen, margin: float) -> float:
        """Returns where the panels begin."""
        title = self.results.data.source if self.choices.title is None else self.choices.title
        if self.choices.title == "":
            return margin * 0.7
        room, y = self.size[0] - 2 * margin, margin * 0.7
        if title:
            pen.text(
                margin, y + 12 * pen.scale, pen.fitted(title, room, 18, True), 18, self.theme.ink, bold=True
            )
            y += 27 * pen.scale
        for line in pen.wrapped(captions.subtitle(self.results, len(self.panels)), room, 12.5, 2):
            pen.text(margin, y + 8 * pen.scale, line, 12.5, self.theme.muted)
            y += 18 * pen.scale
        return y + 12 * pen.scale

    def _place_panels(self, pen: Pen, box: tuple[float, float, float, float], remark_outside: bool) -> None:
        left, top, right, bottom = box
        count, scale, gap = len(self.panels), self.scale, _GAP * self.scale

        def cell(columns: int) -> tuple[float, float]:
            return (right - left + gap) / columns - gap, (bottom - top + gap / 2) / ceil(
                count / columns
            ) - gap / 2

        columns = max(range(1, count + 1), key=lambda n: min(cell(n)[0], 1.15 * (cell(n)[1] - 45 * scale)))
        width, height = cell(columns)
        ticked = any(panel.frame.flat and panel.gridded for panel in self.panels)
        indent, foot = np.multiply(axes.TICK_ROOM, scale * ticked).tolist()

        def caption(panel: Panel, outside: int = 0) -> captions.Caption:
            remarks = ["axes scaled apart"] * panel.frame.stretched + [f"{outside:,} out of view"] * bool(
                outside
            )
            return captions.Caption(pen, self.results, panel.layout, remarks, width - indent)

        head = max(caption(panel).height for panel in self.panels) if self.choices.captions else 0
        for index, panel in enumerate(self.panels):
            x, y = (
                left + index % columns * (width + gap) + indent,
                top + index // columns * (height + gap / 2),
            )
            panel.corner, panel.scale = (round(x), round(y + head)), scale
            panel.size = max(2, round(width - indent)), max(2, round(height - head - foot))
            if self.choices.captions:
                outside = panel.outside() if remark_outside and panel.camera.zoom <= 1 else 0
                caption(panel, outside).write(pen, x, y, self.theme)


def _usual_size(panels: int) -> Size:
    """At scale 1."""
    if panels == 1:
        return 920, 700
    columns = panels if panels <= 3 else ceil(sqrt(panels))
    side = 440 if columns == 2 else 370
    return 170 + columns * side, 85 + ceil(panels / columns) * (side + 15)
