"""Writing a figure to a file: a still picture, or a turntable GIF."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from glyphfold.errors import InputError
from glyphfold.render.context import require_opengl
from glyphfold.runtime.files import PathLike, check_output, writing
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.progress import stage

if TYPE_CHECKING:
    from glyphfold.render.raster import Renderer
    from glyphfold.scene.figure import Figure

_JPEG = {"quality": 95, "subsampling": 0}
_TIFF = {"compression": "tiff_adobe_deflate"}
_FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"compress_level": 4},
    ".gif": {},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".webp": {"lossless": True},
    ".pdf": {"quality": 98, "subsampling": 0, "resolution": 200},
}
_FRAMES, _MILLISECONDS = 60, 80


def check_target(path: PathLike, *, overwrite: bool = False, source: str = "") -> None:
    """Refuse, before any drawing, a path that `save` would refuse."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(
            f"Cannot write a picture to {path}: its name must end in one of {', '.join(_FORMATS)}."
        )
    check_output(path, overwrite=overwrite, source=source)


def renderer_for(figure: Figure) -> Renderer:
    """Starts OpenGL."""
    require_opengl()
    from glyphfold.render.raster import Renderer

    return Renderer(figure.results.data.pictures)


def save(figure: Figure, path: PathLike, *, overwrite: bool = False) -> None:
    """The path holds its old contents or the whole picture, whatever happens."""
    source = figure.results.data.source
    check_target(path, overwrite=overwrite, source=source)
    figure.arrange()
    suffix, renderer = Path(path).suffix.lower(), renderer_for(figure)
    options = _FORMATS[suffix]
    if suffix == ".gif" and not all(panel.frame.flat for panel in figure.panels):
        picture, *rest = _turntable(figure, renderer)
        options = options | {"append_images": rest, "save_all": True, "duration": _MILLISECONDS, "loop": 0}
    else:
        picture = renderer.image(figure.scene(), once=True)
    with writing(path, overwrite=overwrite, source=source) as temporary:
        picture.save(temporary, **options)


def _turntable(figure: Figure, renderer: Renderer) -> list[Image.Image]:
    """One turn of each 3D panel, at one size and in one palette, so that nothing pulses or flickers."""
    require_memory(
        3 * _FRAMES * figure.size[0] * figure.size[1], "A turntable of this size", "Choose a smaller one."
    )
    turning = {panel: panel.camera for panel in figure.panels if not panel.frame.flat}
    angles = [360 * step / _FRAMES for step in range(_FRAMES)]
    frames: list[Image.Image] = []
    try:
        for panel, start in turning.items():
            tightest = min(panel.fit(replace(start, azimuth=start.azimuth + angle)) for angle in angles)
            panel.camera = replace(start, zoom=start.zoom * tightest / panel.fit(start))
        with stage("Turning", _FRAMES) as advance:
            for angle in angles:
                for panel, start in turning.items():
                    panel.camera = panel.turned(start.azimuth + angle, start.elevation)
                page = renderer.image(figure.scene())
                frames.append(
                    page.quantize(palette=frames[0] if frames else _palette(page), dither=Image.Dither.NONE)
                )
                advance()
    finally:
        for panel, start in turning.items():
            panel.camera = start
    return frames


def _palette(page: Image.Image) -> Image.Image:
    return page.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=0)
