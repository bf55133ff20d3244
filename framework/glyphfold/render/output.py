"""Writing a figure to a file: a still picture, a vector file, or a turntable GIF."""

from __future__ import annotations

import io
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from glyphfold.errors import InputError
from glyphfold.render.context import NotHereError, require_opengl
from glyphfold.render.painting import blank_page
from glyphfold.runtime.files import PathLike, check_output, writing
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.progress import stage

if TYPE_CHECKING:
    from glyphfold.render.raster import Renderer
    from glyphfold.scene.figure import Figure
    from glyphfold.scene.model import Scene

_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_adobe_deflate"}
_FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 4},
    ".gif": {"format": "GIF"},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".webp": {"format": "WEBP", "lossless": True},
}
_VECTOR = (".svg", ".pdf")
_FRAMES, _MILLISECONDS = 60, 80


def check_target(path: PathLike, *, overwrite: bool = False, source: str = "") -> None:
    """Refuse, before any drawing, a path that `save` would refuse."""
    if Path(path).suffix.lower() not in (known := (*_FORMATS, *_VECTOR)):
        raise InputError(f"Cannot write a picture to {path}: its name must end in one of {', '.join(known)}.")
    check_output(path, overwrite=overwrite, source=source)


def new_renderer() -> Renderer:
    """Starts OpenGL, here or else in another process."""
    try:
        require_opengl()
    except NotHereError:
        from glyphfold.render.child import ChildRenderer

        return ChildRenderer()
    from glyphfold.render.raster import Renderer

    return Renderer()


def save(figure: Figure, path: PathLike, *, overwrite: bool = False) -> None:
    """The path holds its old contents or the whole picture, whatever happens."""
    source = figure.results.data.source
    check_target(path, overwrite=overwrite, source=source)
    turning = Path(path).suffix.lower() == ".gif" and not all(panel.frame.flat for panel in figure.panels)
    figure.arrange(still=not turning, vector=Path(path).suffix.lower() in _VECTOR)
    if not turning:
        return save_scene(figure.scene(), path, overwrite=overwrite, source=source)
    first, *rest = _turntable(figure, new_renderer())
    with writing(path, overwrite=overwrite, source=source) as temporary:
        return first.save(temporary, append_images=rest, save_all=True, duration=_MILLISECONDS, loop=0)


def save_scene(scene: Scene, path: PathLike, *, overwrite: bool, source: str) -> None:
    """A still, in the format that the suffix names."""
    if (suffix := Path(path).suffix.lower()) in _VECTOR:
        from glyphfold.render.vector import vector_file

        contents = vector_file(scene, suffix)
    else:
        picture = new_renderer().image(scene, once=True) if scene.panels else blank_page(scene)
        dpi = scene.size[0] / scene.inches[0], scene.size[1] / scene.inches[1]
        picture.save(file := io.BytesIO(), dpi=dpi, **_FORMATS[suffix])
        contents = file.getvalue()
    with writing(path, overwrite=overwrite, source=source) as temporary:
        temporary.write_bytes(contents)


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
                page = renderer.image(
                    figure.scene(panel.scene(draft=bool(frames)) for panel in figure.panels)
                )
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
