"""The outlines of glyphs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from glyphfold.dataset import Array


def _polygon(corners: int, radii: Sequence[float], turn: float = 0, drop: float = 0) -> Array:
    angles = 2 * np.pi * (np.arange(corners) + turn) / corners
    outline = np.column_stack([np.sin(angles), np.cos(angles)]) * np.resize(radii, corners)[:, None]
    return np.asarray(outline - (0, drop))


def _cross(degrees: float) -> Array:
    arm = np.array([-0.32 + 0.88j, 0.32 + 0.88j, 0.32 + 0.32j]) * np.exp(1j * np.radians(degrees))
    corners = np.concatenate([arm * (-1j) ** quarter for quarter in range(4)])
    return np.column_stack([corners.real, corners.imag])


RIM_SHADE = 0.72
"""A glyph's rim has its colour, times this."""
CIRCLE_RADIUS = 0.75
SHAPES = {
    "circle": _polygon(32, [CIRCLE_RADIUS]),
    "triangle": _polygon(3, [1.08], drop=0.12),
    "square": _polygon(4, [0.94], turn=0.5),
    "diamond": _polygon(4, [0.94]),
    "wedge": _polygon(3, [1.08], turn=0.5, drop=-0.12),
    "plus": _cross(0),
    "pentagon": _polygon(5, [0.86]),
    "cross": _cross(45),
    "star": _polygon(10, [1.02, 0.54], drop=0.05),
}
"""Outlines of about equal weight within ±1, y upwards. Class `i` takes shape `i`, round and round."""

COMPASS = _polygon(8, [1, 0.4])
