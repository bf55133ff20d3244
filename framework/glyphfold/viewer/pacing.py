"""Frames on time: a fair sample of the rows while anything moves, and all of them once it rests."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter

import numpy as np
from PIL import Image

from glyphfold.dataset import Array
from glyphfold.render.cloud import Flight
from glyphfold.render.context import opengl
from glyphfold.render.painting import paint
from glyphfold.render.raster import Renderer, clear_to_grid, samples_of
from glyphfold.render.shading import shaded
from glyphfold.render.surface import Surface
from glyphfold.scene.figure import Figure
from glyphfold.scene.model import PanelScene
from glyphfold.scene.panel import Panel

FRAME = 0.033
_SLOW, _QUICK = 0.88 * FRAME, 0.66 * FRAME
"""A draft draws fewer rows after a frame slower than the one, and more after one quicker than the other."""
_REST = 0.12
_BETWEEN_PREVIEWS = 0.25
_MOVE = 0.7
_FIRST_ROWS = 8192


class PanelPicture:
    """One panel's picture as it fills in."""

    def __init__(self, panel: Panel, renderer: Renderer) -> None:
        self.panel, self._renderer = panel, renderer
        self.scene: PanelScene
        """What `picture` shows, or is about to."""
        self.picture: Image.Image | None = None
        self.done = 0
        """Rows of the finished picture drawn so far."""
        self.moving = False
        self._surfaces: dict[int, Surface] = {}

    @property
    def complete(self) -> bool:
        return self.done == self.panel.total

    def draft(self, rows: int, flight: Flight | None) -> None:
        """Draw whole chunks, up to about so many rows, without smoothing or shading."""
        self.scene = scene = self.panel.scene(draft=True)
        cloud, surface = self._renderer.cloud(scene), self._surface(1)
        stop = cloud.ends[max(1, bisect_right(cloud.ends, rows) - 1)]
        if scene.sizes.dots:  # fewer rows, drawn larger, cover about as much
            least = min(scene.sizes.widths[0] * (cloud.total / stop) ** 0.2, 2.4)
            widths = tuple(max(least, width) for width in scene.sizes.widths)
            scene = replace(scene, sizes=replace(scene.sizes, widths=widths))
        with surface.drawing():
            if flight:
                surface.clear(scene.style.theme.paper)
            else:
                clear_to_grid(surface, scene)
            cloud.draw(surface, scene, 0, stop, flight)
        self.picture = paint(surface.read()[0], () if flight else scene.marks)

    def add(self, rows: int) -> None:
        """Draw so many more rows of the finished picture."""
        if not self.done:
            self.scene = self.panel.scene()
        surface, stop = self._surface(samples_of(self.scene)), min(self.panel.total, self.done + rows)
        with surface.drawing():
            if not self.done:
                clear_to_grid(surface, self.scene)
            self._renderer.cloud(self.scene).draw(surface, self.scene, self.done, stop)
            surface.finish()
        self.done = stop

    def show_added(self) -> None:
        """Make the picture from what has been added."""
        rows = shaded(*self._surface(samples_of(self.scene)).read(), self.scene)
        self.picture = paint(rows, self.scene.marks)

    def _surface(self, samples: int) -> Surface:
        if samples not in self._surfaces or self._surfaces[samples].size != self.panel.size:
            self._surfaces[samples] = Surface(self.panel.size, samples)
        return self._surfaces[samples]


class Pacer:
    """Turns a changing figure into frames. The host calls `step` for as long as it is `busy`."""

    def __init__(self, figure: Figure, renderer: Renderer) -> None:
        self.figure, self._renderer = figure, renderer
        self.draft_rows = self._step_rows = _FIRST_ROWS
        self._parts: list[PanelPicture] = []
        self._moved_at = self._shown_at = self._move_began = 0.0
        self._former: Callable[[Array], Array] | None = None
        self.restart()

    @property
    def busy(self) -> bool:
        return not all(part.complete for part in self._parts)

    @property
    def flying(self) -> bool:
        return self._former is not None

    @property
    def waiting(self) -> bool:
        """Nothing is to be done until the camera moves again, or has rested a moment."""
        idle = self._former is None and not any(p.moving or p.picture is None for p in self._parts)
        return idle and perf_counter() < self._moved_at + _REST

    @property
    def progress(self) -> float:
        return float(np.mean([part.done / part.panel.total for part in self._parts]))

    def restart(self) -> None:
        """The choices or the size have changed. An old picture stays up until a better one is ready."""
        self.figure.arrange(remark_outside=False)
        self._plain_marks, self._former = self.figure.marks, None
        self._renderer.keep_only([panel.frame for panel in self.figure.panels])
        known = {part.panel: part for part in self._parts}
        self._parts = [
            known.get(panel) or PanelPicture(panel, self._renderer) for panel in self.figure.panels
        ]
        for part in self._parts:
            part.done = 0
            if part.picture and part.picture.size != part.panel.size:
                part.picture = None

    def moved(self, panel: Panel) -> None:
        """That panel's camera has changed."""
        for part in self._parts:
            if part.panel is panel:
                part.moving, part.done = True, 0
        self.figure.marks, self._moved_at = self._plain_marks, perf_counter()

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
            self._former, self._parts[0].moving = None, True
        drafts = [p for p in self._parts if p.moving or p.picture is None or self._former]
        with opengl():
            for part in drafts:
                flight = Flight(self._former, moved * moved * (3 - 2 * moved)) if self._former else None
                part.draft(self.draft_rows // len(drafts), flight)
                part.moving = False
            changed = bool(drafts) or (not self.waiting and self._fill_in())
        if changed:
            scene = self.figure.scene(part.scene for part in self._parts)
            show(self._renderer.compose(scene, [part.picture for part in self._parts if part.picture]))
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
        part = next((part for part in self._parts if not part.complete), None)
        if part is None:
            return False
        began, before = perf_counter(), part.done
        part.add(self._step_rows if before else min(self._step_rows, self.draft_rows))
        if not part.complete:
            self._step_rows = max(1024, int((part.done - before) * min(2, FRAME / (perf_counter() - began))))
        preview = part.done >= self.draft_rows and began > self._shown_at + _BETWEEN_PREVIEWS
        if part.complete or preview:
            part.show_added()
        if not self.busy:
            self.figure.arrange()
        return part.complete or preview
