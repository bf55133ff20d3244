"""One layout's rows as a sequence that can be drawn in any number of instalments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from math import ceil
from typing import Any, TypeAlias

import numpy as np
from vispy import gloo

from glyphfold.dataset import Array
from glyphfold.render.atlas import shape_atlas
from glyphfold.render.context import opengl
from glyphfold.render.glyphs import Chunk, Source, visual
from glyphfold.render.surface import Surface
from glyphfold.scene import order
from glyphfold.scene.frame import Frame
from glyphfold.scene.model import PanelScene
from glyphfold.scene.shapes import CIRCLE_RADIUS
from glyphfold.scene.style import Style

_TABLE_WIDTH = 1024
_TABLE_ROLES = ("color", "shape", "class", "mistake")
_COVERING_LAYERS, _RECHECK = 12, 2
"""Hidden rows are first looked for under so many layers, and again as the rows drawn grow by this factor."""
_FINE_SHAPE = 24


Part: TypeAlias = tuple[Chunk, int, int, int]
"""A chunk, a place in the order, and the span of the chunk that begins there."""


@dataclass(frozen=True)
class Flight:
    """Rows on their way from another layout."""

    former: Callable[[Array], Array]
    """Where some rows were, in this layout's frame."""
    moved: float
    """From 0 to 1."""


class Cloud:
    """Chunks are made when first drawn, so a first picture does not wait for the rest."""

    def __init__(self, frame: Frame, early: Array) -> None:
        self._frame, self._early = frame, early
        self._links = np.zeros((0, 2), int)
        self.total = len(frame.positions)
        self.ends = order.chunk_ends(self.total)
        self._chunks: dict[tuple[str, int], Chunk] = {}
        self._style: Style | None = None

    def draw(
        self, surface: Surface, panel: PanelScene, start: int, stop: int, flight: Flight | None = None
    ) -> None:
        """Draw places `start` to `stop` of the order, and the same share of the links."""
        style = panel.style
        sources: dict[str, Source] = {
            role: ((channel, "size"), style.factors)
            if role == "size"
            else (channel, channel.codes.__getitem__)
            for role, channel in style.channels.items()
        }
        if flight:
            sources["former"] = flight.former, flight.former
        common = {"FLAT"} if self._frame.flat else set()
        uniforms = self._uniforms(surface, panel) | {"moved": flight.moved if flight else 1.0}
        if panel.links is not None:
            self._links = panel.links
            lines = visual(frozenset(common | {"LINKS"}), frozenset(sources))
            lines.set_uniforms(uniforms)
            gloo.set_line_width(max(1, min(panel.scale, panel.sizes.widths[0] / 6) * surface.samples))
            count = len(self._links)
            span = ceil(start * count / self.total), ceil(stop * count / self.total)
            for chunk, _, first, last in self._parts(order.chunk_ends(count), *span, self._link_chunk):
                lines.draw_part(chunk.attributes(sources), 2 * first, 2 * last)
        glyphs = visual(frozenset(common | _features(panel)), frozenset(sources))
        glyphs.set_uniforms(uniforms)
        sprite = max(
            1, panel.sizes.widest * surface.samples / (CIRCLE_RADIUS if "SHAPES" in _features(panel) else 1)
        )
        with opengl() as context:
            pieces = ceil(sprite / (min(context.largest_point, 255) - 2))
        checkpoints = self._checkpoints(surface, panel) if context.software else ()  # a GPU would only wait
        for chunk, place, first, last in self._row_parts(start, stop):
            if place in checkpoints:
                surface.note_cover(ceil(sprite) / 2 + (pieces > 1) * pieces)
                glyphs.set_uniforms(surface.uniforms())
            attributes = chunk.attributes(sources)
            for across, down in product(range(1 - pieces, pieces, 2), repeat=2):
                glyphs.set_uniforms({"piece": (across, down, pieces)})
                glyphs.draw_part(attributes, first, last)

    def _checkpoints(self, surface: Surface, panel: PanelScene) -> set[int]:
        """The places at which enough rows are hidden behind those drawn to repay finding out which."""
        saving = 40 + (panel.sizes.widths[0] * surface.samples) ** 2  # for a row, in samples drawn
        cost = 3 * np.prod(surface.size) * surface.samples**2
        checkpoints, due = set(), _COVERING_LAYERS * self.total / max(panel.sizes.overlap, 1e-9)
        for place in self.ends:
            if place >= due and (self.total - 2 * place) * saving > 2 * cost:
                checkpoints.add(place)
                due = _RECHECK * place
        return checkpoints

    def _row_parts(self, start: int, stop: int) -> Iterator[Part]:
        if start == 0 and len(self._early):
            yield self._early_chunk, 0, 0, len(self._early)
        yield from self._parts(self.ends, start, stop, self._row_chunk)

    def _parts(
        self, ends: list[int], start: int, stop: int, make: Callable[[int, int], Chunk]
    ) -> Iterator[Part]:
        for first, last in pairwise(ends):
            if max(first, start) < min(last, stop):
                if (key := (make.__name__, first)) not in self._chunks:
                    self._chunks[key] = make(first, last)
                yield self._chunks[key], max(first, start), max(first, start) - first, min(last, stop) - first

    @cached_property
    def _early_chunk(self) -> Chunk:
        return Chunk(self._frame, self._early, np.linspace(-1, -0.5, len(self._early)))

    def _row_chunk(self, first: int, last: int) -> Chunk:
        return Chunk(self._frame, order.rows_at(self.total, first, last), np.arange(first, last) / self.total)

    def _link_chunk(self, first: int, last: int) -> Chunk:
        rows = self._links[order.rows_at(len(self._links), first, last)].ravel()
        return Chunk(self._frame, rows, np.zeros(len(rows)), sort=False)

    def _uniforms(self, surface: Surface, panel: PanelScene) -> dict[str, Any]:
        style = panel.style
        if style is not self._style:
            self._style, self._tables = style, _tables(style)
        atlas = None if panel.sizes.dots else shape_atlas(panel.sizes.widest * surface.samples > _FINE_SHAPE)
        widths = np.multiply(panel.sizes.widths, surface.samples)
        return {
            **self._tables,
            **({"sprites": atlas.texture, "atlas": atlas.grid} if atlas else {}),
            "view": surface.to_clip(panel.projection.matrix).T,
            **surface.uniforms(),
            "paper": np.divide(style.theme.paper, 255),
            "ink": np.divide(style.theme.ink, 255),
            "widths": np.maximum(widths.round() if panel.sizes.dots else widths, 1),
            "rims": np.multiply(panel.sizes.rims, surface.samples),
            "faded": np.divide(style.theme.faded, 255),
            "fog": style.fog,
        }


def _features(panel: PanelScene) -> set[str]:
    rings = {"RINGS"} if panel.style.ringed else set()
    return rings | (set() if panel.sizes.dots else {"SHAPES"})


def _tables(style: Style) -> dict[str, Any]:
    """Every key's table in one small texture: all that changes when a class is recoloured or hidden."""
    tables = [style.keys[r].table() if r in style.keys else np.zeros((0, 4), np.uint8) for r in _TABLE_ROLES]
    starts = np.cumsum([0, *map(len, tables)])
    height = ceil(starts[-1] / _TABLE_WIDTH)
    texels = np.resize(np.vstack(tables), (height, _TABLE_WIDTH, 4))
    return {
        "tables": gloo.Texture2D(texels),
        "table_size": (_TABLE_WIDTH, height),
        "table_starts": starts[:-1],
    }
