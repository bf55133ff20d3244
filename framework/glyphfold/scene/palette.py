"""The colours of classes and of the page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError

Color: TypeAlias = tuple[int, ...]

UNLABELLED = (0.66, 0.66, 0.66)
"""The grey of a row that has no class or no value."""

# The first six are Okabe and Ito's.
_FIRST = ("0072b2", "e69f00", "009e73", "cc79a7", "56b4e9", "d55e00", "54278f", "e8d93a", "8c1d40", "8fdcc2")
_DISTINCT = 128
# Linear RGB as seen without L or M cones (Viénot, Brettel and Mollon, 1999), and with all three.
_VISIONS = np.array(
    [
        [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
        [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
        np.eye(3),
    ]
)
# Ottosson's Oklab, in which distance approximates perceived difference.
_TO_CONES = np.array([[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]])
_TO_OKLAB = np.array(
    [[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80868]]
)


@dataclass(frozen=True)
class Theme:
    """The colours of everything but the glyphs."""

    paper: Color
    ink: Color
    muted: Color
    rule: Color
    grid: Color
    warning: Color
    faded: Color
    """Of the rows that a selection, or `only`, leaves out."""


LIGHT = Theme(
    (255, 255, 255),
    (28, 32, 38),
    (104, 112, 122),
    (196, 201, 208),
    (234, 236, 240),
    (178, 60, 20),
    (222, 222, 222),
)
DARK = Theme(
    (14, 16, 21), (234, 237, 241), (150, 158, 170), (66, 72, 84), (33, 37, 46), (255, 150, 100), (52, 52, 52)
)


def class_colors(n: int) -> Array:
    """`n` colours as RGB from 0 to 1, distinct with or without red-green colour blindness.

    A class keeps its colour whatever `n` is. They repeat after 128, each time with another shape.
    """
    first = from_hex(_FIRST)
    return np.resize(first if n <= len(first) else _extended(), (n, 3))


def from_hex(codes: Sequence[str]) -> Array:
    return np.array([[part / 255 for part in bytes.fromhex(code.removeprefix("#"))[:3]] for code in codes])


def color_wheel(n: int) -> Array:
    """`n` hues of one strength, each lighter or darker than the one before."""
    hues = 4.4 + 2 * np.pi * np.arange(n) / max(n, 1)
    lightness = np.resize([0.62, 0.78, 0.7] if n > 6 else [0.62, 0.74], n) + 0.05 * np.sin(hues)
    oklab = np.column_stack([lightness, 0.14 * np.cos(hues), 0.14 * np.sin(hues)])
    linear = np.clip((oklab @ np.linalg.inv(_TO_OKLAB).T) ** 3 @ np.linalg.inv(_TO_CONES).T, 0, 1)
    return np.asarray(np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear))


def without_repeats(colors: Array) -> Array:
    """Each colour that is there already gives way to the one least like any other."""
    first = np.unique(colors[:_DISTINCT], axis=0, return_index=True)[1]
    colors = colors.copy()
    for repeat in np.setdiff1d(np.arange(min(len(colors), _DISTINCT)), first):
        spare, used = (perceived(some)[-1] for some in (_extended(), np.vstack([colors, UNLABELLED])))
        colors[repeat] = _extended()[np.linalg.norm(spare[:, None] - used, axis=2).min(axis=1).argmax()]
    return colors


def shading_limits(colors: Array, theme: Theme) -> tuple[float, float]:
    """How much paper, and how much black, can be mixed into these colours with each still nearest its own."""
    colors, amounts = np.unique(colors[:_DISTINCT], axis=0), np.linspace(0, 0.7, 36)
    if len(colors) < 2:
        return 1, 1
    own = perceived(colors)[-1]

    def limit(other: float | Array) -> float:
        mixed = colors + amounts[:, None, None] * (other - colors)
        seen = perceived(mixed.reshape(-1, 3))[-1].reshape(mixed.shape)
        nearest = (np.square(own).sum(axis=1) - 2 * seen @ own.T).argmin(axis=-1)
        safe = (nearest == np.arange(len(own))).all(axis=1)
        return 0.8 * float(amounts[np.argmin(np.r_[safe, False]) - 1])

    paler, darker = limit(np.divide(theme.paper, 255)), limit(0)
    return (paler, darker) if theme is LIGHT else (paler / 2, min(darker, limit(1)) / 2)  # there both darken


def legible(color: Color, theme: Theme) -> Color:
    """A colour brought near enough to the ink's lightness to write with, over a crowd of that colour."""
    lightness, ink = perceived(np.divide([color, theme.ink], 255))[-1, :, 0]
    share = float(np.clip(1 - (0.17 if theme is LIGHT else 0.07) / max(abs(lightness - ink), 1e-9), 0, 1))
    return tuple(round(part + share * (inked - part)) for part, inked in zip(color, theme.ink, strict=True))


def on_dark(colors: Array) -> Array:
    """The darker colours lightened, to stand out from a dark background."""
    lift = np.clip(0.66 - perceived(colors)[-1, :, :1], 0, None)
    return np.asarray(np.minimum(colors * (1 + 2 * lift) + 0.35 * lift, 1))


def perceived(colors: Array) -> Array:
    """Oklab coordinates of each colour for a protanope, a deuteranope and full colour vision: 3 × n × 3."""
    linear = np.where(colors > 0.04045, ((colors + 0.055) / 1.055) ** 2.4, colors / 12.92)
    return np.asarray(np.cbrt(linear @ _VISIONS.transpose(0, 2, 1) @ _TO_CONES.T) @ _TO_OKLAB.T)


@cache
def _extended() -> Array:
    """Each further colour is the one furthest from all before it, for the eye that sees it worst.

    Full colour vision is held to a wider gap, since it is the commonest.
    """
    steps = np.linspace(0.05, 0.95, 14)
    candidates = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    lightness, *hue = perceived(candidates)[-1].T
    chroma = np.hypot(*hue)
    candidates = candidates[(lightness > 0.4) & (lightness < 0.87) & (chroma > 0.06) & (chroma < 0.21)]
    seen = perceived(candidates)

    def distances(color: Array) -> Array:
        each = np.linalg.norm(seen - perceived(color[None]), axis=2)
        return np.asarray(np.minimum(each[:2].min(axis=0), 0.6 * each[-1]))

    chosen = list(class_colors(len(_FIRST)))
    gaps = np.min([distances(color) for color in (*chosen, np.array(UNLABELLED))], axis=0)
    while len(chosen) < _DISTINCT:
        chosen.append(candidates[gaps.argmax()])
        gaps = np.minimum(gaps, distances(chosen[-1]))
    return np.array(chosen)


def named_colors(palette: Sequence[str], n: int, continuous: bool) -> Array:
    """`n` colours from a colour map's name, or from a list of colours."""
    import cmap

    try:
        a_color = not continuous and _is_color(palette[0])  # "red" is a colour map too
        if len(palette) == 1 and palette[0] in cmap.Catalog() and not a_color:
            colormap = cmap.Colormap(palette[0])
            listed = colormap.category == "qualitative"
        else:
            stops = [cmap.Color(color) for color in palette]
            colormap, listed = cmap.Colormap(stops if len(stops) > 1 else stops * 2), True
    except (ValueError, TypeError):
        raise InputError(
            f"The palette {', '.join(palette)!r} is not known. Give one colour map, such as tab10 or magma, "
            "or colours, such as teal and #d55e00."
        ) from None
    if listed and not continuous:
        return np.resize(colormap.color_stops.color_array[:, :3], (n, 3))
    return np.asarray(colormap(np.linspace(0, 1, n)))[:, :3]


def _is_color(name: str) -> bool:
    import cmap

    try:
        cmap.Color(name)
    except (ValueError, TypeError):
        return False
    return True
