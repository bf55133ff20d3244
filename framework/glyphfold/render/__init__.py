"""Pictures of a study: pixels through VisPy, vector files through Matplotlib. Each is loaded when needed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from glyphfold.scene.choices import Choices

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from PIL.Image import Image

    from glyphfold.dataset import Array, Dataset
    from glyphfold.results import Results
    from glyphfold.runtime.files import PathLike
    from glyphfold.scene.figure import Figure

__all__ = ["Choices", "contact_sheet", "image", "plot", "preview", "render"]


def render(results: Results, path: PathLike, *, overwrite: bool = False, **choices: Any) -> None:
    """Write a picture of one layout, several, or all of them best first. `choices` are those of `Choices`.

    The suffix gives the format: `.svg` and `.pdf` are vector files, and `.gif` is a turntable.
    Only a picture that Glyphfold wrote is replaced, unless `overwrite`.
    """
    from glyphfold.render import output

    output.check_target(path, overwrite=overwrite, source=results.data.source)
    output.save(_figure(results, choices), path, overwrite=overwrite)


def image(results: Results, **choices: Any) -> Image:
    """The picture that `render` writes. `title`, `legend` and `captions` can each be False."""
    from glyphfold.render.output import new_renderer

    figure = _figure(results, choices)
    renderer = new_renderer()
    figure.arrange(still=True)
    return renderer.image(figure.scene(), once=True)


def preview(results: Results, **choices: Any) -> Image:
    """Much the same picture, drawn without OpenGL. Of a large crowd it has a fair sample."""
    from glyphfold.render.vector import sampled_image

    figure = _figure(results, choices)
    figure.arrange(still=True)
    return sampled_image(figure.scene())


def plot(results: Results, ax: Axes | None = None, **choices: Any) -> Axes:
    """Draw one layout, by default the best, on Matplotlib axes, by default the current ones. Returns them."""
    from glyphfold.render.plotting import draw_on

    checked = Choices.of(**choices)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    draw_on(ax, results, checked)
    return ax


def contact_sheet(
    data: Dataset,
    rows: Array,
    captions: Sequence[Sequence[str]],
    path: PathLike,
    *,
    title: str = "",
    overwrite: bool = False,
) -> None:
    """Write a grid of these rows' pictures, each over the lines of its caption. It needs no OpenGL."""
    from glyphfold.render import output
    from glyphfold.render.fonts import measure_text
    from glyphfold.scene import contact_sheet as sheet

    output.check_target(path, overwrite=overwrite, source=data.source)
    scene = sheet.contact_sheet(data, rows, captions, title, measure_text)
    output.save_scene(scene, path, overwrite=overwrite, source=data.source)


def _figure(results: Results, choices: dict[str, Any]) -> Figure:
    from glyphfold.render.fonts import measure_text
    from glyphfold.scene.figure import Figure

    return Figure(results, Choices.of(**choices), measure_text)
