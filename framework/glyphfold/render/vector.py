"""Writing a scene as SVG or PDF, with shapes and real text, through Matplotlib."""

from __future__ import annotations

import base64
import io
import threading
from collections import defaultdict
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from PIL import Image

from glyphfold.render.artists import Artists
from glyphfold.render.fonts import FAMILIES, own_font, typeset
from glyphfold.scene.marks import Text
from glyphfold.scene.model import Scene

_SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "glyphfold",
    "pdf.fonttype": 42,
    "image.composite_image": False,
}
_NO_DATE = {
    ".svg": {"Date": None, "Creator": "Glyphfold"},
    ".pdf": {"CreationDate": None, "Creator": "Glyphfold"},
}
_lock = threading.Lock()
"""Matplotlib's settings belong to the process."""


def vector_file(scene: Scene, suffix: str) -> bytes:
    """The same scene gives the same bytes, whatever the user's Matplotlib settings."""
    contents = _drawn(scene, sampled=False, format=suffix[1:], metadata=_NO_DATE[suffix])
    if suffix == ".pdf":
        return contents
    return contents.replace(b"</style>", _font_faces(scene).encode() + b"</style>", 1)


def sampled_image(scene: Scene) -> Image.Image:
    """Pixels from Matplotlib, which needs no OpenGL and is too slow for every row of a crowd."""
    contents = _drawn(scene, sampled=True, format="png", dpi=scene.size[0] / scene.inches[0])
    return Image.open(io.BytesIO(contents)).convert("RGB")


def _drawn(scene: Scene, sampled: bool, **options: Any) -> bytes:
    defaults = {name: value for name, value in mpl.rcParamsDefault.items() if name != "backend"}
    with _lock, mpl.rc_context(defaults | _SETTINGS):  # type: ignore[arg-type,unused-ignore]
        figure = Figure(scene.inches, facecolor=tuple(np.divide(scene.theme.paper, 255)))
        ax = figure.add_axes((0, 0, 1, 1), xlim=(0, scene.size[0]), ylim=(scene.size[1], 0))
        ax.set_axis_off()
        dpi = scene.size[0] / scene.inches[0]
        page = Artists(ax, Affine2D(), dpi)
        page.marks(scene.marks)
        for panel in scene.panels:
            artists = Artists(ax, Affine2D().translate(*panel.corner), dpi, (0, 0, *panel.size))
            artists.grid(panel)
            artists.panel(panel, sampled)
            page.marks(panel.ticks)
        figure.savefig(file := io.BytesIO(), **options)
    return file.getvalue()


def _font_faces(scene: Scene) -> str:
    """CSS that carries the letters in use, so that a browser sets the text as it was measured."""
    from fontTools import subset

    letters: dict[bool, set[str]] = defaultdict(set)
    for mark in (*scene.marks, *(mark for panel in scene.panels for mark in panel.marks + panel.ticks)):
        if isinstance(mark, Text):
            letters[mark.bold].update(typeset(mark.text, mark.bold)[0])
    rules = []
    for bold, used in sorted(letters.items()):
        options = subset.Options(hinting=False, flavor="woff", recalc_timestamp=False)
        options.drop_tables += ["FFTM"]
        with subset.load_font(own_font(bold), options) as face:
            cutter = subset.Subsetter(options)
            cutter.populate(text="".join(used))
            cutter.subset(face)
            subset.save_font(face, file := io.BytesIO(), options)
        source = f"url(data:font/woff;base64,{base64.b64encode(file.getvalue()).decode()})"
        rules.append(
            f"@font-face{{font-family:'{FAMILIES[0]}';font-weight:{700 if bold else 400};src:{source}}}"
        )
    return "".join(rules)
