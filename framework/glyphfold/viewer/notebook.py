"""The viewer in a notebook: a live jupyter-rfb widget, which a saved notebook shows as a still picture."""

from __future__ import annotations

import asyncio
import base64
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from glyphfold.errors import missing_extra
from glyphfold.render.choices import Choices
from glyphfold.render.figure import Figure
from glyphfold.results import Results
from glyphfold.runtime.files import PathLike
from glyphfold.viewer.focus import Neighbors
from glyphfold.viewer.pointer import Pointer
from glyphfold.viewer.session import Session

_SIZE = (900, 620)
_POLL = 0.01


def widget(results: Results, choices: Choices, neighbors: Neighbors | None, path: PathLike | None) -> Any:
    """The widget, or the still picture where jupyter-rfb is not installed."""
    choices = replace(choices, size=choices.size or _SIZE)
    try:
        from jupyter_rfb import RemoteFrameBuffer
    except ImportError:
        print(missing_extra("A live view", "notebook"), file=sys.stderr)
        return Figure(results, choices).image()
    return type("Viewer", (Live, RemoteFrameBuffer), {})(Session(results, choices, neighbors, path))


class Live:
    """All of the widget but its base class. `session` takes the commands that the window has buttons for."""

    request_draw: Any

    def __init__(self, session: Session) -> None:
        width, height = session.figure.size
        super().__init__(css_width=f"{width}px", css_height=f"{height}px")  # type: ignore[call-arg]
        self.session, self._pointer, self._ratio = session, Pointer(session), 1.0
        self._resting_at: tuple[float, float] | None = None
        session.listeners.append(self.request_draw)

    def get_frame(self) -> Any:
        if self._resting_at:  # only the last of the moves since the previous frame is looked up
            self._pointer.hover(*self._resting_at)
            self._resting_at = None
        shown: list[Image.Image] = []
        self.session.step(shown.append)
        if self.session.busy:
            with suppress(RuntimeError):  # outside a kernel there is no event loop
                asyncio.get_running_loop().call_later(_POLL, self.request_draw)
        return np.asarray(shown[-1]) if shown else None

    def handle_event(self, event: dict[str, Any]) -> None:
        kind, pointer = event["event_type"], self._pointer
        x, y = event.get("x", 0) * self._ratio, event.get("y", 0) * self._ratio
        if kind == "resize":
            self._ratio = ratio = event["pixel_ratio"]
            self.session.resize((round(event["width"] * ratio), round(event["height"] * ratio)), ratio)
            self.session.choose()  # a view that has just appeared has no frame yet
        elif kind == "pointer_down":
            pointer.press(x, y, event["button"] == 1, "Shift" in event["modifiers"])
        elif kind == "pointer_move" and event["buttons"]:
            pointer.drag(x, y)
        elif kind in ("pointer_move", "pointer_leave"):
            self._resting_at = (x, y) if kind == "pointer_move" else (-1, -1)
        elif kind == "pointer_up":
            pointer.release()
        elif kind == "wheel":
            pointer.wheel(x, y, -event["dy"] / 100)
        elif kind == "key_down":
            pointer.key(event["key"])
        elif kind == "close":
            return self.session.close()
        self.request_draw()
        return None

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle, metadata = super()._repr_mimebundle_(**options)  # type: ignore[misc]
        self.session.figure.arrange()
        still = self.session.figure.image()._repr_png_() or b""
        return bundle | {"image/png": base64.b64encode(still).decode()}, metadata
