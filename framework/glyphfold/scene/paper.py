"""A picture's size: in pixels, or on paper."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

from glyphfold.errors import InputError

Size: TypeAlias = tuple[int, int]

_SIDES = (16, 32_000)
_MOST_PIXELS = 250_000_000
_PER_INCH = {"mm": 25.4, "cm": 2.54, "in": 1.0, "pt": 72.0}
_LENGTH = rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(_PER_INCH)})?\s*"


@dataclass(frozen=True)
class PaperSize:
    """In inches. Without a height, the picture has its usual shape."""

    width: float
    height: float | None
    spelling: str

    def __str__(self) -> str:
        return self.spelling


def read_size(given: Any) -> Size | PaperSize:
    """From "1024x768" or a pair of numbers; from "85x60mm", "85mm" or ("85mm", "60mm")."""
    if isinstance(given, PaperSize):
        return given
    text = (given if isinstance(given, str) else "x".join(map(str, given))).lower()
    match = re.fullmatch(f"{_LENGTH}(?:[x×]{_LENGTH})?", text)
    width, first_unit, height, unit = match.groups() if match else (None,) * 4
    if width and (unit := unit or first_unit):
        tall = float(height) / _PER_INCH[unit] if height else None
        return PaperSize(float(width) / _PER_INCH[first_unit or unit], tall, text)
    if not (width and height and width.isdecimal() and height.isdecimal()):
        raise ValueError(
            "give a width and a height in pixels, such as 1024x768; or on paper, such as 85x60mm or 7x5in"
        )
    return checked_pixels(int(width), int(height))


def checked_pixels(width: int, height: int) -> Size:
    if min(width, height) < _SIDES[0] or max(width, height) > _SIDES[1] or width * height > _MOST_PIXELS:
        raise InputError(
            f"A picture cannot have {width:,} by {height:,} pixels: a side is {_SIDES[0]} to {_SIDES[1]:,}, "
            f"and the whole at most {_MOST_PIXELS:,}."
        )
    return width, height
