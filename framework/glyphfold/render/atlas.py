"""The glyphs' shapes as one texture of distance fields."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from vispy import gloo

from glyphfold.dataset import Array
from glyphfold.scene.shapes import SHAPES

_SHAPE_SIDE = 96


@dataclass(frozen=True)
class Atlas:
    texture: Any
    grid: tuple[int, int, int, int]
    """Columns, rows, and a tile's width and height."""


@cache
def shape_atlas(magnified: bool) -> Atlas:
    """Each texel holds 0.25 plus its distance inside the outline. Only large glyphs need interpolation."""
    steps = (np.arange(_SHAPE_SIDE, dtype=np.float32) + 0.5) * (2 / _SHAPE_SIDE) - 1
    points = steps[None, :] - 1j * steps[:, None]
    fields = [
        _depth_inside(points, outline) if name != "circle" else outline[0, 1] - abs(points)
        for name, outline in SHAPES.items()
    ]
    texels = (np.clip(np.hstack(fields) + 0.25, 0, 1) * 255).round().astype(np.uint8)
    return Atlas(
        gloo.Texture2D(texels, interpolation="linear" if magnified else "nearest"),
        (len(SHAPES), 1, _SHAPE_SIDE, _SHAPE_SIDE),
    )


def _depth_inside(points: Array, outline: Array) -> Array:
    corners = (outline @ (1, 1j)).astype(np.complex64)[:, None, None]
    edges = np.roll(corners, -1, axis=0) - corners
    along = (points - corners) / edges
    distance = np.abs((along - np.clip(along.real, 0, 1)) * edges).min(axis=0)
    winding = np.angle((along - 1) * along.conj()).sum(axis=0)
    return np.asarray(np.where(np.abs(winding) > np.pi, distance, -distance))
