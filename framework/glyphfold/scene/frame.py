"""Where to look: a box around a layout that outliers cannot stretch, and a first viewpoint."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glyphfold.dataset import Array
from glyphfold.results import Layout
from glyphfold.scene.order import sample_rows

_SAMPLE = 20_000
_TAIL = 0.01
_FAR = 1e7
_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


@dataclass(frozen=True)
class Camera:
    """An orthographic view. Azimuth and elevation 0 show the first two axes as a 2D plot does."""

    azimuth: float = 0.0
    elevation: float = 0.0
    zoom: float = 1.0
    target: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The point in the middle, in the frame's units."""

    @property
    def rotation(self) -> Array:
        """Its rows point right, down and towards the viewer."""
        turn, tilt = np.radians([self.azimuth, self.elevation])
        right = np.array([np.cos(turn), 0, -np.sin(turn)])
        near = np.array([np.sin(turn) * np.cos(tilt), np.sin(tilt), np.cos(turn) * np.cos(tilt)])
        down = np.array([np.sin(turn) * np.sin(tilt), -np.cos(tilt), np.cos(turn) * np.sin(tilt)])
        return np.array([right, down, near])


class Frame:
    """A layout's coordinates brought into a box within ±1. An axis without spread is left out."""

    def __init__(
        self, layout: Layout, classes: Array | None, rare: Array, outliers: bool, stretch: bool | None
    ) -> None:
        self.positions = positions = layout.positions
        rows = sample_rows(len(positions), _SAMPLE)
        sample = positions[rows].astype(float)
        finite = np.isfinite(sample).all(axis=1)
        rows, sample = rows[finite], sample[finite]
        low, high = _bounds(sample, np.vstack([positions[rare], *layout.centres.values()]))
        if outliers:
            known = np.isfinite(positions)
            low = np.fmin(low, np.min(positions, axis=0, where=known, initial=np.inf))
            high = np.fmax(high, np.max(positions, axis=0, where=known, initial=-np.inf))
        reach = (high - low) / 2
        self.margin = 1 + 0.04 * np.log10(max(1, len(positions) / _SAMPLE)) * (not outliers)
        """The further that the rows outnumber the sample, the further they stray beyond it."""
        noise = 0 if layout.supervised or stretch else reach.max() * 1e-6
        self.axes = np.flatnonzero(reach > noise)[:3]
        """The layout's axes that are drawn."""
        self.flat = len(self.axes) < 3
        spans = reach[self.axes]
        uneven = len(spans) > 1 and spans.max() > spans.min() * (2.5 if layout.supervised else 25)
        self.stretched = bool(uneven if stretch is None else stretch)
        self.centre = (low + high) / 2
        self.basis = np.zeros((layout.dims, 3))
        self.basis[self.axes, range(len(spans))] = 1 / (
            spans if self.stretched else spans.max(initial=0) or 1
        )
        if not len(spans):  # every row is in one place
            self.basis[range(min(2, layout.dims)), range(min(2, layout.dims))] = 1
        self.half = reach @ self.basis
        points = self.place(sample)
        inside = (np.abs(points) <= self.half + 1e-6).all(axis=1)
        self.sample, self.sample_rows = points[inside], rows[inside]
        self._beyond = self.half * _CORNERS[: 8 * outliers]
        self._classes = None if classes is None else classes[rows[inside]]

    def place(self, positions: Array) -> Array:
        """Positions in the frame's units, centred in float64. One that is not finite goes far away."""
        placed = np.zeros((3, len(positions)))
        # No BLAS here: its idle threads spin, and starve a software rasteriser.
        with np.errstate(all="ignore"):
            for axis, side in np.argwhere(self.basis):
                along = np.subtract(positions[:, axis], self.centre[axis], out=placed[side])
                along *= self.basis[axis, side]
                np.fmax(np.fmin(along, _FAR, out=along), -_FAR, out=along)
        return placed.T

    def unplace(self, point: Array) -> Array:
        """A point of the frame in the layout's own coordinates."""
        return np.asarray(
            self.centre + np.divide(1, self.basis, where=self.basis != 0, out=0 * self.basis) @ point
        )

    @cached_property
    def home(self) -> Camera:
        """The viewpoint, of those that show three axes, in which the classes overlap least."""
        if self.flat:
            return Camera()
        cameras = [
            Camera(a, e) for e in (15, 28, 45, 65) for a in (25, -25, 45, -45, 65, -65, 80, -80, 10, -10)
        ]
        points = self.sample[:2000]
        classes = None if self._classes is None else np.unique(self._classes[:2000], return_inverse=True)[1]
        merits = [_merit(points @ camera.rotation[:2].T, classes) for camera in cameras]
        steepness = [
            0.0004 * camera.elevation + 0.01 * (abs(camera.azimuth) in (10, 80)) for camera in cameras
        ]
        return cameras[int(np.argmax(np.subtract(merits, steepness)))]

    @cached_property
    def area(self) -> float:
        """The area that a typical row shares with all the others, as seen from `home`."""
        side = int(np.clip(np.sqrt(len(self.sample)) / 1.5, 3, 60))
        counts = np.bincount(_cells(self.sample @ self.home.rotation[:2].T, side))
        pairs = max(1, (counts * (counts - 1)).sum())
        return float(min(4, (2 / side) ** 2 * max(1, len(self.sample)) ** 2 / pairs))

    def extent(self, camera: Camera, boxed: bool) -> Array:
        """Half the width and height that the layout takes up from this direction."""
        points = self.half * _CORNERS if boxed or self.flat else self.outermost
        return np.asarray(np.abs(points @ camera.rotation[:2].T).max(axis=0, initial=1e-3) * self.margin)

    @cached_property
    def outermost(self) -> Array:
        """A few points that reach about as far as the layout does, in every direction."""
        along = np.ascontiguousarray(self.sample.T)
        directions = [d for a in range(0, 180, 15) for e in (0, 35, -35) for d in Camera(a, e).rotation[1:]]
        furthest = self.sample[[np.abs(direction @ along).argmax() for direction in directions]]
        return np.vstack([furthest, np.diag(self.half), self._beyond])


def _bounds(sample: Array, wanted: Array) -> tuple[Array, Array]:
    """The range of the rows that lie no further from the bulk than it is wide; `wanted` may lie further."""
    if not len(sample):
        return np.zeros(sample.shape[1]), np.zeros(sample.shape[1])
    trim = int(len(sample) * _TAIL) + (len(sample) >= 8) + (len(sample) >= 50)
    ordered = np.sort(sample, axis=0)
    low, high = ordered[trim], ordered[-1 - trim]
    width = high - low
    margin = np.where(width > 0, np.clip(width.max() / 2, width, 3 * width), width.max() / 2 or 1e300)

    def within(points: Array, reach: Array) -> Array:
        return np.asarray(points[((points >= low - reach) & (points <= high + reach)).all(axis=1)])

    kept = np.vstack([within(sample, margin), within(wanted, 4 * margin)])
    return kept.min(axis=0), kept.max(axis=0)


def _cells(points: Array, side: int) -> Array:
    """Which square, of side 2 / `side`, each point lies in."""
    cells = ((points + 2) * (side / 2)).astype(np.intp)
    return np.asarray(cells[:, 0] * 2 * side + cells[:, 1])


def _merit(points: Array, classes: Array | None) -> float:
    """How often rows that share a cell share a class, and a little for how many cells are used."""
    side = int(np.clip(np.sqrt(len(points)) / 2, 4, 20))
    cells = _cells(points, side)
    counts = np.bincount(cells)
    spread = 0.08 * float(np.log1p(np.count_nonzero(counts)))
    if classes is None or not len(points):
        return spread
    pairs = np.unique(cells * len(classes) + classes, return_counts=True)
    return spread + float((pairs[1] ** 2 / counts[pairs[0] // len(classes)]).sum()) / len(points)
