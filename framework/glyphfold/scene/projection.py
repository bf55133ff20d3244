"""From a layout's frame to a panel's pixels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glyphfold.dataset import Array
from glyphfold.runtime.threads import blocks
from glyphfold.scene.frame import Camera, Frame


@dataclass(frozen=True)
class Projection:
    """From a frame to the pixels of a panel, and a nearness of about ±1."""

    frame: Frame
    camera: Camera
    size: tuple[int, int]
    fit: float
    """Pixels to the frame's unit at zoom 1."""

    @property
    def pixels(self) -> float:
        return self.fit * self.camera.zoom

    @cached_property
    def matrix(self) -> Array:
        """3 × 4."""
        rotation = self.camera.rotation
        depth = np.linalg.norm(rotation[2] * self.frame.half) or 1
        linear = rotation * np.array([[self.pixels], [self.pixels], [1 / depth]])
        return np.column_stack([linear, np.r_[np.divide(self.size, 2) - linear[:2] @ self.camera.target, 0]])

    def of_points(self, points: Array) -> Array:
        """For points in the frame's units."""
        return np.asarray(points @ self.matrix[:, :3].T + self.matrix[:, 3])

    def of_rows(self, rows: Array) -> Array:
        return self.of_points(self.frame.place(self.frame.positions[rows]))

    def rows_within(self, left: float, top: float, right: float, bottom: float) -> Iterator[Array]:
        """The rows in a rectangle, a block at a time."""
        weights = self.matrix[:2, :3] @ self.frame.basis.T
        shift = self.matrix[:2, 3] - weights @ self.frame.centre
        for block in blocks(len(self.frame.positions), 1 << 14):
            with np.errstate(all="ignore"):
                x, y = weights @ np.asarray(self.frame.positions[block], float).T
            across = (x >= left - shift[0]) & (x <= right - shift[0])
            yield block.start + np.flatnonzero(across & (y >= top - shift[1]) & (y <= bottom - shift[1]))

    def panned(self, right: float, down: float) -> Camera:
        """The camera after the picture is dragged by so many pixels."""
        moved = self.camera.target - np.array([right, down]) @ self.camera.rotation[:2] / self.pixels
        return replace(self.camera, target=tuple(moved.tolist()))

    def zoomed(self, factor: float, x: float, y: float) -> Camera:
        """The camera after zooming about a pixel."""
        zoom = float(np.clip(self.camera.zoom * factor, 1e-6, 1e6))
        drift = (np.divide(self.size, 2) - (x, y)) * (1 - self.camera.zoom / zoom)
        return replace(self.panned(*drift), zoom=zoom)
