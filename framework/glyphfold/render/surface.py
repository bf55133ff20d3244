"""A framebuffer that keeps what is drawn on it, so that a picture can be built up over many frames."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from math import ceil
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from vispy import gloo

from glyphfold.dataset import Array
from glyphfold.errors import DisplayError
from glyphfold.render.context import opengl
from glyphfold.scene.palette import Color

_DEPTH_24 = 0x81A6
_POINT_SPRITE = 0x8861
"""Mesa's software rasteriser has a quicker path for plain points, so the shaders do without sprites."""
_GUARD = 256
"""OpenGL drops a point whose centre is outside the viewport, so that reaches this far beyond the pixels."""

_RULE_VERTEX = """
attribute vec2 a_position;
void main() { gl_Position = vec4(a_position, 0.999, 1.0); }
"""
_RULE_FRAGMENT = """
uniform vec3 u_color;
void main() { gl_FragColor = vec4(u_color, 0.0); }
"""


class Surface:
    """A rectangle of a panel at `samples` × `samples` to the pixel. Its top row comes first.

    The fourth channel is not opacity: it holds the relief that `shading` reads, and 0 where there is none.
    """

    def __init__(self, size: tuple[int, int], samples: int) -> None:
        self.size, self.samples, self.corner = size, samples, (0, 0)
        self._width, self._height = size[0] * samples, size[1] * samples
        self.viewport = (self._width + 2 * _GUARD, self._height + 2 * _GUARD)
        self._cover = _cover_texture(np.ones((1, 1))), (1, 1)
        shape = (self._height, self._width)
        depth = gloo.RenderBuffer(shape, "depth")
        depth.glir.command("SIZE", depth.id, shape, _DEPTH_24)  # VisPy's own has 16 bits
        self._buffer = gloo.FrameBuffer(gloo.RenderBuffer(shape, "color"), depth)

    @contextmanager
    def drawing(self) -> Iterator[None]:
        with opengl() as context, self._buffer:
            try:
                context.context.flush_commands()
            except RuntimeError as error:
                raise DisplayError(
                    f"OpenGL has no memory for a picture of this size ({error}). Choose a smaller one."
                ) from None
            gloo.set_viewport(-_GUARD, -_GUARD, *self.viewport)
            gloo.set_state(depth_test=True, blend=False, dither=False)
            context.context.glir.command("FUNC", "glDisable", _POINT_SPRITE)
            yield

    def to_clip(self, matrix: Array) -> Array:
        """A 3 × 4 projection to the panel's pixels, as a 4 × 4 one to OpenGL's coordinates."""
        clip = np.vstack([matrix, (0, 0, 0, 1)])
        clip[:2, 3] -= np.add(self.corner, np.divide(self.size, 2))
        clip[:2] *= 2 * self.samples / np.array(self.viewport)[:, None]
        return clip

    def uniforms(self) -> dict[str, Any]:
        """What the glyphs' shader needs to know of the surface."""
        texture, size = self._cover
        return {"viewport": (*self.viewport, self._width, self._height), "cover": texture, "cover_size": size}

    def note_cover(self, radius: float) -> None:
        """Note the greatest depth drawn within `radius` samples of each place (a hierarchical Z-buffer).

        A glyph behind that would change no sample, and dropping it costs a tenth of drawing it.
        """
        depth = gloo.read_pixels((0, 0, self._width, self._height), mode="depth", out_type="float")
        depth = depth[::-1, :, 0]
        cell = max(2, round(radius / 2))
        reach = ceil((radius + 0.01) / cell)
        for _ in range(2):
            pooled = np.zeros((ceil(len(depth) / cell) + 2 * reach, depth.shape[1]), np.float32)
            for offset in range(cell):
                into = pooled[reach : reach + len(lines := depth[offset::cell])]
                np.maximum(into, lines, out=into)
            depth = sliding_window_view(pooled, 2 * reach + 1, axis=0).transpose(2, 0, 1).max(axis=0).T.copy()
        self._cover = _cover_texture(depth), (depth.shape[1] * cell, depth.shape[0] * cell)

    def clear(self, paper: Color) -> None:
        self._cover = _cover_texture(np.ones((1, 1))), (1, 1)
        gloo.clear(color=(*np.divide(paper, 255), 0), depth=True)

    def rule(self, segments: Array, color: Color, width: float) -> None:
        """Draw lines, given by their ends in the panel's pixels, behind everything else."""
        if len(segments):
            program, clip = _rule_program(), self.to_clip(np.eye(3, 4))
            ends = segments.reshape(-1, 2) @ clip[:2, :2] + clip[:2, 3]
            program["a_position"], program["u_color"] = ends.astype(np.float32), np.divide(color, 255)
            gloo.set_line_width(max(1, width * self.samples))
            program.draw("lines")

    def finish(self) -> None:
        """Wait until all that was asked for is drawn."""
        with opengl():
            gloo.finish()

    def read(self) -> tuple[Image.Image, Image.Image]:
        """The picture so far, averaged over its samples, and its relief."""
        gl = gloo.gl
        with self.drawing():
            gloo.finish()
            raw = gl.glReadPixels(0, 0, self._width, self._height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE)
        every = Image.frombuffer("RGBX", (self._width, self._height), raw, "raw", "RGBX", 0, 1)
        if self.samples == 1:
            return every.convert("RGB"), every.getchannel(3)
        relief = every.resize(self.size, Image.Resampling.NEAREST).getchannel(3)
        return every.reduce(self.samples).convert("RGB"), relief


def _cover_texture(depth: Array) -> Any:
    rounded_up = np.minimum(depth * 65535 + 2, 65535).astype(np.uint16)
    return gloo.Texture2D(rounded_up, format="red", internalformat="r16")


@cache
def _rule_program() -> Any:
    return gloo.Program(_RULE_VERTEX, _RULE_FRAGMENT)
