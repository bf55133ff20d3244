"""An exploration that draws itself, a frame at a time, and has a row in focus. It needs no toolkit."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from PIL import Image

from glyphfold.dataset import Array
from glyphfold.render.fonts import measure_text
from glyphfold.render.painting import paint
from glyphfold.render.raster import Renderer
from glyphfold.results import Results
from glyphfold.runtime.files import PathLike
from glyphfold.scene.analysed import Analysed
from glyphfold.scene.choices import Choices
from glyphfold.scene.frame import Camera
from glyphfold.scene.marks import Strokes
from glyphfold.scene.panel import Panel
from glyphfold.viewer import rows
from glyphfold.viewer.exploration import Exploration
from glyphfold.viewer.focus import Focus, Neighbors
from glyphfold.viewer.pacing import Pacer

_MOST_SEARCHED_ON_HOVER = 1_000_000
"""With more rows, a search for neighbours takes seconds and much memory, so it waits for a click."""


class Session(Exploration):
    """The host calls `step` while it is `busy`, and again after any command."""

    def __init__(
        self,
        results: Results,
        choices: Choices,
        neighbors: Neighbors | None = None,
        path: PathLike | None = None,
    ) -> None:
        super().__init__(results, choices, path, measure_text)
        self._neighbors, self.renderer = neighbors, Renderer()
        self.pacer = Pacer(self.figure, self.renderer)
        self.hovered: Focus | None = None
        self.pinned: Focus | None = None
        self.outline: list[tuple[float, float]] = []
        """The lasso being drawn."""
        self._pointed: Panel | None = None
        self._quick = len(results.data) <= _MOST_SEARCHED_ON_HOVER
        self._worker = ThreadPoolExecutor(1)
        self._page: Image.Image | None = None
        self._marked: object = None
        self._described: Array | None = None
        self.description: Future[list[str]] | None = None
        """What sets the selected rows apart, found on another thread."""
        self._describe()

    @property
    def focus(self) -> Focus | None:
        return self.hovered or self.pinned

    @property
    def busy(self) -> bool:
        searching = self.focus is not None and not self.focus.search.done()
        describing = self.description is not None and not self.description.done()
        return self.pacer.busy or searching or describing or self._marked != self._marks()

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
                paint(page, [Strokes([loop], self.figure.theme.ink, 1.3 * self.figure.scale)])
            show(page)

        self.pacer.step(show_marked)
        if self._page and self._marked != self._marks():
            show_marked(self._page)

    def image(self) -> Image.Image:
        """The picture as it is when at rest."""
        self.figure.arrange()
        return self.renderer.image(self.figure.scene())

    def aim(self, panel: Panel, camera: Camera) -> None:
        super().aim(panel, camera)
        self.hovered = None
        self.pacer.moved(panel)

    def hover(self, row: int | None, panel: Panel | None = None) -> None:
        if self.pinned and row == self.pinned.row:
            row = None
        if row != (self.hovered and self.hovered.row):
            if self.hovered and self.hovered is not self.pinned:
                self.hovered.search.cancel()
            self.hovered, self._pointed = self._focus_on(row, self._quick), panel or self._pointed

    def pin(self, row: int | None) -> None:
        if not (self._quick and self.hovered and self.hovered.row == row):
            self.hovered = None
        self.pinned = self.hovered or self._focus_on(row)
        super().pin(row)

    def search(self, text: str) -> Array:
        self.hovered = None
        return super().search(text)

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
        self.hovered = self.pinned = None

    def _update(self, choices: Choices) -> None:
        """From one layout to another, the rows fly."""
        before = self.figure.panels
        projection, corner = before[0].projection(), before[0].corner
        self.figure.update(choices)
        self.pacer.restart()
        self._describe()
        if before != (after := self.figure.panels):
            self.hovered, self.pinned = None, self._focus_on(self.pinned_row)
            if len(before) == len(after) == 1:
                shift = np.r_[np.subtract(corner, after[0].corner), 0]
                self.pacer.fly_from(lambda some: projection.of_rows(some) + shift)

    def _describe(self) -> None:
        if self.figure.selection is not self._described and isinstance(self.results, Analysed):
            self._described = chosen = self.figure.selection
            self.description = (
                None if chosen is None else self._worker.submit(rows.description, self.results, self.selected)
            )

    def _focus_on(self, row: int | None, search: bool = True) -> Focus | None:
        return (
            None
            if row is None
            else Focus(self.figure, row, self._neighbors if search else None, self._worker)
        )

    def _marks(self) -> object:
        """All that is shown besides the page."""
        return (
            self.focus,
            self.focus and self.focus.search.done(),
            len(self.outline),
            self.description and self.description.done(),
        )
