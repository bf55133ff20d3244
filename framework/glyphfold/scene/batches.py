"""A panel's rows as flat coloured shapes, back to front, for a back end that has no depth buffer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glyphfold.dataset import Array
from glyphfold.scene.model import PanelScene
from glyphfold.scene.shapes import RIM_SHADE
from glyphfold.scene.style import FADED, RING, SHELL

_SLICES = 30
"""Rows at about one depth are put in order of shape, so that a file can define each shape once."""


@dataclass(frozen=True, eq=False)
class GlyphBatch:
    """Glyphs of one shape. Lengths are in pixels, and colours are RGB from 0 to 1."""

    rows: Array
    shape: int
    widths: Array
    """To the outer edge of the rim."""
    rim_widths: Array
    fills: Array
    rims: Array


def rows_in_view(panel: PanelScene) -> Array:
    """The visible rows that may reach into the panel."""
    reach, (width, height) = panel.sizes.widest, panel.size
    found = panel.projection.rows_within(-reach, -reach, width + reach, height + reach)
    return np.concatenate([rows[panel.style.visible(rows)] for rows in found])


def glyph_batches(panel: PanelScene, rows: Array) -> Iterator[GlyphBatch]:
    """Each batch lies on top of those before it. A ringed glyph is in two: the ring, then what is inside."""
    style, theme = panel.style, panel.style.theme
    rows = rows[panel.front_to_back(rows)[::-1]]
    outlines, layers, shapes, widths = (
        style.outlines(rows),
        style.layers(rows),
        style.shapes(rows),
        panel.widths(rows),
    )
    rim_widths = np.take(panel.sizes.rims, outlines) * np.minimum(style.factors(rows), 1)
    fills = style.colors(rows) / 255
    rims, ringed = fills * RIM_SHADE, outlines == RING
    rims[outlines == SHELL] = np.divide(theme.ink, 255)
    if ringed.any():
        rims[ringed] = style.colors(rows[ringed], "mistake") / 255
    distance = (
        0 if panel.projection.frame.flat else np.clip(0.4 - 0.6 * panel.projection.of_rows(rows)[:, 2:], 0, 1)
    )
    fog, paper = style.fog[0] + style.fog[1] * distance, np.divide(theme.paper, 255)
    fills, rims = fills + fog * (paper - fills), rims + fog * (paper - rims)
    fills[layers == FADED] = rims[layers == FADED] = np.divide(theme.faded, 255)
    if panel.sizes.dots:
        shapes, rim_widths, ringed = 0 * shapes, 0 * rim_widths, ringed & False
    slices = np.arange(len(rows)) * _SLICES // max(1, len(rows)) + np.cumsum(np.diff(layers, prepend=0) != 0)
    for part in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(slices)) + 1):
        for shape in np.unique(shapes[part]).tolist():
            same = part[shapes[part] == shape]
            for outline in np.unique(outlines[same]):
                at = same[outlines[same] == outline]
                if not ringed[at[0]]:
                    yield GlyphBatch(rows[at], shape, widths[at], rim_widths[at], fills[at], rims[at])
                    continue
                yield GlyphBatch(
                    rows[at], 0, widths[at], rim_widths[at], np.tile(paper, (len(at), 1)), rims[at]
                )
                inner = 0.79 * (widths[at] - 2.5 * rim_widths[at])
                yield GlyphBatch(rows[at], shape, inner, 0 * inner, fills[at], fills[at])
