"""Painting a scene's marks on a Pillow image, with smooth edges."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from math import ceil

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from glyphfold.render.fonts import font, measure_text, typeset
from glyphfold.scene.marks import Border, Mark, Picture, Polygon, Strokes, Text
from glyphfold.scene.model import Scene


def blank_page(scene: Scene) -> Image.Image:
    """All of a scene but its panels."""
    return paint(Image.new("RGB", scene.size, scene.theme.paper), scene.marks)


def paint(image: Image.Image, marks: Iterable[Mark]) -> Image.Image:
    """Paint on `image`, and return it."""
    for mark in marks:
        match mark:
            case Text():
                _text(image, mark)
            case Polygon():
                _polygon(image, mark)
            case Strokes():
                _strokes(image, mark)
            case Border():
                ImageDraw.Draw(image).rectangle(mark.box, outline=mark.color, width=round(mark.width))
            case Picture():
                _picture(image, mark)
    return image


def _text(image: Image.Image, mark: Text) -> None:
    face = mark.text, mark.size, mark.bold
    mask, margin = _lettering(*face)
    if mark.upright:
        mask = mask.transpose(Image.Transpose.ROTATE_90)
    left = (
        round(mark.x - mask.width / 2)
        if mark.upright
        else round(mark.x - mark.align * measure_text(*face)) - margin
    )
    corner = left, round(mark.y - mask.height / 2)
    if mark.halo:
        image.paste(mark.halo, corner, _halo(*face))
    image.paste(mark.color, corner, mask)


def _polygon(image: Image.Image, mark: Polygon) -> None:
    low = np.floor(mark.corners.min(axis=0)).astype(int)
    width, height = np.ceil(mark.corners.max(axis=0)).astype(int) - low + 1
    mask = Image.new("L", (4 * width, 4 * height))
    ImageDraw.Draw(mask).polygon(((mark.corners - low) * 4 - 0.5).ravel().tolist(), 255)
    image.paste(mark.color, tuple(low.tolist()), mask.reduce(4))


def _strokes(image: Image.Image, mark: Strokes) -> None:
    every = np.vstack(mark.paths)
    low = np.clip(every.min(axis=0) - mark.width - 1, 0, image.size).astype(int)
    across, down = np.clip(every.max(axis=0) + mark.width + 2, 0, image.size).astype(int) - low + 1
    mask = Image.new("L", (2 * across, 2 * down))
    for path in mark.paths:
        points = np.clip((path - low) * 2, -1e7, 1e7).ravel().tolist()
        ImageDraw.Draw(mask).line(points, 255, max(1, round(2 * mark.width)))
    image.paste(mark.color, tuple(low.tolist()), mask.reduce(2))


def _picture(image: Image.Image, mark: Picture) -> None:
    left, top, right, bottom = mark.box
    size = round(right - left) or 1, round(bottom - top) or 1
    left, top = round(left), round(top)
    for color, width in mark.frames:
        image.paste(color, (left, top, left + size[0], top + size[1]))
        inset = max(1, round(width))
        left, top, size = (
            left + inset,
            top + inset,
            (max(1, size[0] - 2 * inset), max(1, size[1] - 2 * inset)),
        )
    image.paste(Image.fromarray(mark.pixels).resize(size, Image.Resampling.BILINEAR), (left, top))


@lru_cache(2000)
def _lettering(text: str, size: float, bold: bool) -> tuple[Image.Image, int]:
    margin = ceil(size / 3)
    mask = Image.new("L", (ceil(measure_text(text, size, bold)) + 2 * margin, 2 * ceil(size)))
    text, path = typeset(text, bold)
    ImageDraw.Draw(mask).text((margin, round(ceil(size) + 0.36 * size)), text, 255, font(path, size), "ls")
    return mask, margin


@lru_cache(2000)
def _halo(text: str, size: float, bold: bool) -> Image.Image:
    blurred = _lettering(text, size, bold)[0].filter(ImageFilter.GaussianBlur(size / 9))
    return blurred.point([min(240, 8 * level) for level in range(256)])
