"""A study being explored: its choices, cameras and selection, with no toolkit and no OpenGL in it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.results import Layout, Results
from glyphfold.runtime.files import PathLike
from glyphfold.scene.choices import Choices, row_spans
from glyphfold.scene.figure import Figure
from glyphfold.scene.frame import Camera
from glyphfold.scene.marks import Measure, estimate_width
from glyphfold.scene.panel import Panel
from glyphfold.scene.paper import Size
from glyphfold.viewer import rows

SIZE = (1024, 720)
_MOST_SPELT = 5000
"""A larger selection would not fit on a command line."""


class Exploration:
    """The commands of the window and of a notebook's widget. `listeners` hear of each change."""

    def __init__(
        self,
        results: Results,
        choices: Choices,
        path: PathLike | None = None,
        measure: Measure = estimate_width,
    ) -> None:
        self.results, self.path = results, path
        self._scale = choices.scale or 1.0
        self.figure = Figure(results, replace(choices, size=choices.size or SIZE, scale=self._scale), measure)
        self.listeners: list[Callable[[], None]] = []
        self.pinned_row: int | None = None

    @property
    def choices(self) -> Choices:
        return self.figure.choices

    @property
    def layouts(self) -> list[Layout]:
        return list({panel.layout: None for panel in self.figure.panels})

    @property
    def selected(self) -> Array:
        """The selected rows."""
        return np.flatnonzero(() if self.figure.selection is None else self.figure.selection)

    def choose(self, **changes: Any) -> None:
        """Change drawing choices."""
        checked = Choices.of(**changes)
        choices = replace(self.choices, **{name: getattr(checked, name) for name in changes})
        if changes.keys() & {"color", "shape"}:  # what was hidden by the old legend could not be shown again
            classes = self.results.data.labels.names if self.results.data.labels else ()
            kept = {
                n: tuple(t for t in getattr(choices, n) if t in classes)
                for n in ("hide", "only")
                if n not in changes
            }
            choices = replace(choices, **kept)  # type: ignore[arg-type]
        self._update(choices)
        before = [panel.camera for panel in self.figure.panels]
        self.figure.aim(checked)
        for panel, camera in zip(self.figure.panels, before, strict=True):
            if panel.camera != camera:
                self.aim(panel, panel.camera)
        self._tell()

    def resize(self, size: Size, pixel_ratio: float = 1.0) -> None:
        """`size` is in the screen's own pixels."""
        size, scale = (max(size[0], 64), max(size[1], 64)), self._scale * pixel_ratio
        if (size, scale) != (self.choices.size, self.choices.scale):
            self.choose(size=size, scale=scale)

    def aim(self, panel: Panel, camera: Camera) -> None:
        panel.camera = camera

    def reset(self) -> None:
        """Return every camera to its first viewpoint."""
        for panel in self.figure.panels:
            self.aim(panel, panel.frame.home)

    def toggle(self, token: str, isolate: bool = False) -> None:
        """Hide a category of the legend or show it again; or grey all the others, or none again."""
        hide, only = self.choices.hide, self.choices.only
        siblings = next(
            key.tokens
            for panel in self.figure.panels
            for key in panel.style.keys.values()
            if token in key.tokens
        )
        if isolate:
            others = [other for other in only if other not in siblings]
            self.choose(
                hide=[t for t in hide if t not in siblings],
                only=others + [token] * (only != (*others, token)),
            )
        elif token not in hide and set(only).intersection(siblings):
            self.choose(only=sorted({token}.symmetric_difference(only)))
        else:
            self.choose(hide=sorted({token}.symmetric_difference(hide)))

    def select(self, chosen: Array | None, cell: tuple[str, ...] = ()) -> None:
        """Fade all the rows but those that are true in `chosen`, in every panel."""
        self.figure.select(chosen if chosen is not None and chosen.any() else None)
        self.choose(cell=cell if self.figure.selection is not None else (), select=())

    def select_cell(self, truth: str, guess: str) -> None:
        """Select the rows of one class that were predicted as another."""
        self.select(self.figure.cell_rows(truth, guess), (truth, guess))

    def pin(self, row: int | None) -> None:
        """Keep a row in focus while the pointer is elsewhere."""
        self.pinned_row = row
        self._tell()

    def search(self, text: str) -> Array:
        """Put the first match in focus and in view, and select the matches if there are several."""
        found = rows.search(self.results.data, text)
        if len(found) > 1:
            chosen = np.zeros(len(self.results.data), bool)
            chosen[found] = True
            self.select(chosen)
        for panel in self.figure.panels if len(found) else ():
            point = panel.frame.place(panel.layout.positions[found[:1]])
            pixel = panel.projection().of_points(point)[0, :2]
            if (pixel < 0).any() or (pixel > panel.size).any():
                self.aim(panel, replace(panel.camera, target=tuple(point[0].tolist())))
        self.pin(int(found[0]) if len(found) else None)
        return found

    def save_selection(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the selected rows as CSV."""
        if not len(self.selected):
            raise InputError("No rows are selected. Hold Shift and drag a loop round some.")
        rows.save_rows(self.results, self.layouts, self.selected, path, overwrite)

    def save_view(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the picture as it is when at rest, or a turntable of it."""
        from glyphfold.render import output

        try:
            output.save(self.figure, path, overwrite=overwrite)
        finally:
            self.figure.arrange()  # a still has other captions

    def command(self) -> str:
        """The `render` command that draws this view."""
        selected = () if self.choices.cell else self.selected
        choices = self.figure.choices_now()
        choices = replace(
            choices, select=choices.select or row_spans(selected if len(selected) <= _MOST_SPELT else ())
        )
        study = Path(self.path or "STUDY.h5")
        notes = ["save the study first"] * (self.path is None)
        notes += ["the selection is too large to spell out"] * (len(selected) > 0 and not choices.select)
        notes += ["a colour was given as values: name a column instead"] * any(
            not isinstance(c, str) for c in choices.color
        )
        return choices.command(str(study), "view.png") + (f"  # {'; '.join(notes)}" if notes else "")

    def _update(self, choices: Choices) -> None:
        self.figure.update(choices)
        self.figure.arrange(remark_outside=False)

    def _tell(self) -> None:
        for listener in self.listeners:
            listener()
