"""The viewer in a notebook: the browser page as an anywidget, kept in step with a session in the kernel."""

from __future__ import annotations

import base64
import io
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import traitlets
from anywidget import AnyWidget

from glyphfold.dataset import Array, Dataset
from glyphfold.export.page import document
from glyphfold.export.page.columns import column_names, columns_drawn
from glyphfold.export.page.findings import NEIGHBORS
from glyphfold.export.page.manifest import Page
from glyphfold.export.page.packing import Json
from glyphfold.export.page.view import selected_bits, selected_rows, view_of
from glyphfold.results import Results, ranking
from glyphfold.runtime.files import PathLike
from glyphfold.scene.choices import Choices, RowValues
from glyphfold.scene.frame import Camera
from glyphfold.scene.panel import Panel
from glyphfold.viewer.exploration import Exploration

_HEIGHT = 640
_MOST_COLUMNS, _MOST_CELLS = 30, 2_000_000
_MOST_OFFERED = 2000
_IN_THE_VIEW = (
    *("layout", "color", "hide", "only", "errors_only", "dark", "cell", "select"),
    *("azimuth", "elevation", "zoom", "look_at"),
)
"""The choices that the browser can change by itself. Any other needs a new page."""


class NotebookSession(Exploration):
    """Its listeners hear of the camera too, since no window polls it."""

    def aim(self, panel: Panel, camera: Camera) -> None:
        super().aim(panel, camera)
        self._tell()


class Viewer(AnyWidget):  # type: ignore[misc,unused-ignore]
    """`session` has what is selected and chosen in the browser, and takes commands that change it."""

    _esm = document.script("widget.js") + "export default entry;\n"
    _styles = traitlets.Unicode(document.style_sheet()).tag(sync=True)
    _height = traitlets.Int(_HEIGHT).tag(sync=True)
    _page: Any = traitlets.Dict().tag(sync=True)
    _view: Any = traitlets.Dict().tag(sync=True)
    """The browser's `view`, and a bit for each selected row in `bits`."""

    def __init__(
        self,
        results: Results,
        choices: Choices,
        neighbors: Callable[[int, int], Array] | None,
        path: PathLike | None,
        hover: Sequence[str] | None,
        sample: int | None,
    ) -> None:
        self.session = NotebookSession(results, choices, path)
        self._neighbors, self._sample = neighbors, sample
        self._hover = _usual_columns(results.data) if hover is None else list(hover)
        self._listening = False
        page = self._new_page()
        self._told = view_of(self.session.figure, self._held)
        height = choices.size[1] if isinstance(choices.size, tuple) else _HEIGHT
        super().__init__(_page=page, _view={"view": self._told, "bits": self._bits()}, _height=height)
        self.session.listeners.append(self._tell_browser)
        self.observe(self._hear_browser, "_view")
        self.on_msg(self._send_neighbors)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a still, which is what a saved notebook shows."""
        bundle, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return bundle | {"text/plain": "<Glyphfold viewer>", "image/png": self._page["still"]}, metadata

    def _new_page(self) -> Json:
        results, choices = self.session.results, self.session.choices
        self._hover = list(dict.fromkeys([*self._hover, *columns_drawn(results.data, choices)]))
        page = Page(results, ranking.best_first(results), choices, self._hover, self._sample, private=False)
        self._held, self._made_for = page.held, self._page_choices()
        self._given = {color.name: color for color in choices.color if isinstance(color, RowValues)}
        self._colors = {coloring["name"] for coloring in page.manifest["colorings"]}
        more = [name for name in column_names(results.data)[:_MOST_OFFERED] if name not in self._colors]
        page.still().save(still := io.BytesIO(), "PNG")
        return {
            "manifest": json.dumps(page.manifest | {"moreColors": more}),
            "arrays": page.arrays,
            "still": base64.b64encode(still.getvalue()).decode(),
        }

    def _page_choices(self) -> tuple[object, ...]:
        """What the page must be made again for."""
        choices, data = self.session.choices, self.session.results.data
        rest = replace(choices, **{name: getattr(Choices(), name) for name in _IN_THE_VIEW})
        colored = choices.palette or choices.color_scale or choices.color_range
        given = [color for color in choices.color[:1] if colored or not isinstance(color, str)]
        return rest, given, set(columns_drawn(data, choices)) - set(self._hover)

    def _bits(self) -> str | None:
        return selected_bits(self.session.figure.selection, self._held)

    def _tell_browser(self) -> None:
        """Send what has changed, and leave the rest of the view as the browser has it."""
        if self._listening:
            return
        view = view_of(self.session.figure, self._held, self.session.pinned_row)
        changes = {name: value for name, value in view.items() if value != self._told[name]}
        if "layout" in changes:
            changes["camera"] = view["camera"]
        if "theme" in changes and view["theme"] == "auto":
            changes["theme"] = "light"
        self._told, self._listening = view, True
        try:
            with self.hold_sync():
                self._view = {"view": self._view["view"] | changes, "bits": self._bits()}
                if self._page_choices() != self._made_for or view["color"] not in self._colors:
                    self._page = self._new_page()
        finally:
            self._listening = False

    def _hear_browser(self, change: Any) -> None:
        if self._listening:
            return
        self._listening = True
        try:
            self._follow(change["new"], change["old"])
            self._told = view_of(self.session.figure, self._held, self.session.pinned_row)
            if self._told["color"] not in self._colors:
                self._page = self._new_page()
            self._made_for = self._page_choices()
        finally:
            self._listening = False

    def _follow(self, new: Json, old: Json) -> None:
        """Give the session the browser's changes."""
        session, view = self.session, new["view"]
        changed = {name for name, value in view.items() if value != old["view"][name]}
        glyph = "picture" if view["pictures"] else "text" if view["names"] == "rows" else "shape"
        names = view["names"] if view["names"] in ("classes", "regions", "none") else None
        choices: dict[str, Json] = {
            "layout": {"layout": view["layout"]},
            "color": {
                "color": self._given.get(view["color"], view["color"]),
                "color_scale": None,
                "color_range": None,
            },
            "names": {"names": names, "glyph": glyph},
            "pictures": {"glyph": glyph},
            "hide": {"hide": view["hide"]},
            "only": {"only": view["only"]},
            "errorsOnly": {"errors_only": view["errorsOnly"]},
            "theme": {"dark": view["theme"] == "dark"},
        }
        if changes := {k: v for name in changed & choices.keys() for k, v in choices[name].items()}:
            session.choose(**changes)
        if "selection" in changed:
            selection = view["selection"] or {}
            cell = (selection["truth"], selection["guess"]) if selection.get("kind") == "cell" else ()
            session.select(new["bits"] and selected_rows(new["bits"], self._held), cell)
        panel, camera = session.figure.panels[0], view["camera"]
        panel.camera = Camera(**camera | {"target": tuple(camera["target"])}) if camera else panel.frame.home
        session.pin(view["row"])

    def _send_neighbors(self, _widget: Any, message: Json, _buffers: Any) -> None:
        row, count = message["row"], min(NEIGHBORS, self._held.total - 1)
        near = np.asarray(self._neighbors(row, count) if self._neighbors and count else (), int)
        self.send({"row": row, "near": near[near != row].tolist()})


def _usual_columns(data: Dataset) -> list[str]:
    """The metadata, and the features too if they are few and have names."""
    features = [column.name for column in data.columns] if data.named and not data.pairwise else []
    few = features if len(features) <= _MOST_COLUMNS and data.pictures is None else []
    return [*data.attributes, *few][: min(_MOST_COLUMNS, _MOST_CELLS // len(data))]
