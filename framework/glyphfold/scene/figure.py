"""A whole picture: the title, a grid of captioned panels, and the legend."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError, listed, unknown_name
from glyphfold.results import Results, ranking
from glyphfold.runtime.threads import blocks
from glyphfold.scene import captions
from glyphfold.scene.channels import Channel, Channels
from glyphfold.scene.choices import Choices, row_values
from glyphfold.scene.legend import Legend
from glyphfold.scene.marks import Measure, estimate_width
from glyphfold.scene.model import PanelScene, Scene
from glyphfold.scene.page import Page
from glyphfold.scene.panel import Panel
from glyphfold.scene.paper import PaperSize
from glyphfold.scene.style import Style
from glyphfold.scene.views import ViewScores


class Figure:
    """Builds scenes. Panels keep their cameras while the choices change around them."""

    def __init__(self, results: Results, choices: Choices, measure: Measure = estimate_width) -> None:
        if not results.layouts:
            raise InputError("The study has no layouts to draw. Add one with `glyphfold embed`.")
        self.results, self.channels, self.measure = results, Channels(results), measure
        self.panels: list[Panel] = []
        self.first_listed, self._view_scores = 0, ViewScores(results)
        self._known: dict[tuple[object, ...], Panel] = {}
        self._selected: Channel | None = None
        self.selection: Array | None = None
        """Whether each row is selected."""
        self.select(self._chosen_rows(choices))
        self.update(choices)
        self.aim(choices)
        self.arrange()

    def update(self, choices: Choices) -> None:
        """Take new choices, but for the cameras. If they are refused nothing changes. Then `arrange`."""
        if len(choices.color) == len(self.results.data) > 2 and not set(choices.color) <= {
            *self.channels.names()
        }:
            choices = replace(choices, color=(row_values(list(choices.color)),))  # a text for each row
        asked = choices.layout or ranking.best_first(self.results)[: 1 if len(choices.color) > 1 else None]
        layouts = list(dict.fromkeys(map(self.results.layout, asked)))
        names = [layout.name for layout in layouts]  # a method's name may have stood for its layout's
        channels = self.channels
        for part in ("links", "shell"):
            if getattr(choices, part) and not channels.score_with(part):
                raise InputError(
                    f"No score of this study has the {part} to draw. Add one with `glyphfold score`; "
                    "`glyphfold plugins` lists the criteria."
                )
        each = [replace(choices, color=(color,)) for color in choices.color] or [choices]
        wanted = [(layout, at) for layout in layouts for at in range(len(each))]
        styles = [Style(channels, layout.name, names, each[at], self._selected) for layout, at in wanted]
        self.choices, self.theme, self.panels = choices, styles[0].theme, []
        for (layout, at), style in zip(wanted, styles, strict=True):
            key = layout.name, at, choices.outliers, choices.stretch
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

    def arrange(self, remark_outside: bool = True, still: bool = False, vector: bool = False) -> None:
        """Share out the page, and list the `marks` around the panels.

        A `still` cannot be turned, so a 3D layout in it is captioned with the scores of its flat view.
        Several panels are lettered in a `vector` file, and wherever the size is one on paper.
        """
        choices, count = self.choices, len(self.panels)
        colors = max(1, len(choices.color))
        centres = any(panel.layout.centres for panel in self.panels)
        shaped = next((panel for panel in self.panels if "shape" in panel.style.keys), None)
        self.legends = [
            Legend(
                panel.style,
                self.channels,
                centres,
                count if colors == 1 else 1,
                self.first_listed,
                colors == 1 or not choices.captions,
                still,
                panel is shaped,
            )
            for panel in self.panels[: 0 if not choices.legend else 1 if colors == 1 else count]
        ]
        self.legends *= any(self.legends)
        shown, of_views = (
            self._rows_shown(),
            self._view_scores.of(self.panels) if still and choices.captions else {},
        )
        titled = bool(choices.title) or (choices.title is None and not isinstance(choices.size, PaperSize))
        headline = (
            captions.headline(self.results, choices.title, count // colors, shown, any(of_views.values()))
            if titled
            else None
        )
        printed = vector or isinstance(choices.size, PaperSize)
        lettered = printed and count > 1 if choices.letters is None else choices.letters

        def words(panel: Panel, placed: bool) -> captions.CaptionWords | None:
            layout, at = panel.layout, self.panels.index(panel)
            letter = ascii_lowercase[at % 26] * (at // 26 + 1) * lettered
            if not choices.captions:
                return captions.CaptionWords(letter, "", False, (), ()) if letter else None
            outside = panel.outside() if placed and remark_outside and panel.camera.zoom <= 1 else 0
            of_view = of_views.get(panel, {}) if not panel.frame.flat else None
            remarks = (
                layout.name * (colors > 1),
                shown * (not titled and not at),
                "uses labels" * layout.supervised,
                "approximate" * (not layout.exact),
                *panel.remarks,
                f"{outside:,} out of view" * bool(outside),
                "scores of this flat view" * bool(of_view and not at % colors),
            )
            scores = () if at % colors else captions.score_words(self.results, layout.name, of_view)
            name = layout.name if colors == 1 else panel.style.channels["color"].title or "no colour"
            return captions.CaptionWords(letter, name, layout.collapsed, [*filter(None, remarks)], scores)

        page = Page(choices, self.panels, self.measure, len(self.legends))
        page.fill(headline, words, self.legends)
        self.marks, self.size, self.inches, self.scale = (
            tuple(page.pen.marks),
            page.size,
            page.inches,
            page.pen.scale,
        )
        self.entries = tuple(entry for legend in self.legends for entry in legend.entries)

    def scene(self, panels: Iterable[PanelScene] | None = None) -> Scene:
        """The picture as it was last arranged. `panels` are the panels' scenes, where those are at hand."""
        drawn = tuple((panel.scene() for panel in self.panels) if panels is None else panels)
        return Scene(self.size, self.inches, self.scale, self.theme, self.marks, self.entries, drawn)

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
        return replace(self.choices, layout=tuple({panel.layout.name: None for panel in self.panels}), **aim)

    def _rows_shown(self) -> str:
        """How many rows the choices leave in colour, and which; nothing if they leave all."""
        choices, total = self.choices, len(self.results.data)
        reasons = (
            "predicted wrongly" * choices.errors_only,
            "{} predicted as {}".format(*choices.cell)
            if choices.cell
            else "selected" * (self.selection is not None),
            listed(choices.only, 3),
            f"without {listed(choices.hide, 3)}" * bool(choices.hide),
        )
        if not any(reasons):
            return ""
        style = self.panels[0].style
        count = sum(int(style.in_color(np.arange(b.start, b.stop)).sum()) for b in blocks(total, 1 << 18))
        scored = "; scores are of all rows" * bool(self.results.scores and choices.captions)
        return f"{count:,} of {total:,} rows: {', '.join(filter(None, reasons))}{scored}"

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
                    f"Cannot select rows {span.start} to {span.stop - 1}: there are rows 0 to {total - 1}."
                )
            chosen[span.start : span.stop] = True
        return chosen

    def aim(self, choices: Choices) -> None:
        """Move the cameras as far as these choices say."""
        for name in ("azimuth", "elevation", "zoom", "look_at"):
            given = getattr(choices, name)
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
