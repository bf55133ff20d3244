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
from glyphfold.scene.marks import Measure, Pen, Picture
from glyphfold.scene.model import PanelScene
from glyphfold.scene.naming import MapNames, map_names
from glyphfold.scene.projection import Projection
from glyphfold.scene.sizing import GlyphSizes, SizeRule, glyph_sizes, picture_rule, size_rule
from glyphfold.scene.style import RING, Style

_BOXED_ROWS = 20_000
_PICTURES_TRIED = 6000
_NAMES_TRIED = 2500


class Panel:
    """The figure sets `style`, `corner`, `size`, `scale`, and whether it is `boxed` by a border."""

    def __init__(self, channels: Channels, layout: Layout, style: Style, measure: Measure) -> None:
        self.channels, self.layout, self.style, self._measure = channels, layout, style, measure
        labels, choices = channels.data.labels, style.choices
        codes = None if labels is None else labels.codes
        self.frame = Frame(layout, codes, channels.rare, choices.outliers, choices.stretch)
        self.total = len(layout.positions)
        self.camera = self.frame.home
        self.corner, self.size, self.scale, self.boxed = (0, 0), (1, 1), 1.0, False
        self._chosen = np.zeros(0, int)
        """The rows whose names or pictures were last drawn."""
        self._names: tuple[Style, MapNames] | None = None

    @property
    def gridded(self) -> bool:
        """A box takes space that a crowd, or pictures, can use better."""
        wanted = self.frame.flat or (self.total <= _BOXED_ROWS and self.style.glyph == "shape")
        wanted &= self.layout.axes != ()  # the embedder says that they mean nothing
        return wanted if self.style.choices.axes is None else self.style.choices.axes

    @property
    def ticked(self) -> bool:
        return self.gridded and self.frame.flat

    @property
    def axis_titles(self) -> tuple[str, ...]:
        """Of the axes that are drawn, if the embedder gave any."""
        titles = self.layout.axes or ()
        return tuple(titles[axis] for axis in self.frame.axes if axis < len(titles))

    @property
    def margins(self) -> tuple[float, float]:
        """What ticks and titles need, left of the panel and below it, at scale 1."""
        return axes.margins(self.axis_titles) if self.ticked else (0, 0)

    @property
    def names(self) -> MapNames:
        if self._names is None or self._names[0] is not self.style:
            self._names = self.style, map_names(self.layout, self.frame, self.style)
        return self._names[1]

    @property
    def remarks(self) -> tuple[str, ...]:
        remarks = ["one axis"] * (len(self.frame.axes) == 1) + ["axes scaled apart"] * self.frame.stretched
        regions = self.style.regions if self.style.regions and len(self.style.regions.regions) > 1 else None
        if regions and regions.regions.layout != self.layout.name:
            remarks.append(f"regions of {regions.regions.layout}")
        elif regions:
            islands = len(regions.islands.names)
            outlined = "outlined " * bool(self.names.outlines)
            remarks.append(
                f"{len(regions.regions)} regions on {islands} {outlined}island{'s' * (islands > 1)}"
            )
            remarks += ["dotted lines join pieces of one island"] * bool(len(self.names.bridges))
        return tuple(remarks)

    @property
    def size_rule(self) -> SizeRule:
        return size_rule(self.style, self.total, min(self.size) / self.scale)

    @property
    def picture_rule(self) -> SizeRule:
        pictures = self.channels.data.pictures if self.style.glyph == "picture" else None
        if pictures is None:
            return SizeRule(0, 0, 0)
        return picture_rule(self.style, max(pictures.shape[1:3]), min(self.size) / self.scale)

    def fit(self, camera: Camera) -> float:
        """Pixels to the frame's unit at which the layout fills the panel from this direction."""
        spacing = np.sqrt(self.frame.area / self.total) * min(self.size) / 2 / self.scale
        width = max(self.size_rule.width(spacing), self.picture_rule.width(spacing))
        margin = (8 + 0.6 * width + 10 * (self.style.glyph == "text")) * self.scale
        margin += 0.025 * min(self.size) * bool(self.style.regions)  # for the islands' outlines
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

    def picture_width(self, sizes: GlyphSizes) -> float:
        spacing = sizes.widths[0] / self.scale / np.sqrt(sizes.overlap)
        return self.scale * self.picture_rule.width(spacing)

    def shading(self, sizes: GlyphSizes) -> float:
        """None for rows that lie apart, or for flat glyphs whose rims tell them apart."""
        distinct = self.frame.flat and (self.style.glyph == "picture" or sizes.widths[0] > 3.5 * self.scale)
        crowding = float(np.clip([sizes.overlap - 0.5, np.log10(self.total / 500)], 0, 1).prod())
        return 0 if distinct else self.style.shading * crowding

    def scene(self, draft: bool = False) -> PanelScene:
        """The panel as it is now. A `draft` is quick: it keeps the rows' names or pictures from before."""
        projection, style, sizes = self.projection(), self.style, self.sizes()
        pen, around = Pen(self._measure, self.scale), Pen(self._measure, self.scale)
        if not self.frame.flat and style.choices.axes is not False:
            axes.name_axes(pen, projection, self.axis_titles, self.gridded, style.theme)
        if len(self.frame.axes) == 1 and self.gridded:
            axes.draw_densities(pen, projection, style)
        if self.boxed:
            right, bottom = np.add(self.corner, self.size).tolist()
            around.border((*self.corner, right - 1, bottom - 1), style.theme.rule)
        if self.ticked:
            axes.write_ticks(around, projection, self.corner, self.axis_titles, style.theme)
        if outlines := [projection.of_points(path)[:, :2] for path in self.names.outlines]:
            pen.strokes(outlines, style.theme.rule, 0.9 * self.scale)
        for start, end in projection.of_points(self.names.bridges)[..., :2]:
            pen.dotted(start, end, style.theme.muted)
        words = Pen(self._measure, self.scale)
        labels = Labels(words, projection, style)
        labels.centres(self.names.centres)
        labels.places(self.names.labels)
        pictured = self._label_rows(labels, sizes, draft)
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
            picture_width=self.picture_width(sizes),
            pictured=pictured,
            links=self.channels.detail("links", self.layout.name) if style.choices.links else None,
            gridded=self.gridded,
            grid=axes.grid(projection, self.scale) if self.gridded else (no_lines, no_lines),
            axis_titles=self.axis_titles,
            shading=self.shading(sizes),
            centres=self.names.centres,
            labels=self.names.labels,
            outlines=self.names.outlines,
            bridges=self.names.bridges,
            remarks=self.remarks,
            marks=(*pen.marks, *pictured.values(), *words.marks),
            ticks=tuple(around.marks),
        )

    def shown_within(self, left: float, top: float, right: float, bottom: float) -> Array:
        """The visible rows whose centres lie in a rectangle of the panel."""
        found = self.projection().rows_within(left, top, right, bottom)
        return np.concatenate([rows[self.style.visible(rows)] for rows in found])

    def outside(self) -> int:
        """How many rows lie beyond the panel's edges."""
        return self.total - sum(map(len, self.projection().rows_within(0, 0, *self.size)))

    def _label_rows(self, labels: Labels, sizes: GlyphSizes, draft: bool) -> dict[int, Picture]:
        """Write the rows' names, or return the pictures that fit, as the glyph asks."""
        style, data, pictured = self.style, self.channels.data, {}
        if style.glyph == "shape":
            return {}
        again = draft and len(self._chosen) > 0
        rows = self._chosen[style.in_color(self._chosen)] if again else self._candidates(draft)
        if style.glyph == "text" and data.row_names is not None:
            rows = labels.names(rows, data.row_names, sizes.widths[0])
        elif data.pictures is not None and len(rows):
            width = self.picture_width(sizes)
            crowded = not again and sizes.overlap * (width / sizes.widths[0]) ** 2 > 0.5
            wrong_share = float(np.mean(style.outlines(rows) == RING)) if crowded else 1
            pictured = labels.pictures(rows, data.pictures, width, wrong_share)
            rows = np.fromiter(pictured, int)
        self._chosen = self._chosen if again else rows
        return pictured

    def _candidates(self, draft: bool) -> Array:
        """The rows in view to try, in turn. Pictures come as a fair sample; names in the file's order,
        since lists of words put the common ones first."""
        rows = np.sort(self.frame.sample_rows[:300]) if draft else self.shown_within(0, 0, *self.size)
        rows = rows[self.style.in_color(rows)]
        if self.style.glyph == "picture":
            return np.asarray(rows[np.argsort(order.places_of(self.total, rows))[:_PICTURES_TRIED]])
        if len(rows) > _NAMES_TRIED:
            rest = rows[_NAMES_TRIED // 10 :]
            rows = np.r_[rows[: _NAMES_TRIED // 10], rest[order.sample_rows(len(rest), _NAMES_TRIED)]]
        return rows
