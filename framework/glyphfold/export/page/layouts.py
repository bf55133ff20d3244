"""One layout of a page: its positions, and what the scene chose for its frame, glyphs and names."""

from __future__ import annotations

from copy import copy
from dataclasses import asdict, replace

import numpy as np

from glyphfold.dataset import Array, Categories
from glyphfold.export.page.packing import Json, Packer
from glyphfold.export.page.rows import HeldRows
from glyphfold.scene import places
from glyphfold.scene.frame import Frame
from glyphfold.scene.islands import outlines_and_bridges
from glyphfold.scene.panel import Panel
from glyphfold.scene.regions import RegionMap
from glyphfold.scene.style import Style

_MOST_IN_FULL = 50_000
"""More rows than this have positions of 16 bits."""
_BEYOND_FRAME = 1.25
_PANEL = (900, 700)
_PIXELS = 20 * 2 ** (np.arange(56) / 3)
"""The magnifications at which the glyphs' sizes are listed."""
_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


def packed_positions(frame: Frame, held: HeldRows, packer: Packer) -> Json:
    """The 16 bits span little more than the frame, so a far outlier costs the others no precision."""
    points = frame.place(frame.positions).T[: 2 if frame.flat else 3]
    if held.count <= _MOST_IN_FULL:
        axes = [packer.numbers(held.take(along).astype(np.float32), deflate=False) for along in points]
        strays, low, step = np.zeros(0, int), np.zeros(3), np.ones(3)
    else:
        low = -_BEYOND_FRAME * np.maximum(frame.half, 1e-9)
        step, outside, axes = -2 * low / 65_535, np.zeros(held.total, bool), []
        for along, start, size in zip(points, low, step, strict=False):
            outside |= np.abs(along) > -start
            steps = np.clip((along - start) / size + 0.5, 0, 65_535).astype(np.uint16)
            axes.append(packer.numbers(held.take(steps), deflate=False))
        strays = held.places(np.flatnonzero(outside))
        strays = strays[strays < held.count]
    in_full = frame.place(frame.positions[held.rows[strays]]).astype(np.float32)
    return {
        "axes": axes,
        "low": low.tolist(),
        "step": step.tolist(),
        "strays": packer.codes(strays),
        "strayPoints": packer.numbers(in_full),
    }


def packed_frame(panel: Panel) -> Json:
    frame, titles = panel.frame, panel.axis_titles
    outermost = frame.half * _CORNERS if panel.gridded or frame.flat else frame.outermost
    tripod = not frame.flat and panel.style.choices.axes is not False
    return {
        "flat": frame.flat,
        "half": frame.half.tolist(),
        "outermost": _rounded(np.unique(outermost * frame.margin, axis=0)),
        "home": asdict(frame.home),
        "guides": "grid" if panel.gridded else "tripod" if tripod else "none",
        "axes": [
            {
                "title": titles[side] if side < len(titles) else "",
                "centre": float(frame.centre[axis]),
                "unit": float(frame.basis[axis, side]),
            }
            for side, axis in enumerate(frame.axes)
        ],
    }


def packed_sizing(panel: Panel, styles: dict[str, Style], rows: int, packer: Packer) -> Json:
    """What the scene chooses at each of many magnifications, for each of some styles."""
    panel, home, tables = copy(panel), panel.frame.home, {}
    panel.size, panel.scale, panel.total = _PANEL, 1.0, rows
    for name, style in styles.items():
        panel.style, table = style, []
        for zoom in _PIXELS / panel.fit(home):
            panel.camera = replace(home, zoom=zoom)
            sizes = panel.sizes()
            crowding = panel.shading(sizes) / (style.shading or 1)
            table.append([*sizes.widths, *sizes.rims, panel.picture_width(sizes), crowding])
        tables[name] = packer.numbers(np.array(table, np.float32))
    return {"least": _PIXELS[0], "growth": _PIXELS[1] / _PIXELS[0], "tables": tables}


def packed_places(frame: Frame, categories: Categories) -> list[Json]:
    """Where the names of the categories belong, largest first."""
    found = places.anchors(frame, categories)
    return [_place(frame, categories, code, point) for code, point in found.items()]


def packed_regions(frame: Frame, regions: RegionMap | None, held: HeldRows, packer: Packer) -> Json:
    levels = []
    for level in (regions.regions, *regions.finer) if regions else ():
        categories = Categories("", level.of_rows, tuple(region.name for region in level.regions))
        listed = [
            _place(frame, categories, code, frame.place(region.centre[None])[0])
            | {"kept": region.kept, "island": region.island}
            | {"named": region.named and len(level) > 1}
            for code, region in enumerate(level.regions)
        ]
        levels.append({"regions": listed, "codes": packer.codes(held.take(level.of_rows) + 1)})
    outlines, bridges = (
        outlines_and_bridges(frame, regions.islands.codes)
        if regions and len(regions.regions) > 1
        else ((), np.zeros(0))
    )
    return {
        "regions": levels,
        "bridges": _rounded(bridges),
        "outlines": [_rounded(path, 4) for path in outlines],
    }


def _place(frame: Frame, categories: Categories, code: int, point: Array) -> Json:
    own = categories.codes[frame.sample_rows] == code
    return {
        "name": categories.names[code],
        "at": _rounded(point),
        "code": code + 1,
        "rows": int(categories.counts[code]),
        "radius": round(places.radius(frame, own, point), 6),
    }


def _rounded(points: Array, digits: int = 6) -> list[object]:
    return list(np.round(points, digits).tolist())
