"""The rows' own pictures, as a few large images of many tiles."""

from __future__ import annotations

import io
from math import ceil, sqrt

import numpy as np
from PIL import Image

from glyphfold.dataset import Array
from glyphfold.export.page.packing import Json, Packer
from glyphfold.export.page.rows import HeldRows, too_large
from glyphfold.runtime.threads import blocks, in_threads

_SHEET_SIDE = 2048
_LARGEST_TILE, _SMALLEST_TILE = 96, 8
_MOST_PIXELS = 60_000_000
"""A browser keeps four bytes for each."""
_LARGEST_EXACT = 32
"""Larger tiles are written as JPEG."""


def tile_size(pictures: Array, rows: int) -> tuple[int, int]:
    """The width and height at which so many pictures fit in a page."""
    height, width = pictures.shape[1:3]
    longest = max(height, width)
    shrink = min(1, _LARGEST_TILE / longest, sqrt(_MOST_PIXELS / (rows * height * width)))
    if shrink * longest < min(_SMALLEST_TILE, longest):
        fitting = _MOST_PIXELS / min(height * width, 4 * _SMALLEST_TILE**2)
        raise too_large(f"A page has no room for the pictures of {rows:,} rows", fitting)
    return max(1, int(width * shrink)), max(1, int(height * shrink))


def packed_pictures(pictures: Array, held: HeldRows, packer: Packer) -> Json:
    width, height = tile = tile_size(pictures, held.count)
    columns = min(_SHEET_SIDE // width, ceil(sqrt(held.count)))
    per_sheet = columns * (_SHEET_SIDE // height)

    def sheet(block: slice) -> bytes:
        rows = held.rows[block]
        tiles = np.zeros((ceil(len(rows) / columns) * columns, height, width, *pictures.shape[3:]), np.uint8)
        if pictures.shape[2:0:-1] == tile:
            tiles[: len(rows)] = pictures[rows]
        else:
            for at, row in enumerate(rows):
                tiles[at] = np.asarray(Image.fromarray(pictures[row]).resize(tile, Image.Resampling.BOX))
        lines = tiles.reshape(-1, columns, *tiles.shape[1:]).swapaxes(1, 2)
        image = Image.fromarray(lines.reshape(-1, columns * width, *pictures.shape[3:]))
        kind = "PNG" if max(tile) <= _LARGEST_EXACT else "JPEG"
        image.save(file := io.BytesIO(), kind, compress_level=1, quality=88)
        return file.getvalue()

    sheets = [packer.image(file) for file in in_threads(sheet, blocks(held.count, per_sheet))]
    return {"sheets": sheets, "tile": tile, "columns": columns, "perSheet": per_sheet}
