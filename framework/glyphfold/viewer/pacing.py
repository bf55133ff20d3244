"""Frames on time: a fair sample of the rows while anything moves, and all of them once it rests."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter

import numpy as np
from PIL import Image

from glyphfold.dataset import Array
from glyphfold.render.context import opengl
from glyphfold.render.figure import Figure
from glyphfold.render.look import Look
from glyphfold.render.panel import Panel
from glyphfold.render.surface import Surface

FRAME = 0.033
_SLOW, _QUICK = 0.88 * FRAME, 0.66 * FRAME
"""A draft draws fewer rows after a frame slower than the one, and more after one quicker than the other."""
_REST = 0.12
_BETWEEN_PREVIEWS = 0.25
_MOVE = 0.7
_FIRST_ROWS = 8192


class Easel:
    """One panel's picture as it fills in."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self.picture: Image.Image | None = None
        self.done = 0
        """Rows of the finished picture drawn so far."""
        self.moving = False
        self._surfaces: dict[int, Surface] = {}

    @property
    def complete(self) -> bool:
        return self.done == self.panel.cloud.total

    def draft(self, rows: int, look: Look) -> None:
        """Draw whole chunks, up to about so many rows, without smoothing or shading."""
        cloud, surface = self.panel.cloud, self._surface(1)
        stop = cloud.ends[max(1, bisect_right(cloud.ends, rows) - 1)]
        if look.dots:  # fewer rows, drawn larger, cover about as much
            width = min(look.widths[0] * (cloud.total / stop) ** 0.2, 2.4)
            look = replace(look, widths=(max(width, look.widths[0]), max(width, look.widths[1])))
        with surface.drawing():
            self.panel.begin(surface, look)
            cloud.draw(surface, look, 0, stop)
        self.picture = self.panel.finished(surface.read()[0], None, look)

    def add(self, rows: int) -> None:
        """Draw so many more rows of the finished picture."""
        cloud, look = self.panel.cloud, self.panel.look()
        surface, stop = self._surface(self.panel.samples(look)), min(cloud.total, self.done + rows)
        with surface.drawing():
            if not self.done:
                self.panel.begin(surface, look)
            cloud.draw(surface, look, self.done, stop)
            surface.finish()
        self.done = stop

    def develop(self) -> None:
        """Make the picture from what has been added."""
        look = self.panel.look()
        self.picture = self.panel.finished(*self._surface(self.panel.samples(look)).read(), look)

    def _surface(self, samples: int) -> Surface:
        if samples not in self._surfaces or self._surfaces[samples].size != self.panel.size:
            self._surfaces[samples] = Surface(self.panel.size, samples)
        return self._surfaces[samples]


class Pacer:
    """Turns a changing figure into frames. The host calls `step` for as long as it is `busy`."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.draft_rows = self._step_rows = _FIRST_ROWS
        self._easels: list[Easel] = []
        self._moved_at = self._shown_at = self._move_began = 0.0
        self._former: Callable[[Array], Array] | None = None
        self.restart()

    @property
    def busy(self) -> bool:
        return not all(easel.complete for easel in self._easels)

    @property
    def flying(self) -> bool:
        return self._former is not None

    @property
    def waiting(self) -> bool:
        """Nothing is to be done until the camera moves again, or has rested a moment."""
        idle = self._former is None and not any(e.moving or e.picture is None for e in self._easels)
        return idle and perf_counter() < self._moved_at + _REST

    @property
    def progress(self) -> float:
        return float(np.mean([easel.done / easel.panel.cloud.total for easel in self._easels]))

    def restart(self) -> None:
        """The choices or the size have changed. An old picture stays up until a better one is ready."""
        self.figure.arrange(remark_outside=False)
        self._plain_page, self._former = self.figure.page, None
        known = {easel.panel: easel for easel in self._easels}
        self._easels = [known.get(panel) or Easel(panel) for panel in self.figure.panels]
        for easel in self._easels:
            easel.done = 0
            if easel.picture and easel.picture.size != easel.panel.size:
                easel.picture = None

    def moved(self, panel: Panel) -> None:
        """That panel's camera has changed."""
        for easel in self._easels:
            if easel.panel is panel:
                easel.moving, easel.done = True, 0
        self.figure.page, self._moved_at = self._plain_page, perf_counter()

    def fly_from(self, pixels: Callable[[Array], Array]) -> None:
        """Move the rows of the only panel to their places, from where `pixels` says that they were."""
        matrix = self.figure.panels[0].projection().matrix
        inverse = np.linalg.inv(matrix[:, :3])
        self._former = lambda rows: np.einsum("ij,nj->ni", inverse, pixels(rows) - matrix[:, 3])
        self._move_began = perf_counter()

    def step(self, show: Callable[[Image.Image], None]) -> None:
        """Do about one frame's work, and `show` the page if it has changed."""
        began = perf_counter()
        moved = (began - self._move_began) / _MOVE
        if self._former and moved >= 1:
            self._former, self._easels[0].moving = None, True
        drafts = [e for e in self._easels if e.moving or e.picture is None or self._former]
        with opengl():
            for easel in drafts:
                look = easel.panel.look()
                if self._former:
                    look = replace(look, former=self._former, moved=moved * moved * (3 - 2 * moved))
                easel.draft(self.draft_rows // len(drafts), look)
                easel.moving = False
            changed = bool(drafts) or (not self.waiting and self._fill_in())
        if changed:
            show(self.figure.compose([easel.picture for easel in self._easels if easel.picture]))
            self._shown_at = perf_counter()
        if drafts:
            self._pace(perf_counter() - began, len(drafts))

    def _pace(self, seconds: float, panels: int) -> None:
        if seconds > _SLOW:
            self.draft_rows = int(self.draft_rows * max(0.3, min(0.8, _QUICK / seconds)))
        elif seconds < _QUICK:
            self.draft_rows = int(self.draft_rows * (1.6 if seconds < _QUICK * 0.6 else 1.12))
        self.draft_rows = int(
            np.clip(self.draft_rows, 2048, max(2048, panels * len(self.figure.results.data)))
        )

    def _fill_in(self) -> bool:
        easel = next((easel for easel in self._easels if not easel.complete), None)
        if easel is None:
            return False
        began, before = perf_counter(), easel.done
        easel.add(self._step_rows if before else min(self._step_rows, self.draft_rows))
        if not easel.complete:
            self._step_rows = max(1024, int((easel.done - before) * min(2, FRAME / (perf_counter() - began))))
        preview = easel.done >= self.draft_rows and began > self._shown_at + _BETWEEN_PREVIEWS
        if easel.complete or preview:
            easel.develop()
        if not self.busy:
            self.figure.arrange()
        return easel.complete or preview
