"""Our VisPy Visual, and the chunks of rows that it draws."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np
from vispy import gloo
from vispy.visuals import Visual

from glyphfold.dataset import Array
from glyphfold.scene import style
from glyphfold.scene.frame import Frame
from glyphfold.scene.order import morton_order
from glyphfold.scene.shapes import CIRCLE_RADIUS, RIM_SHADE, SHAPES

Source: TypeAlias = tuple[Hashable, Callable[[Array], Array]]
"""What an attribute's values depend on, and the function from row numbers to them."""

_UNINTERPOLATED = """
#if defined(GL_EXT_gpu_shader4) && !defined(LINKS)
#extension GL_EXT_gpu_shader4 : enable
#define varying flat varying
#endif
"""
"""A point's varyings are constant, but a software rasteriser interpolates them unless it is told so."""


class Chunk:
    """Some rows on the GPU: 16 bytes each, and 4 more for each channel that is in use."""

    def __init__(self, frame: Frame, rows: Array, places: Array, sort: bool = True) -> None:
        points = frame.place(frame.positions.take(rows, axis=0))
        vertices = np.empty((len(rows), 4), np.float32)
        for axis, values in enumerate((*points.T, places)):
            vertices[:, axis] = values
        if sort:
            order = morton_order(points, frame.flat)
            rows, vertices = rows.take(order), vertices.take(order, axis=0)
        self.rows = rows.astype(np.min_scalar_type(len(frame.positions)))
        self._positions = gloo.VertexBuffer(vertices)
        self._buffers: dict[Hashable, Any] = {}

    def attributes(self, sources: Mapping[str, Source]) -> dict[str, Any]:
        """A buffer for each role. Only a source that is new to this chunk is uploaded."""
        self._buffers = {
            key: self._buffers[key]
            if key in self._buffers
            else gloo.VertexBuffer(np.ascontiguousarray(values(self.rows), np.float32))
            for key, values in dict(sources.values()).items()
        }
        return {"position": self._positions} | {
            role: self._buffers[key] for role, (key, _) in sources.items()
        }


class GlyphVisual(Visual):  # type: ignore[misc]
    """Opaque sprites, or the lines between them, whose look comes from small tables."""

    def __init__(self, features: frozenset[str], roles: frozenset[str]) -> None:
        constants = {
            "CIRCLE_RADIUS": CIRCLE_RADIUS,
            "RIM_SHADE": RIM_SHADE,
            "SHAPE_REACHES": f"float[]{tuple(float(abs(outline).max()) for outline in SHAPES.values())}",
            **{name: float(getattr(style, name)) for name in ("SHELL", "RING", "USUAL", "FADED", "HIDDEN")},
        }
        defines = [*sorted(features), *(f"HAS_{role.upper()}" for role in sorted(roles))]
        header = "".join(
            f"#define {line}\n" for line in (*defines, *(f"{k} {v}" for k, v in constants.items()))
        )
        header += _UNINTERPOLATED
        declared = "".join(
            f"attribute {'vec3' if r == 'former' else 'float'} a_{r};\n" for r in sorted(roles)
        )
        super().__init__(header + declared + _source("glyphs.vert"), header + _source("glyphs.frag"))
        self._draw_mode = "lines" if "LINKS" in features else "points"

    def set_uniforms(self, uniforms: Mapping[str, Any]) -> None:
        for name, value in uniforms.items():
            self.shared_program[f"u_{name}"] = value

    def draw_part(self, attributes: Mapping[str, Any], start: int, stop: int) -> None:
        """Draw some of a chunk."""
        for role, buffer in attributes.items():
            self.shared_program[f"a_{role}"] = buffer[start:stop]
        self.draw()
        gloo.flush()  # the driver rasterises this while the next is prepared

    def _prepare_transforms(self, view: Any) -> None:
        """The camera is one matrix, `u_view`."""


@cache
def visual(features: frozenset[str], roles: frozenset[str]) -> GlyphVisual:
    """A shader holds only what its style needs, and is compiled once for the process."""
    return GlyphVisual(features, roles)


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
