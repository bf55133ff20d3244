"""A study being explored: all the state and all the commands, with no toolkit in it."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.render import output
from glyphfold.render.choices import Choices, Size, row_spans
from glyphfold.render.figure import Figure
from glyphfold.render.framing import Camera
from glyphfold.render.panel import Panel
from glyphfold.render.pen import Pen
from glyphfold.results import Layout, Results
from glyphfold.runtime.files import PathLike
from glyphfold.viewer import rows
from glyphfold.viewer.focus import Focus, Neighbors
from glyphfold.viewer.pacing import Pacer

SIZE = (1024, 720)
_MOST_SEARCHED_ON_HOVER = 1_000_000
"""With more rows, a search for neighbours takes seconds and much memory, so it waits for a click."""
_MOST_SPELT = 5000
"""A larger selection would not fit on a command line."""


class Session:
    """The host calls `step` while it is `busy`, and again after any command. `listeners` hear of changes."""

    def __init__(
        self,
        results: Results,
        choices: Choices,
        neighbors: Neighbors | None = None,
        path: PathLike | None = None,
    ) -> None:
        self.results, self.path, self._neighbors = results, path, neighbors
        self._scale = choices.scale or 1.0
        self.figure = Figure(results, replace(choices, size=choices.size or SIZE, scale=self._scale))
        self.pacer = Pacer(self.figure)
        self.listeners: list[Callable[[], None]] = []
        self.hovered: Focus | None = None
        self.pinned: Focus | None = None
        self.outline: list[tuple[float, float]] = []
        """The lasso being drawn."""
        self._pointed: Panel | None = None
        self._quick = len(results.data) <= _MOST_SEARCHED_ON_HOVER
        self._worker = ThreadPoolExecutor(1)
        self._page: Image.Image | None = None
        self._marked: object = None

    @property
    def choices(self) -> Choices:
        return self.figure.choices

    @property
    def layouts(self) -> list[Layout]:
        return [panel.layout for panel in self.figure.panels]

    @property
    def focus(self) -> Focus | None:
        return self.hovered or self.pinned

    @property
    def selected(self) -> Array:
        """The selected rows."""
        return np.flatnonzero(() if self.figure.selection is None else self.figure.selection)

    @property
    def busy(self) -> bool:
        searching = self.focus is not None and not self.focus.search.done()
        return self.pacer.busy or searching or self._marked != self._marks()

    def step(self, show: Callable[[Image.Image], None]) -> None:
        """Do about one frame's work, and `show` the picture if it has changed."""

        def show_marked(page: Image.Image) -> None:
            self._page, self._marked = page, self._marks()
            if self.focus or len(self.outline) > 1:
                page = page.copy()
            if self.focus and not self.pacer.flying:
                self.focus.mark(page)
                self.focus.card(
                    page, self._pointed if self._pointed in self.figure.panels else self.figure.panels[0]
                )
            if len(self.outline) > 1:
                loop = np.array([*self.outline, self.outline[0]])
                Pen(page, self.figure.scale).strokes([loop], self.figure.theme.ink, 1.3 * self.figure.scale)
            show(page)

        self.pacer.step(show_marked)
        if self._page and self._marked != self._marks():
            show_marked(self._page)

    def choose(self, **changes: Any) -> None:
        """Change drawing choices. From one layout to another, the rows fly."""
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
        before = self.figure.panels
        projection, corner = before[0].projection(), before[0].corner
        self.figure.update(choices)
        self.pacer.restart()
        if before != (after := self.figure.panels):
            self.hovered, self.pinned = None, self.pinned and self._focus_on(self.pinned.row)
            if len(before) == len(after) == 1:
                shift = np.r_[np.subtract(corner, after[0].corner), 0]
                self.pacer.fly_from(lambda some: projection.of_rows(some) + shift)
        self._tell()

    def resize(self, size: Size, pixel_ratio: float = 1.0) -> None:
        """`size` is in the screen's own pixels."""
        size, scale = (max(size[0], 64), max(size[1], 64)), self._scale * pixel_ratio
        if (size, scale) != (self.choices.size, self.choices.scale):
            self.choose(size=size, scale=scale)

    def aim(self, panel: Panel, camera: Camera) -> None:
        panel.camera, self.hovered = camera, None
        self.pacer.moved(panel)

    def reset(self) -> None:
        """Return every camera to its first viewpoint."""
        for panel in self.figure.panels:
            self.aim(panel, panel.frame.home)

    def toggle(self, token: str, isolate: bool = False) -> None:
        """Hide a category of the legend or show it again; or show it alone, or all again."""
        hide, only = self.choices.hide, self.choices.only
        siblings = next(
            key.tokens for key in self.figure.panels[0].style.keys.values() if token in key.tokens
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

    def hover(self, row: int | None, panel: Panel | None = None) -> None:
        if self.pinned and row == self.pinned.row:
            row = None
        if row != (self.hovered and self.hovered.row):
            if self.hovered and self.hovered is not self.pinned:
                self.hovered.search.cancel()
            self.hovered, self._pointed = self._focus_on(row, self._quick), panel or self._pointed

    def pin(self, row: int | None) -> None:
        """Keep a row in focus while the pointer is elsewhere."""
        if not (self._quick and self.hovered and self.hovered.row == row):
            self.hovered = None
        self.pinned = self.hovered or self._focus_on(row)
        self._tell()

    def search(self, text: str) -> Array:
        """Put the first match in focus and in view, and select the matches if there are several."""
        found = rows.search(self.results.data, text)
        self.hovered = None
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

    def save_selection(self, path: PathLike) -> None:
        """Write the selected rows as CSV."""
        if not len(self.selected):
            raise InputError("No rows are selected. Hold Shift and drag a loop round some.")
        rows.save_rows(self.results, self.layouts, self.selected, path)

    def save_view(self, path: PathLike) -> None:
        """Write the picture as it is when at rest, or a turntable of it."""
        output.check_target(path)
        self.figure.arrange()
        output.save(self.figure, path)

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
        return choices.command(str(study), "view.png") + (f"  # {'; '.join(notes)}" if notes else "")

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
        self.hovered = self.pinned = None

    def _focus_on(self, row: int | None, search: bool = True) -> Focus | None:
        return (
            None
            if row is None
            else Focus(self.figure, row, self._neighbors if search else None, self._worker)
        )

    def _marks(self) -> object:
        """All that is drawn over the page."""
        return self.focus, self.focus and self.focus.search.done(), len(self.outline)

    def _tell(self) -> None:
        for listener in self.listeners:
            listener()
