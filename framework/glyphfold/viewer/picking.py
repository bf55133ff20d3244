"""Which rows lie under the pointer, inside a lasso, or nearest in a layout."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw

from glyphfold.dataset import Array
from glyphfold.render.raster import samples_of
from glyphfold.runtime.threads import blocks
from glyphfold.scene.panel import Panel

_NEAR_ENOUGH = 6
_LASSO_SAMPLES = 2


def row_at(panel: Panel, x: float, y: float) -> int | None:
    """The row whose glyph is on top at a pixel of the panel, or else one that is very near."""
    scene = panel.scene(draft=True)
    for row, picture in scene.pictured.items():
        if picture.box[0] <= x < picture.box[2] and picture.box[1] <= y < picture.box[3]:
            return row
    reach = max(scene.sizes.widest / 2, _NEAR_ENOUGH * panel.scale)
    rows = panel.shown_within(x - reach, y - reach, x + reach, y + reach)
    if not len(rows):
        return None
    rows = rows[scene.front_to_back(rows)]
    offsets, widths = np.abs(scene.projection.of_rows(rows)[:, :2] - (x, y)), scene.widths(rows)
    if scene.sizes.dots:
        widths = np.round(widths * samples_of(scene)) / samples_of(scene)
    distances = offsets.max(axis=1) if scene.sizes.dots else np.hypot(*offsets.T)
    beyond = np.maximum(distances - widths / 2, 0)
    best = beyond.argmin()
    return int(rows[best]) if not beyond[best] or distances[best] <= reach else None


def rows_in(panel: Panel, outline: Array) -> Array:
    """Whether each row is visible and inside an outline, given in the panel's pixels."""
    mask = Image.new("1", (panel.size[0] * _LASSO_SAMPLES + 1, panel.size[1] * _LASSO_SAMPLES + 1))
    ImageDraw.Draw(mask).polygon((outline * _LASSO_SAMPLES).ravel().tolist(), 1)
    inside, projection = np.asarray(mask), panel.projection()
    chosen = np.zeros(panel.total, bool)
    box = np.clip([outline.min(axis=0), outline.max(axis=0)], 0, panel.size)
    for rows in projection.rows_within(*box.ravel()):
        x, y = (projection.of_rows(rows)[:, :2] * _LASSO_SAMPLES).astype(int).T
        chosen[rows] = inside[y, x] & panel.style.visible(rows)
    return chosen


def nearest_drawn(panel: Panel, row: int, count: int) -> Array:
    """The other rows nearest to one in a layout, with its axes scaled as they are drawn."""
    frame = panel.frame
    centre = frame.place(frame.positions[[row]])[0]
    rows, distances = np.zeros(0, int), np.zeros(0)
    for block in blocks(len(frame.positions), 1 << 16):
        found = np.square(frame.place(frame.positions[block]).T - centre[:, None]).sum(axis=0)
        nearer = np.flatnonzero(found < (distances[-1] if len(rows) > count else np.inf))
        rows, distances = np.r_[rows, block.start + nearer], np.r_[distances, found[nearer]]
        kept = np.argsort(distances, kind="stable")[: count + 1]
        rows, distances = rows[kept], distances[kept]
    return np.asarray(rows[rows != row][:count])
