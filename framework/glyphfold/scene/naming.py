"""Which names a panel writes on its map, and where they belong."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from glyphfold.dataset import Array, Categories
from glyphfold.results import Layout
from glyphfold.results.regions import Regions
from glyphfold.scene import places
from glyphfold.scene.frame import Frame
from glyphfold.scene.islands import outlines_and_bridges
from glyphfold.scene.model import MapLabel
from glyphfold.scene.palette import Color
from glyphfold.scene.regions import RegionMap
from glyphfold.scene.style import Style

_LEAST_IN_COLOR = 0.25
"""A place keeps its name while this share of its rows is neither hidden nor grey."""


@dataclass(frozen=True, eq=False)
class MapNames:
    centres: tuple[MapLabel, ...]
    labels: tuple[MapLabel, ...]
    outlines: tuple[Array, ...]
    bridges: Array


def map_names(layout: Layout, frame: Frame, style: Style) -> MapNames:
    """By default the regions where the style has them, else the colour's categories."""
    color, regions, asked = style.channels["color"], style.regions, style.choices.names
    centres, labels, bridges = _centres(layout, frame, style), [], np.zeros((0, 2, 3))
    outlines: tuple[Array, ...] = ()
    named = color if color.categories and not color.per_layout and asked != "classes" else None
    if asked == "classes" or not (named or color.title):
        named = style.classes
    if regions and regions.regions.layout == layout.name and len(regions.regions) > 1:
        outlines, bridges = outlines_and_bridges(frame, regions.islands.codes)
    if asked == "none" or (asked is None and style.glyph == "text"):
        pass
    elif (
        regions
        and asked != "classes"
        and (asked or color.categories in (None, regions.categories, regions.islands))
    ):
        labels = _of_regions(regions, layout, frame, style)
    elif named and named.categories and named.levels > 1 and not (centres and named is style.classes):
        labels = _labels(named.categories, places.anchors(frame, named.categories), frame, style)
    return MapNames(centres, tuple(labels), outlines, bridges)


def _centres(layout: Layout, frame: Frame, style: Style) -> tuple[MapLabel, ...]:
    """Each in the colour of the class of its name."""
    key, found = style.keys["color"], []
    names = key.channel.categories.names if key.channel.categories else ()
    codes = {name: code for code, name in enumerate(names)}
    for name, position in layout.centres.items() if style.choices.centres else ():
        code = codes.get(name, -1)
        if code < 0 or key.shown[code + 1]:
            point = tuple(frame.place(position[None])[0].tolist())
            found.append(MapLabel(name, point, _color(style, code), code))
    return tuple(found)


def _of_regions(regions: RegionMap, layout: Layout, frame: Frame, style: Style) -> list[MapLabel]:
    def of_level(level: Regions) -> list[MapLabel]:
        names = tuple(region.name for region in level.regions)
        categories = regions.categories if level is regions.regions else Categories("", level.of_rows, names)
        if level.layout == layout.name:
            points = {code: frame.place(region.centre[None])[0] for code, region in enumerate(level.regions)}
        else:
            points = places.anchors(frame, categories)
        points = {code: point for code, point in points.items() if level.regions[code].named}
        return _labels(categories, points, frame, style, level.level)

    levels = (
        [] if regions.regions.quotes_rows and not style.choices.names else [regions.regions, *regions.finer]
    )
    return [label for level in levels if len(level) > 1 for label in of_level(level)]


def _labels(
    categories: Categories, points: dict[int, Array], frame: Frame, style: Style, level: int = 0
) -> list[MapLabel]:
    colored = categories is style.channels["color"].categories
    codes, in_color, found = categories.codes[frame.sample_rows], style.in_color(frame.sample_rows), []
    thinned = style.choices.errors_only
    for code, point in points.items():
        own = codes == code
        if np.count_nonzero(in_color[own]) > (0 if thinned else _LEAST_IN_COLOR * np.count_nonzero(own)):
            entry, rows = code if colored else -1, int(categories.counts[code])
            radius = places.radius(frame, own, point)
            name, color = categories.names[code], _color(style, entry)
            found.append(MapLabel(name, tuple(point.tolist()), color, entry, level, rows, radius, own))
    return found


def _color(style: Style, code: int) -> Color:
    return style.theme.ink if code < 0 else tuple(style.keys["color"].colors[code + 1].tolist())
