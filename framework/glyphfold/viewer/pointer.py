"""What the mouse and the keys do, in the window. Places are in the page's pixels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from glyphfold.results import ranking
from glyphfold.scene.panel import Panel
from glyphfold.viewer import picking
from glyphfold.viewer.session import Session

HELP = (
    "Drag: turn or pan · right-drag: pan · wheel: zoom · R: reset · Shift-drag: lasso · Esc: clear · "
    "legend: click hides, right-click isolates"
)
_DEGREES_PER_PIXEL = 0.35
_ZOOM_PER_NOTCH = 1.25
_STILL_A_CLICK = 3


@dataclass
class Drag:
    panel: Panel
    kind: Literal["turn", "pan", "lasso"]
    x: float
    y: float
    begun: bool = False


class Pointer:
    def __init__(self, session: Session) -> None:
        self.session, self._figure = session, session.figure
        self.lassoing = False
        """A plain drag draws a lasso."""
        self._drag: Drag | None = None

    def press(self, x: float, y: float, primary: bool = True, shift: bool = False) -> None:
        if (token := self.token_at(x, y)) is not None:
            self.session.toggle(token, isolate=shift or not primary)
        elif panel := self._panel_at(x, y):
            plain: Literal["turn", "pan"] = "turn" if primary and not panel.frame.flat else "pan"
            self._drag = Drag(panel, "lasso" if primary and (shift or self.lassoing) else plain, x, y)

    def drag(self, x: float, y: float) -> None:
        session, drag = self.session, self._drag
        if drag is None or not (
            drag.begun or np.hypot(x - drag.x, y - drag.y) > _STILL_A_CLICK * self._figure.scale
        ):
            return
        panel, right, down = drag.panel, x - drag.x, y - drag.y
        if drag.kind == "lasso":
            session.hover(None)
            session.outline += [(x, y)] if drag.begun else [(drag.x, drag.y), (x, y)]
        elif drag.kind == "pan":
            session.aim(panel, panel.projection().panned(right, down))
        else:
            rate, camera = _DEGREES_PER_PIXEL / self._figure.scale, panel.camera
            session.aim(panel, panel.turned(camera.azimuth - rate * right, camera.elevation + rate * down))
        drag.x, drag.y, drag.begun = x, y, True

    def release(self) -> None:
        session, drag, self._drag = self.session, self._drag, None
        outline, session.outline = session.outline, []
        if drag and not drag.begun:
            session.pin(self._row_at(drag.panel, drag.x, drag.y))
        elif drag and len(outline) > 2:
            session.select(picking.rows_in(drag.panel, np.subtract(outline, drag.panel.corner)))

    def hover(self, x: float, y: float) -> None:
        panel = None if self._drag else self._panel_at(x, y)
        self.session.hover(self._row_at(panel, x, y) if panel else None, panel)

    def wheel(self, x: float, y: float, notches: float) -> None:
        """Zoom about the pointer, or scroll a legend that lists only some classes."""
        figure = self._figure
        if panel := self._panel_at(x, y):
            factor = _ZOOM_PER_NOTCH ** float(np.clip(notches, -20, 20))
            self.session.aim(
                panel, panel.projection().zoomed(factor, x - panel.corner[0], y - panel.corner[1])
            )
        elif last := max((legend.last_first for legend in figure.legends), default=0):
            figure.first_listed = int(np.clip(figure.first_listed - 3 * np.sign(notches), 0, last))
            self.session.choose()

    def key(self, name: str) -> None:
        """`name` is a letter, or "Escape"."""
        session = self.session
        names = ranking.best_first(session.results)
        if name == "Escape":
            session.pin(None)
            session.select(None)
        elif name == "r":
            session.reset()
        elif name == "e" and session.figure.channels.wrong is not None:
            session.choose(errors_only=not session.choices.errors_only)
        elif name == "n":
            session.choose(layout=names[(names.index(session.layouts[0].name) + 1) % len(names)])

    def token_at(self, x: float, y: float) -> str | None:
        """The category of the legend at a place."""
        for entry in self._figure.entries:
            if entry.box[0] <= x < entry.box[2] and entry.box[1] <= y < entry.box[3]:
                return entry.token
        return None

    def _panel_at(self, x: float, y: float) -> Panel | None:
        for panel in self._figure.panels:
            if 0 <= x - panel.corner[0] < panel.size[0] and 0 <= y - panel.corner[1] < panel.size[1]:
                return panel
        return None

    @staticmethod
    def _row_at(panel: Panel, x: float, y: float) -> int | None:
        return picking.row_at(panel, x - panel.corner[0], y - panel.corner[1])
