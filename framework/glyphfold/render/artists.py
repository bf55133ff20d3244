"""A scene's panels and marks as Matplotlib artists."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import patches, patheffects
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.path import Path
from matplotlib.text import Text as TextArtist
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform, TransformedBbox
from PIL import Image

from glyphfold.dataset import Array
from glyphfold.render.fonts import FAMILIES, typeset
from glyphfold.render.output import new_renderer
from glyphfold.scene.batches import glyph_batches, rows_in_view
from glyphfold.scene.marks import Border, Box, Mark, Picture, Polygon, Strokes, Text
from glyphfold.scene.model import PanelScene
from glyphfold.scene.order import sample_rows
from glyphfold.scene.palette import Color
from glyphfold.scene.shapes import CIRCLE_RADIUS, SHAPES

MOST_VECTORS = 30_000
"""A panel with more rows in view has them as pixels: a file of so many shapes is slow to open."""
OUTLINES = [
    Path.circle(radius=0.5)
    if name == "circle"
    else Path(np.r_[outline, outline[:1]] / (2 * CIRCLE_RADIUS), closed=True)
    for name, outline in SHAPES.items()
]
"""Of glyphs of width 1."""
_PICTURE_DETAIL = 2
"""A row's picture keeps at most so many of its pixels for each of the scene's."""


class Artists:
    """Adds to axes, each artist over the last. `to_data` leads from the scene's pixels to the axes' data."""

    def __init__(self, ax: Axes, to_data: Affine2D, dpi: float, clip: Box | None = None) -> None:
        self._ax, self._to_data, self._points = ax, to_data, 72 / dpi
        self._pixels = to_data + ax.transData
        self._clip = clip and TransformedBbox(Bbox.from_extents(*clip), self._pixels)

    def grid(self, panel: PanelScene) -> None:
        for ends, color in zip(panel.grid, (panel.style.theme.grid, panel.style.theme.rule), strict=True):
            if len(ends):
                self._lines(list(ends), _rgb(color), 0.8 * panel.scale)

    def panel(self, panel: PanelScene, sampled: bool = False) -> None:
        """The links and rows, and the marks over them. A crowd is pixels from OpenGL, unless `sampled`."""
        if len(rows := rows_in_view(panel)) > MOST_VECTORS and not sampled:
            self._crowd(panel)
        else:
            self._links(panel)
            self._glyphs(panel, rows[sample_rows(len(rows), MOST_VECTORS)])
        self.marks(panel.marks)

    def marks(self, marks: Iterable[Mark]) -> None:
        for mark in marks:
            match mark:
                case Text():
                    self._text(mark)
                case Polygon():
                    self._add(patches.Polygon(mark.corners, facecolor=_rgb(mark.color), edgecolor="none"))
                case Strokes():
                    self._lines(mark.paths, _rgb(mark.color), mark.width)
                case Border():
                    left, top, right, bottom = np.add(mark.box, 0.5).tolist()
                    line: dict[str, Any] = {
                        "edgecolor": _rgb(mark.color),
                        "linewidth": mark.width * self._points,
                    }
                    self._add(patches.Rectangle((left, top), right - left, bottom - top, fill=False, **line))
                case Picture():
                    self._picture(mark)

    def _glyphs(self, panel: PanelScene, rows: Array) -> None:
        for batch in glyph_batches(panel, rows):
            sizes = np.square((batch.widths - batch.rim_widths) * self._points)
            rims = batch.rim_widths * self._points
            glyphs = PathCollection(
                [OUTLINES[batch.shape]],
                sizes[: None if np.ptp(sizes) else 1],
                offsets=self._to_data.transform(panel.projection.of_rows(batch.rows)[:, :2]),
                offset_transform=self._ax.transData,
                facecolors=batch.fills,
                edgecolors=batch.rims if rims.any() else "none",
                linewidths=rims[: None if np.ptp(rims) else 1],
                transform=IdentityTransform(),
            )
            self._ax.add_collection(glyphs, autolim=False)
            self._finish(glyphs)

    def _links(self, panel: PanelScene) -> None:
        if panel.links is not None:
            style = panel.style
            links = panel.links[style.visible(panel.links[:, 0]) & style.visible(panel.links[:, 1])]
            colors = (
                0.72 * style.colors(links[:, 0])
                + 0.13 * np.array(style.theme.ink)
                + 0.15 * np.array(style.theme.paper)
            )
            ends = panel.projection.of_rows(links.ravel())[:, :2].reshape(-1, 2, 2)
            self._lines(list(ends), colors / 255, min(panel.scale, panel.sizes.widths[0] / 6))

    def _crowd(self, panel: PanelScene) -> None:
        """Clear where there are no rows, so that the grid behind stays lines."""
        no_lines = np.zeros((0, 2, 2))
        pixels = np.asarray(new_renderer().rows(replace(panel, grid=(no_lines, no_lines))))
        covered = (pixels != panel.style.theme.paper).any(axis=2)
        self._image((0, 0, *panel.size), np.dstack([pixels, covered * np.uint8(255)]))

    def _picture(self, mark: Picture) -> None:
        left, top, right, bottom = mark.box
        for color, width in mark.frames:
            self._add(
                patches.Rectangle(
                    (left, top), right - left, bottom - top, facecolor=_rgb(color), edgecolor="none"
                )
            )
            left, top, right, bottom = left + width, top + width, right - width, bottom - width
        picture = Image.fromarray(mark.pixels).convert("RGB")
        most = np.maximum(np.ceil(_PICTURE_DETAIL * np.array([right - left, bottom - top])), 1).astype(int)
        if picture.width > most[0]:
            picture = picture.resize(tuple(most.tolist()), Image.Resampling.BOX)
        self._image((left, top, right, bottom), np.asarray(picture))

    def _image(self, box: Box, pixels: Array) -> None:
        image = AxesImage(
            self._ax, interpolation="none", origin="upper", extent=(box[0], box[2], box[3], box[1])
        )
        image.set_data(pixels)
        self._add(image)

    def _lines(self, paths: list[Array], colors: Any, width: float) -> None:
        self._add(LineCollection(paths, colors=colors, linewidths=width * self._points))

    def _text(self, mark: Text) -> None:
        text, path = typeset(mark.text, mark.bold)
        face = FontProperties(
            family=list(FAMILIES),
            weight="bold" if mark.bold else "normal",
            size=mark.size * self._points,
            fname=path,
        )
        drop = 0.36 * mark.size  # from the line's middle to its baseline
        halo = [
            patheffects.Stroke(
                linewidth=0.3 * mark.size * self._points, foreground=_rgb(mark.halo or mark.color), alpha=0.88
            )
        ]
        # Matplotlib turns text that has an effect into outlines, so the halo is an artist of its own.
        for effects in ([halo] if mark.halo else []) + [[]]:
            artist = TextArtist(
                *((mark.x + drop, mark.y) if mark.upright else (mark.x, mark.y + drop)),
                text,
                color=_rgb(mark.halo if effects and mark.halo else mark.color),
                fontproperties=face,
                horizontalalignment=("left", "center", "right")[round(2 * mark.align)],
                verticalalignment="baseline",
                rotation=90 * mark.upright,
                rotation_mode="anchor",
                parse_math=False,
                usetex=False,
                path_effects=effects,
            )
            self._add(artist)
            artist.set_clip_on(False)

    def _add(self, artist: Any) -> None:
        artist.set_transform(self._pixels)
        self._finish(self._ax.add_artist(artist))

    def _finish(self, artist: Any) -> None:
        artist.set(zorder=1, snap=False, in_layout=False, clip_on=self._clip is not None)
        artist.set_clip_box(self._clip)


def _rgb(color: Color) -> tuple[float, float, float]:
    return color[0] / 255, color[1] / 255, color[2] / 255
