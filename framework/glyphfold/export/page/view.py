"""A figure's choices as the page's `View` (see `web/types.js`)."""

from __future__ import annotations

import base64
from dataclasses import asdict

import numpy as np

from glyphfold.dataset import Array
from glyphfold.export.page.colorings import color_name
from glyphfold.export.page.packing import Json
from glyphfold.export.page.rows import HeldRows
from glyphfold.scene.figure import Figure
from glyphfold.scene.regions import ISLAND, REGION
from glyphfold.scene.style import Style


def view_of(figure: Figure, held: HeldRows, row: int | None = None) -> Json:
    """Of the first panel, with `row` in focus."""
    panel, choices = figure.panels[0], figure.choices
    style = panel.style
    return {
        "layout": panel.layout.name,
        "color": _coloring(figure),
        "names": _names(style),
        "pictures": style.glyph == "picture",
        "hide": list(choices.hide),
        "only": list(choices.only),
        "errorsOnly": choices.errors_only,
        "theme": "dark" if choices.dark else "auto",
        "camera": None if panel.camera == panel.frame.home else _plain(asdict(panel.camera)),
        "row": row,
        "selection": _selection(figure, held),
    }


def selected_bits(chosen: Array | None, held: HeldRows) -> str | None:
    """A bit for each row of the page, in base64."""
    return None if chosen is None else base64.b64encode(np.packbits(held.take(chosen)).data).decode()


def selected_rows(bits: str, held: HeldRows) -> Array:
    """Whether each of the study's rows is selected, from a bit for each row of the page."""
    chosen = np.zeros(held.total, bool)
    chosen[held.rows] = np.unpackbits(np.frombuffer(base64.b64decode(bits), np.uint8), count=held.count)
    return chosen


def _coloring(figure: Figure) -> str:
    color, asked = figure.panels[0].style.channels["color"], figure.choices.color
    if color is figure.channels.predicted:
        return "predicted"
    if asked and color is not figure.channels.classes and asked[0] != "group":
        return color_name(asked[0])
    return color.title or "none"


def _names(style: Style) -> str:
    if style.choices.names or style.glyph == "text":
        return style.choices.names or "rows"
    color = style.channels["color"]
    return (
        "regions"
        if style.regions and (color.title in (REGION, ISLAND) or not color.categories)
        else "colours"
    )


def _selection(figure: Figure, held: HeldRows) -> Json | None:
    if (cell := figure.choices.cell) and figure.selection is not None:
        return {"kind": "cell", "truth": cell[0], "guess": cell[1]}
    bits = selected_bits(figure.selection, held)
    return None if bits is None else {"kind": "rows", "bits": bits}


def _plain(camera: Json) -> Json:
    return {name: np.asarray(value, float).tolist() for name, value in camera.items()}
