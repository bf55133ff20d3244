"""Drawing one layout on a user's Matplotlib axes, whose own ticks, titles and legend are used."""

from __future__ import annotations

import textwrap
from dataclasses import replace

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from glyphfold.errors import InputError
from glyphfold.render.artists import OUTLINES, Artists
from glyphfold.render.fonts import measure_text, one_line
from glyphfold.results import Results, ranking
from glyphfold.scene.choices import Choices
from glyphfold.scene.figure import Figure
from glyphfold.scene.model import PanelScene
from glyphfold.scene.page import BASE_TYPE

_DPI = 300
_MOST_ENTRIES = 60
_LONGEST = 28
"""Characters in a line of the legend."""


def draw_on(ax: Axes, results: Results, choices: Choices) -> None:
    """A flat layout keeps its own coordinates, so that more can be plotted over it."""
    if not isinstance(ax, Axes):
        raise InputError(
            f"`ax` takes one pair of Matplotlib axes, not {type(ax).__name__}. Name a layout with `layout=`."
        )
    if ax.name != "rectilinear":
        raise InputError(f"Give plain axes, not {ax.name} ones. A 3D layout is drawn on those too.")
    if choices.size:
        raise InputError("The axes give the size. Set it on their figure, or use `render`.")
    layouts = choices.layout or tuple(ranking.best_first(results)[:1])
    figure = Figure(results, replace(choices, layout=layouts, captions=False), measure_text)
    if len(figure.panels) > 1:
        raise InputError("One pair of axes takes one layout in one colour. Call `plot` for each.")
    figure.arrange(remark_outside=False, still=True)
    (panel,), dpi = figure.panels, choices.dpi or _DPI
    key = panel.style.keys["color"]
    if choices.legend and key.channel.scale:
        colors = ScalarMappable(Normalize(0, 1), ListedColormap(key.colors[1:] / 255))
        bar = ax.figure.colorbar(colors, ax=ax, shrink=0.7, fraction=0.06)
        shares, labels = zip(*key.channel.ticks(), strict=True)
        bar.set_ticks(shares, labels=labels)
        bar.set_label(one_line(key.channel.title), parse_math=False)
    box = ax.get_position().transformed(ax.figure.transSubfigure)
    width, height = (side / ax.figure.dpi * dpi for side in (box.width, box.height))
    points = choices.font_size or 0.8 * mpl.rcParams["font.size"]
    panel.size, panel.scale = (max(2, round(width)), max(2, round(height))), points / BASE_TYPE * dpi / 72
    scene, frame = panel.scene(), panel.frame
    to_data = _to_data(scene)
    (left, top), (right, bottom) = to_data.transform([(0, 0), scene.size])
    ax.set(xlim=(left, right), ylim=(bottom, top))
    ax.set_box_aspect(height / width)
    ax.grid(False)
    if choices.dark:
        ax.set_facecolor(tuple(np.divide(figure.theme.paper, 255)))
    if not panel.ticked:
        ax.set(xticks=[], yticks=[])
    if len(frame.axes) == 1:
        ax.set(yticks=[])
    for axis, title in zip((ax.xaxis, ax.yaxis), scene.axis_titles * frame.flat, strict=False):
        axis.set_label_text(one_line(title), parse_math=False)
    if title := (panel.layout.name if choices.title is None else choices.title):
        ax.set_title(one_line(title), parse_math=False)
    artists = Artists(ax, to_data, dpi, (0, 0, *scene.size))
    if not frame.flat:
        ax.spines[:].set_visible(False)
        artists.grid(scene)
    artists.panel(scene)
    if figure.legends:
        _add_legend(ax, figure, points)


def _to_data(panel: PanelScene) -> Affine2D:
    """From the panel's pixels to a flat layout's coordinates, or else to those of the view."""
    frame, matrix = panel.projection.frame, panel.projection.matrix
    slopes, shifts = np.array([1.0, -1.0]) / panel.projection.pixels, np.zeros(2)
    for side, axis in enumerate(frame.axes if frame.flat else ()):
        slopes[side] /= frame.basis[axis, side]
        shifts[side] = frame.centre[axis]
    return Affine2D().translate(*-matrix[:2, 3]).scale(*slopes).translate(*shifts)


def _wrapped(text: str) -> str:
    """Matplotlib makes a legend as wide as its longest name. Names often differ only in their ends."""
    lines = textwrap.wrap(text := one_line(text), _LONGEST)
    if len(lines) > 2:
        lines[1:] = [f"…{text[1 - _LONGEST :]}"]
    return "\n".join(lines)


def _add_legend(ax: Axes, figure: Figure, points: float) -> None:
    """The scene's legend, less any colour bar, as Matplotlib's."""
    lines = figure.legends[0].listed(_MOST_ENTRIES)
    title = _wrapped(lines.pop(0).text) if lines and lines[0].heading else None
    handles = [
        Line2D(
            [],
            [],
            linestyle="none",
            marker=OUTLINES[line.glyph[0]],
            markersize=0.8 * points,
            markerfacecolor=tuple(np.divide(line.glyph[1], 255)),
            markeredgecolor=tuple(np.divide(line.glyph[2], 255)),
            markeredgewidth=0.5,
        )
        if line.glyph
        else Line2D([], [], linestyle="none")
        for line in lines
    ]
    if handles:
        barred = figure.panels[0].style.keys["color"].channel.scale is not None
        legend = ax.legend(
            handles,
            [_wrapped(line.text) for line in lines],
            title=title,
            loc="best" if barred else "upper left",
            bbox_to_anchor=None if barred else (1, 1),
            ncols=1 + len(lines) // 21,
            frameon=barred,
            fontsize=points,
            title_fontsize=points,
            handletextpad=0.2,
            alignment="left",
        )
        for text in (*legend.get_texts(), legend.get_title()):
            text.set_parse_math(False)
