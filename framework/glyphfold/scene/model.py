"""A picture as plain data. A back end draws it and decides nothing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from glyphfold.dataset import Array
from glyphfold.scene.marks import Box, Mark, Picture
from glyphfold.scene.order import places_of
from glyphfold.scene.palette import Color, Theme
from glyphfold.scene.projection import Projection
from glyphfold.scene.sizing import GlyphSizes, SizeRule
from glyphfold.scene.style import Style


@dataclass(frozen=True)
class MapLabel:
    """A name that belongs to a place in a layout."""

    text: str
    point: tuple[float, ...]
    """In the frame's units."""
    color: Color
    code: int = -1
    """The category of the panel's colour that it names, if any. It is hidden along with that category."""
    level: int = 0
    """0 is the coarsest."""
    rows: int = 0
    """How many rows it names. Where labels would overlap, the one with more rows stays."""
    radius: float = 0.0
    """Half of those rows lie this near to `point`."""
    members: Array | None = field(default=None, compare=False, repr=False)
    """Which rows of the frame's sample it names."""


@dataclass(frozen=True)
class LegendEntry:
    """A category in the legend."""

    token: str
    """What the choices `hide` and `only` call it."""
    box: Box


@dataclass(frozen=True, eq=False)
class PanelScene:
    """One layout, as seen by one camera. Rows are drawn in the order that `order.rows_at` gives."""

    layout: str
    corner: tuple[int, int]
    """Where the panel lies on the page."""
    scale: float
    projection: Projection
    style: Style
    size_rule: SizeRule
    sizes: GlyphSizes
    """What `size_rule` gives at this zoom."""
    early: Array
    """Rows drawn before all others, and in a flat layout on top of them."""
    picture_width: float
    """Pixels along a picture's longer side, frame included; 0 where none are drawn."""
    pictured: Mapping[int, Picture]
    """The rows whose pictures fit. They are among the `marks`."""
    links: Array | None
    """Pairs of rows to join."""
    gridded: bool
    grid: tuple[Array, Array]
    """The ends, in the panel's pixels, of the faint lines behind the rows and of the stronger ones."""
    axis_titles: tuple[str, ...]
    shading: float
    """How strongly a crowd is shaded by its density or depth; 0 for not at all."""
    centres: tuple[MapLabel, ...]
    labels: tuple[MapLabel, ...]
    """Every name of a class or region, whether or not it fits."""
    outlines: tuple[Array, ...]
    """Closed paths round the islands, in the frame's units."""
    bridges: Array
    """Segments × 2 ends × 3, in the frame's units, across the gaps that the data does not have."""
    remarks: tuple[str, ...]
    """What a reader must know of this panel, at any size."""
    marks: tuple[Mark, ...]
    """What is drawn over the rows, in the panel's pixels."""
    ticks: tuple[Mark, ...]
    """What is drawn around the panel, in the page's pixels."""

    @property
    def size(self) -> tuple[int, int]:
        return self.projection.size

    @property
    def total(self) -> int:
        return len(self.projection.frame.positions)

    def widths(self, rows: Array) -> Array:
        """Pixels across each of these rows' glyphs."""
        return np.asarray(np.take(self.sizes.widths, self.style.outlines(rows)) * self.style.factors(rows))

    def front_to_back(self, rows: Array) -> Array:
        """The order of these rows in which each would hide those after it."""
        if self.projection.frame.flat:
            depth = np.where(np.isin(rows, self.early), rows - self.total, places_of(self.total, rows))
        else:
            depth = -self.projection.of_rows(rows)[:, 2]
        return np.lexsort((depth, self.style.layers(rows)))


@dataclass(frozen=True, eq=False)
class Scene:
    """A whole picture. Places are in pixels from the top left."""

    size: tuple[int, int]
    inches: tuple[float, float]
    """Its size on paper."""
    scale: float
    theme: Theme
    marks: tuple[Mark, ...]
    """The title, the captions and the legend."""
    legend: tuple[LegendEntry, ...]
    panels: tuple[PanelScene, ...]
