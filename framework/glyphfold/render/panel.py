"""One layout in a rectangle: its camera, the size of its glyphs, and its picture."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np
from PIL import Image

from glyphfold.dataset import Array
from glyphfold.render import axes, order
from glyphfold.render.cloud import Cloud
from glyphfold.render.framing import Camera, Frame, Projection
from glyphfold.render.labels import Labels
from glyphfold.render.look import Look
from glyphfold.render.pen import Pen
from glyphfold.render.shading import shaded
from glyphfold.render.stock import Stock
from glyphfold.render.style import Style
from glyphfold.render.surface import Surface
from glyphfold.results import Layout
from glyphfold.runtime.threads import blocks

_TILE = 4096
_BOXED_ROWS = 20_000
_DUST_ROWS = 500_000
_NAMES_TRIED = 2500


class Panel:
    """The figure sets `style`, `corner`, `size` and `scale`."""

    def __init__(self, stock: Stock, layout: Layout, style: Style) -> None:
        self.stock, self.layout, self.style = stock, layout, style
        labels, choices = stock.channels.data.labels, style.choices
        codes = None if labels is None else labels.codes
        self.frame = Frame(layout, codes, stock.rare, choices.outliers, choices.stretch)
        self.cloud = Cloud(self.frame, stock.early, stock.channels.detail("links", layout.name))
        self.camera = self.frame.home
        self.corner, self.size, self.scale = (0, 0), (1, 1), 1.0
        self._named = np.zeros(0, int)

    @property
    def gridded(self) -> bool:
        """A box takes room that a crowd, or pictures, can use better."""
        roomy = self.frame.flat or (self.cloud.total <= _BOXED_ROWS and self.style.glyph == "shape")
        return roomy if self.style.choices.axes is None else self.style.choices.axes

    @property
    def ticked(self) -> bool:
        return self.gridded and self.frame.flat

    def fit(self, camera: Camera) -> float:
        """Pixels to the frame's unit at which the layout fills the panel from this direction."""
        spacing = np.sqrt(self.frame.area / self.cloud.total) * min(self.size) / 2 / self.scale
        margin = (8 + 0.6 * self._width(spacing) + 10 * (self.style.glyph == "text")) * self.scale
        across = margin + 22 * self.scale * (self.gridded and not self.frame.flat)
        room = np.maximum(np.divide(self.size, 2) * 0.98 - (across, margin), np.divide(self.size, 4))
        return float((room / np.maximum(self.frame.extent(camera, self.gridded), 0.05)).min())

    def turned(self, azimuth: float, elevation: float) -> Camera:
        """The camera from another direction, with the layout as large as it is now."""
        camera = replace(self.camera, azimuth=azimuth, elevation=float(np.clip(elevation, -90, 90)))
        return replace(camera, zoom=camera.zoom * self.fit(self.camera) / self.fit(camera))

    def projection(self) -> Projection:
        return Projection(self.frame, self.camera, self.size, self.fit(self.camera))

    def look(self) -> Look:
        """How the panel is drawn now."""
        projection, style = self.projection(), self.style
        room = np.sqrt(self.frame.area) * projection.pixels / self.scale
        errors = max(1, self.stock.errors)
        width = self._width(room / np.sqrt(errors if style.choices.errors_only else self.cloud.total))
        ringed = width
        if style.ringed:
            ringed = 1.35 * width if style.glyph == "picture" else 2.1 * width
            if style.glyph != "picture" and not style.choices.glyph_size:
                ringed = min(ringed, 19) if width > 4.5 else max(width, min(9.5, room / np.sqrt(errors)))
        pictures = self.stock.pictures if style.glyph == "picture" else None
        return Look(projection, style, (width * self.scale, ringed * self.scale), self.scale, pictures)

    def _width(self, spacing: float) -> float:
        """A glyph's width where rows lie about `spacing` pixels apart, at scale 1."""
        if self.style.choices.glyph_size:
            return self.style.choices.glyph_size
        if self.style.glyph == "picture":
            legible = np.clip(max(self.stock.pictures.grid[2:]), 16, 25)
            return float(np.clip(7.5 * spacing**0.5, legible, 96))
        most = 6 if self.style.glyph == "text" else min(11, 5 + min(self.size) / self.scale / 80)
        least = max(1, (1e6 / self.cloud.total) ** 0.22)  # a tight crowd must not make its strays invisible
        return float(min(max(2.5 * spacing**0.5, least), most))

    def samples(self, look: Look) -> int:
        """Samples to a pixel's side in a finished picture."""
        if look.dots and self.cloud.total >= _DUST_ROWS and look.widest < 2.5 and self.scale < 1.2:
            return 1  # dots of a pixel or two have no edges to smooth
        small = self.size[0] * self.size[1] <= 1_000_000 and self.scale < 1.4
        return 3 if small and self.cloud.total <= 5000 else 2

    def begin(self, surface: Surface, look: Look) -> None:
        """Clear a surface down to the grid."""
        theme = look.style.theme
        surface.clear(theme.paper)
        if self.gridded and look.former is None:
            faint, strong = axes.grid(look.projection, self.scale)
            surface.rule(strong, theme.rule, self.scale)
            surface.rule(faint, theme.grid, self.scale)

    def image(self) -> Image.Image:
        """Every row, smooth and shaded. A panel too large for one framebuffer is drawn in tiles."""
        look = self.look()
        samples = self.samples(look)
        picture, relief = Image.new("RGB", self.size), Image.new("L", self.size)
        for across, down in product(*(blocks(side, _TILE // samples) for side in self.size)):
            surface = Surface((across.stop - across.start, down.stop - down.start), samples)
            surface.corner = across.start, down.start
            with surface.drawing():
                self.begin(surface, look)
                self.cloud.draw(surface, look, 0, self.cloud.total)
            for whole, tile in zip((picture, relief), surface.read(), strict=True):
                whole.paste(tile, surface.corner)
        return self.finished(picture, relief, look)

    def finished(self, picture: Image.Image, relief: Image.Image | None, look: Look) -> Image.Image:
        """What was read from a surface, with its shading and words. A draft has no `relief`."""
        crowding = float(np.clip([look.layers - 0.5, np.log10(self.cloud.total / 500)], 0, 1).prod())
        distinct = self.frame.flat and (look.pictures or look.widths[0] > 5 * self.scale)
        if relief and not distinct and (strength := look.style.shading * crowding):
            reach = 6 * self.scale + look.widths[0]
            picture = shaded(picture, relief, self.frame.flat, look.style.choices.dark, strength, reach)
        if look.former is not None:
            return picture
        pen = Pen(picture, self.scale)
        if not self.frame.flat and look.style.choices.axes is not False:
            axes.name_axes(pen, look.projection, self.gridded, look.style.theme)
        if len(self.frame.axes) == 1 and self.gridded:
            axes.draw_densities(pen, look.projection, look.style)
        labels = Labels(pen, look)
        if look.style.choices.centres and self.layout.centres:
            labels.centres(self.layout.centres)
        if look.style.glyph == "text" and (names := self.stock.channels.data.row_names) is not None:
            if relief:
                self._named = labels.names(self._to_name(look), names)
            else:
                labels.names(self._named[look.style.visible(self._named)], names)
        return picture

    def shown_within(self, left: float, top: float, right: float, bottom: float) -> Array:
        """The visible rows whose centres lie in a rectangle of the panel."""
        found = self.projection().rows_within(left, top, right, bottom)
        return np.concatenate([rows[self.style.visible(rows)] for rows in found])

    def outside(self) -> int:
        """How many rows lie beyond the panel's edges."""
        return self.cloud.total - sum(map(len, self.projection().rows_within(0, 0, *self.size)))

    def _to_name(self, look: Look) -> Array:
        """Selected rows first, then in the file's order: lists of words put the common ones first."""
        rows = self.shown_within(0, 0, *self.size)
        if selected := look.style.channels.get("selected"):
            rows = rows[selected.codes(rows) > 0]
        if len(rows) > _NAMES_TRIED:
            rest = rows[_NAMES_TRIED // 10 :]
            rows = np.r_[rows[: _NAMES_TRIED // 10], rest[order.sample_rows(len(rest), _NAMES_TRIED)]]
        return rows
