"""A whole picture: the title, a grid of captioned panels, and the legend."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError, unknown_name
from glyphfold.results import Results, ranking
from glyphfold.scene.channels import Channel, Channels
from glyphfold.scene.choices import Choices
from glyphfold.scene.legend import Legend
from glyphfold.scene.marks import Measure, estimate_width
from glyphfold.scene.model import PanelScene, Scene
from glyphfold.scene.page import Page
from glyphfold.scene.panel import Panel
from glyphfold.scene.style import Style


class Figure:
    """Builds scenes. Panels keep their cameras while the choices change around them."""

    def __init__(self, results: Results, choices: Choices, measure: Measure = estimate_width) -> None:
        if not results.layouts:
            raise InputError("The study has no layouts to draw. Add one with `glyphfold embed`.")
        self.results, self.channels, self.measure = results, Channels(results), measure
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
        asked = choices.layout or ranking.best_first(self.results)
        layouts = list(dict.fromkeys(map(self.results.layout, asked)))
        names = [layout.name for layout in layouts]  # a method's name may have stood for its layout's
        channels = self.channels
        for part in ("links", "shell"):
            if getattr(choices, part) and not channels.score_with(part):
                raise InputError(
                    f"No score of this study has the {part} to draw. Add one with `glyphfold score`; "
                    "`glyphfold plugins` lists the criteria."
                )
        styles = [Style(channels, name, names, choices, self._selected) for name in names]
        self.choices, self.theme, self.panels = choices, styles[0].theme, []
        for layout, style in zip(layouts, styles, strict=True):
            key = layout.name, choices.outliers, choices.stretch
            if key not in self._known:
                self._known[key] = Panel(channels, layout, style, self.measure)
            self._known[key].style = style
            self.panels.append(self._known[key])

    def select(self, selection: Array | None) -> None:
        """Fade every row but these. Then call `update`."""
        self.selection = selection
        self._selected = None if selection is None else Channel("selected", selection)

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
        """Share out the page, and list the `marks` around the panels."""
        page = Page(self.results, self.choices, self.panels, self.measure)
        centres = any(panel.layout.centres for panel in self.panels)
        self.legend = Legend(
            self.panels[0].style, self.channels, centres, len(self.panels), self.first_listed
        )
        page.fill(self.legend, remark_outside)
        self.marks, self.size, self.scale = tuple(page.pen.marks), page.size, page.pen.scale

    def scene(self, panels: Iterable[PanelScene] | None = None) -> Scene:
        """The picture as it was last arranged. `panels` are the panels' scenes, where those are at hand."""
        drawn = tuple((panel.scene() for panel in self.panels) if panels is None else panels)
        return Scene(self.size, self.scale, self.theme, self.marks, tuple(self.legend.entries), drawn)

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
