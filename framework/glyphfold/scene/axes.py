"""What tells the eye where it is: a grid with ticks in 2D; three walls, or a tripod, in 3D."""

from __future__ import annotations

from itertools import permutations

import numpy as np

from glyphfold.dataset import Array
from glyphfold.scene.marks import Pen
from glyphfold.scene.palette import Theme
from glyphfold.scene.projection import Projection
from glyphfold.scene.style import Style
from glyphfold.scene.ticks import round_ticks, spell_number

_MOST_CURVES = 12
_TICK_TYPE, _TITLE_TYPE = 10, 12
_TICK_MARGINS, _TITLE_MARGIN = (36, 18), 18
_TICK_SPACING = 62


def margins(titles: tuple[str, ...]) -> tuple[float, float]:
    """What a flat panel needs on its left and below it, at scale 1."""
    return _TICK_MARGINS[0] + _TITLE_MARGIN * (len(titles) > 1), _TICK_MARGINS[1] + _TITLE_MARGIN * bool(
        titles
    )


def grid(projection: Projection, scale: float) -> tuple[Array, Array]:
    """The ends, in pixels, of the faint lines and of the stronger ones."""
    if not projection.frame.flat:
        return _walls(projection)
    width, height = projection.size
    lines: list[list[tuple[float, float]]] = [[(x, 0), (x, height)] for x, _ in _ticks(projection, 0, scale)]
    lines += [[(0, y), (width, y)] for y, _ in _ticks(projection, 1, scale)]
    return np.floor(np.reshape(lines, (-1, 2, 2))) + 0.5, np.zeros((0, 2, 2))


def write_ticks(
    pen: Pen, projection: Projection, corner: tuple[int, int], titles: tuple[str, ...], theme: Theme
) -> None:
    """The numbers and the titles of a flat panel, on the page around it."""
    (left, top), (width, height), scale = corner, projection.size, pen.scale
    free = 0.0
    for x, text in _ticks(projection, 0, scale):
        if free + (half := pen.width(text, _TICK_TYPE) / 2) < x < width - half:
            free = x + half + 8 * scale
            pen.text(left + x, top + height + 10 * scale, text, _TICK_TYPE, theme.muted, align=0.5)
    ticks = _ticks(projection, 1, scale)
    widest = max((pen.width(text, _TICK_TYPE) for _, text in ticks), default=0)
    if widest > (_TICK_MARGINS[0] + 2) * scale:
        ticks, widest = [], 0
    for y, text in ticks:
        pen.text(left - 5 * scale, top + y, text, _TICK_TYPE, theme.muted, align=1)
    places = (
        (left + width / 2, top + height + 27 * scale),
        (left - min(widest + 16 * scale, 49 * scale), top + height / 2),
    )
    for side, title in enumerate(titles):
        size = min(
            _TITLE_TYPE, max(8, _TITLE_TYPE * projection.size[side] / (pen.width(title, _TITLE_TYPE) + 1))
        )
        title = pen.fitted(title, projection.size[side], size)
        pen.text(*places[side], title, size, theme.ink, align=0.5, upright=bool(side))


def name_axes(pen: Pen, projection: Projection, titles: tuple[str, ...], boxed: bool, theme: Theme) -> None:
    """Name the three axes, along the box's outer edges or on a tripod in the corner."""
    rotation, half = projection.camera.rotation, projection.frame.half
    for axis, number in enumerate(projection.frame.axes + 1):
        direction, title = rotation[:2, axis], titles[axis] if axis < len(titles) else ""
        if boxed:
            across = np.array([-direction[1], direction[0]]) / max(np.hypot(*direction), 1e-9)
            across *= np.sign(across @ (-0.01, 1)) or 1
            edge = np.sign(across @ rotation[:2]) * half * (np.arange(3) != axis)
            text = pen.fitted(title or f"axis {number}", projection.size[0] / 2, _TICK_TYPE)
            reach = pen.width(text, _TICK_TYPE) / 2
            x, y = projection.of_points(edge)[:2] + across * (11 * pen.scale + reach * abs(across[0]))
            if (
                np.hypot(*direction) > 0.2
                and 0 < y < projection.size[1]
                and -reach < x < projection.size[0] + reach
            ):
                x = float(np.clip(x, reach, projection.size[0] - reach))
                pen.text(x, y, text, _TICK_TYPE, theme.muted, align=0.5, halo=theme.paper)
        else:
            origin = np.array([36 * pen.scale, projection.size[1] - 36 * pen.scale])
            pen.strokes([np.array([origin, origin + direction * 22 * pen.scale])], theme.muted, pen.scale)
            x, y = origin + direction * 30 * pen.scale
            text = pen.fitted(title or str(number), projection.size[0] / 3, _TICK_TYPE)
            width = pen.width(text, _TICK_TYPE)
            left = max(pen.scale, x - width / 2 + direction[0] * max(0, width / 2 - 4 * pen.scale))
            pen.text(left, y, text, _TICK_TYPE, theme.muted, halo=theme.paper)


def draw_densities(pen: Pen, projection: Projection, style: Style) -> None:
    """Rows on one line hide each other, so a curve above it shows how each colour is spread."""
    key, rows = style.keys["color"], projection.frame.sample_rows
    shown = style.visible(rows)
    codes, along = key.channel.codes[rows[shown]] + 1, projection.frame.sample[shown, 0]
    if key.channel.categories is None or not 0 < len(present := np.unique(codes)) <= _MOST_CURVES:
        return
    steps = np.linspace(-1.04, 1.04, 209)
    bell = np.exp(-0.5 * np.square(np.arange(-40, 41) / max(2, 22 * len(along) ** -0.25)))
    counts = [np.histogram(along[codes == code], len(steps), (-1.045, 1.045))[0] for code in present]
    curves = np.array([np.convolve(count, bell, "same") for count in counts])
    x, y, _ = projection.of_points(np.outer(steps, (1, 0, 0))).T
    for code, curve in zip(present, curves / (curves.max() or 1), strict=True):
        path = np.column_stack([x, y - 10 * pen.scale - 0.34 * projection.size[1] * curve])
        pieces = np.split(np.arange(len(steps)), np.flatnonzero(np.diff(curve > 0.004)) + 1)
        if paths := [path[piece] for piece in pieces if curve[piece[0]] > 0.004]:
            pen.strokes(paths, tuple(key.colors[code].tolist()), 1.6 * pen.scale)


def _ticks(projection: Projection, side: int, scale: float) -> list[tuple[float, str]]:
    frame = projection.frame
    if side >= len(frame.axes):
        return []
    axis = frame.axes[side]
    slope, origin = projection.matrix[side, side] * frame.basis[axis, side], projection.matrix[side, 3]
    low, high = np.sort((np.array([0, projection.size[side]]) - origin) / slope + frame.centre[axis])
    values, step = round_ticks(low, high, 3.2 * np.sqrt(projection.size[side] / (_TICK_SPACING * scale)))
    return [((value - frame.centre[axis]) * slope + origin, spell_number(value, step)) for value in values]


def _walls(projection: Projection) -> tuple[Array, Array]:
    frame = projection.frame
    half = frame.half
    back = np.where(projection.camera.rotation[2] > 0, -half, half)
    faint: list[Array] = []
    strong: list[Array] = []
    for wall, ruled, along in permutations(range(3)):
        axis = frame.axes[ruled]
        unit, centre = frame.basis[axis, ruled], frame.centre[axis]
        values, _ = round_ticks(centre - half[ruled] / unit, centre + half[ruled] / unit, 8 * half[ruled])
        for lines, places in ((faint, (values - centre) * unit), (strong, (-half[ruled], half[ruled]))):
            ends = np.empty((len(places), 2, 3))
            ends[..., wall], ends[..., along] = back[wall], (-half[along], half[along])
            ends[..., ruled] = np.reshape(places, (-1, 1))
            lines.append(ends)
    return projection.of_points(np.vstack(faint))[..., :2], projection.of_points(np.vstack(strong))[..., :2]
