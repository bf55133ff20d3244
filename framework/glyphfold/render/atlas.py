"""Textures of many small tiles: the shapes as distance fields, and the rows' pictures."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from math import ceil, sqrt
from typing import Any

import numpy as np
from PIL import Image
from vispy import gloo

from glyphfold.dataset import Array
from glyphfold.render.context import opengl
from glyphfold.scene.shapes import SHAPES

_SHAPE_SIDE = 96
_LARGEST_TILE = 256
_MOST_BYTES = 256 << 20
_SHARP_TILE = 48
"""A larger picture is usually drawn smaller than it is, and needs mipmaps."""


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


def picture_atlas(pictures: Array) -> Atlas:
    """Row `i` is tile `i`. Pictures are shrunk as far as it takes for all of them to fit."""
    count, height, width = pictures.shape[:3]
    with opengl() as context:
        side = min(context.largest_texture, sqrt(_MOST_BYTES / (4 if pictures.ndim == 4 else 1)))
    shrink = min(1, _LARGEST_TILE / max(height, width), 0.98 * side / sqrt(count * height * width))
    tall, wide = max(1, int(height * shrink)), max(1, int(width * shrink))
    columns = max(1, min(round(sqrt(count * tall / wide)), int(side // wide)))
    rows = ceil(count / columns)
    texels = np.zeros((rows, tall, columns, wide, *pictures.shape[3:]), np.uint8)
    for row in range(rows):
        tiles = pictures[row * columns : (row + 1) * columns]
        if shrink < 1:
            tiles = np.array(
                [Image.fromarray(tile).resize((wide, tall), Image.Resampling.BOX) for tile in tiles]
            )
        texels[row, :, : len(tiles)] = tiles.swapaxes(0, 1)
    texture = gloo.Texture2D(texels.reshape(rows * tall, columns * wide, -1), interpolation="linear")
    if max(tall, wide) > _SHARP_TILE:
        texture.glir.command("INTERPOLATION", texture.id, "linear_mipmap_nearest", "linear")
        texture.glir.command("FUNC", "glGenerateMipmap", gloo.gl.GL_TEXTURE_2D)
    return Atlas(texture, (columns, rows, wide, tall))
