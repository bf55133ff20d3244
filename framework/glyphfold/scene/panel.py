"""One layout in a rectangle: its camera, and the choices that follow from it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from glyphfold.dataset import Array
from glyphfold.results import Layout
from glyphfold.scene import axes, order
from glyphfold.scene.channels import Channels
from glyphfold.scene.frame import Camera, Frame
from glyphfold.scene.labels import Labels
from glyphfold.scene.marks import Measure, Pen
from glyphfold.scene.model import MapLabel, PanelScene
from glyphfold.scene.projection import Projection
from glyphfold.scene.sizing import GlyphSizes, SizeRule, glyph_sizes, size_rule
from glyphfold.scene.style import FADED, Style

_BOXED_ROWS = 20_000
_PICTURES_TRIED = 4000
_NAMES_TRIED = 2500


class Panel:
    """The figure sets `style`, `corner`, `size` and `scale`."""

    def __init__(self, channels: Channels, layout: Layout, style: Style, measure: Measure) -> None:
        self.channels, self.layout, self.style, self._measure = channels, layout, style, measure
        labels, choices = channels.data.labels, style.choices
        codes = None if labels is None else labels.codes
        self.frame = Frame(layout, codes, channels.rare, choices.outliers, choices.stretch)
        self.total = len(layout.positions)
        self.camera = self.frame.home
        self.corner, self.size, self.scale = (0, 0), (1, 1), 1.0
        self._named = np.zeros(0, int)

    @property
    def gridded(self) -> bool:
        """A box takes space that a crowd, or pictures, can use better."""
        wanted = self.frame.flat or (self.total <= _BOXED_ROWS and self.style.glyph == "shape")
        return wanted if self.style.choices.axes is None else self.style.choices.axes

    @property
    def ticked(self) -> bool:
        return self.gridded and self.frame.flat

    @property
    def remarks(self) -> tuple[str, ...]:
        return ("one axis",) * (len(self.frame.axes) == 1) + ("axes scaled apart",) * self.frame.stretched

    @property
    def size_rule(self) -> SizeRule:
        pictures = self.channels.data.pictures
        tile = 0 if pictures is None else max(pictures.shape[1:3])
        return size_rule(self.style, self.total, min(self.size) / self.scale, tile)

    def fit(self, camera: Camera) -> float:
        """Pixels to the frame's unit at which the layout fills the panel from this direction."""
        spacing = np.sqrt(self.frame.area / self.total) * min(self.size) / 2 / self.scale
        margin = (8 + 0.6 * self.size_rule.width(spacing) + 10 * (self.style.glyph == "text")) * self.scale
        across = margin + 22 * self.scale * (self.gridded and not self.frame.flat)
        space = np.maximum(np.divide(self.size, 2) * 0.98 - (across, margin), np.divide(self.size, 4))
        return float((space / np.maximum(self.frame.extent(camera, self.gridded), 0.05)).min())

    def turned(self, azimuth: float, elevation: float) -> Camera:
        """The camera from another direction, with the layout as large as it is now."""
        camera = replace(self.camera, azimuth=azimuth, elevation=float(np.clip(elevation, -90, 90)))
        return replace(camera, zoom=camera.zoom * self.fit(self.camera) / self.fit(camera))

    def projection(self) -> Projection:
        return Projection(self.frame, self.camera, self.size, self.fit(self.camera))

    def sizes(self) -> GlyphSizes:
        side = np.sqrt(self.frame.area) * self.projection().pixels / self.scale
        return glyph_sizes(self.style, self.size_rule, side, self.total, self.channels.errors, self.scale)

    def scene(self, draft: bool = False) -> PanelScene:
        """The panel as it is now. A `draft` is quick: it names the rows that were named before."""
        projection, style, sizes = self.projection(), self.style, self.sizes()
        pen, around = Pen(self._measure, self.scale), Pen(self._measure, self.scale)
        if not self.frame.flat and style.choices.axes is not False:
            axes.name_axes(pen, projection, self.gridded, style.theme)
        if len(self.frame.axes) == 1 and self.gridded:
            axes.draw_densities(pen, projection, style)
        if self.ticked:
            axes.write_ticks(around, projection, self.corner, style.theme)
        labels, centres = Labels(pen, projection, style), self._centres()
        labels.centres(centres)
        if style.glyph == "text" and (names := self.channels.data.row_names) is not None:
            if draft:
                labels.names(self._named[style.visible(self._named)], names, sizes.widths[0])
            else:
                self._named = labels.names(self._to_name(), names, sizes.widths[0])
        crowding = float(np.clip([sizes.overlap - 0.5, np.log10(self.total / 500)], 0, 1).prod())
        distinct = self.frame.flat and (style.glyph == "picture" or sizes.widths[0] > 5 * self.scale)
        no_lines = np.zeros((0, 2, 2))
        return PanelScene(
            layout=self.layout.name,
            corner=self.corner,
            scale=self.scale,
            projection=projection,
            style=style,
            size_rule=self.size_rule,
            sizes=sizes,
            early=self.channels.early,
            pictured=self._pictured(sizes.widths[0] / projection.pixels),
            links=self.channels.detail("links", self.layout.name) if style.choices.links else None,
            gridded=self.gridded,
            grid=axes.grid(projection, self.scale) if self.gridded else (no_lines, no_lines),
            axis_titles=(),
            shading=0 if distinct else style.shading * crowding,
            centres=centres,
            labels=(),
            remarks=self.remarks,
            marks=tuple(pen.marks),
            ticks=tuple(around.marks),
        )

    def shown_within(self, left: float, top: float, right: float, bottom: float) -> Array:
        """The visible rows whose centres lie in a rectangle of the panel."""
        found = self.projection().rows_within(left, top, right, bottom)
        return np.concatenate([rows[self.style.visible(rows)] for rows in found])

    def outside(self) -> int:
        """How many rows lie beyond the panel's edges."""
        return self.total - sum(map(len, self.projection().rows_within(0, 0, *self.size)))

    def _centres(self) -> tuple[MapLabel, ...]:
        """Each in the colour of the class of its name."""
        key, found = self.style.keys["color"], []
        names = key.channel.categories.names if key.channel.categories else ()
        codes = {name: code for code, name in enumerate(names)}
        for name, position in self.layout.centres.items() if self.style.choices.centres else ():
            code = codes.get(name, -1)
            color = self.style.theme.ink if code < 0 else tuple(key.colors[code + 1].tolist())
            found.append(MapLabel(name, tuple(self.frame.place(position[None])[0].tolist()), color, code))
        return tuple(found)

    def _pictured(self, width: float) -> Array:
        pictures = self.channels.data.pictures
        if pictures is None or self.style.glyph != "picture" or not self.frame.flat:
            return np.zeros(0, int)
        rows, tile = self.frame.sample_rows[:_PICTURES_TRIED], np.array(pictures.shape[2:0:-1])
        shown = self.style.visible(rows)
        points = self.frame.sample[:_PICTURES_TRIED, :2][shown] / (width * tile / tile.max())
        return np.asarray(rows[shown][order.spaced(points)])

    def _to_name(self) -> Array:
        """Selected rows first, then in the file's order: lists of words put the common ones first."""
        rows = self.shown_within(0, 0, *self.size)
        rows = rows[self.style.layers(rows) != FADED]
        if len(rows) > _NAMES_TRIED:
            rest = rows[_NAMES_TRIED // 10 :]
            rows = np.r_[rows[: _NAMES_TRIED // 10], rest[order.sample_rows(len(rest), _NAMES_TRIED)]]
        return rows
