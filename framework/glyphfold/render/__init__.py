"""Pictures of a study, drawn with VisPy and needing no display. Importing this loads nothing heavy."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Any

from glyphfold.scene.choices import Choices, Layouts, Size

if TYPE_CHECKING:
    from PIL.Image import Image

    from glyphfold.results import Results
    from glyphfold.scene.figure import Figure

__all__ = ["Choices", "image", "render"]


def render(
    results: Results,
    path: str | PathLike[str],
    *,
    layout: Layouts = None,
    size: Size | None = None,
    overwrite: bool = False,
    **choices: Any,
) -> None:
    """Write a picture of one layout, several, or all of them best first. A `.gif` is a turntable.

    `size` is the file's width and height in pixels. `choices` are the fields of `Choices`.
    """
    from glyphfold.render import output

    output.check_target(path, overwrite=overwrite, source=results.data.source)
    output.save(_figure(results, Choices.of(layout=layout, size=size, **choices)), path, overwrite=overwrite)


def image(results: Results, *, layout: Layouts = None, size: Size | None = None, **choices: Any) -> Image:
    """The picture that `render` writes. `title`, `legend` and `captions` can each be False."""
    from glyphfold.render.output import renderer_for

    figure = _figure(results, Choices.of(layout=layout, size=size, **choices))
    return renderer_for(figure).image(figure.scene(), once=True)


def _figure(results: Results, choices: Choices) -> Figure:
    from glyphfold.render.fonts import measure_text
    from glyphfold.scene.figure import Figure

    return Figure(results, choices, measure_text)
