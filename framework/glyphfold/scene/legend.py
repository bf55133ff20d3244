"""The legend: a column beside the panels that explains every colour, shape, size and mark."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from glyphfold.dataset import Array
from glyphfold.scene.channels import Channel, Channels
from glyphfold.scene.labels import mark_centre
from glyphfold.scene.marks import Pen
from glyphfold.scene.model import LegendEntry
from glyphfold.scene.palette import Color
from glyphfold.scene.shapes import CIRCLE_RADIUS, SHAPES
from glyphfold.scene.style import SIZES, Key, Style

_TYPE, _LINE, _INDENT, _BAR = 12, 20, 21, 7
_WIDEST, _GUTTER = 240, 18
_ARRANGEMENTS = ((1, 1), (0.85, 1), (0.75, 1), (0.85, 2), (0.75, 2), (0.75, 3))
"""The size of the type, and the columns."""
_OUTLINES = list(SHAPES.values())
_SQUARE = list(SHAPES).index("square")


@dataclass(frozen=True)
class Line:
    """A heading, or an entry with a mark before it."""

    text: str
    count: str = ""
    mark: Callable[[Pen, Array], None] | None = None
    token: str | None = None
    """What a click on it hides."""
    hidden: bool = False
    heading: bool = False
    height: float = _LINE


class Legend:
    """Smaller type, then more columns, are tried before any category is left out.

    `first` is the first category listed, where there are more than fit.
    """

    def __init__(self, style: Style, channels: Channels, centres: bool, panels: int, first: int) -> None:
        self._style, self._theme, self._panels, self._first = style, style.theme, panels, first
        keys = [style.keys[role] for role in ("color", "shape") if role in style.keys]
        keys = [key for key in keys if key.channel.title and (style.glyph != "picture" or key is keys[0])]
        self._listed = [key for key in keys if key.channel.categories]
        self._bars = [line for key in keys if key.channel.categories is None for line in self._bar(key)]
        self._rest = [*self._sizes(style.channels.get("size")), *self._marks(channels)]
        if centres and style.choices.centres:
            mark = partial(mark_centre, color=self._theme.rule, theme=self._theme, size=8)
            self._rest.append(Line("class centre", mark=mark, height=_LINE * 1.6))
        self.last_first = 0
        self.entries: list[LegendEntry] = []

    def fit(self, pen: Pen, width: float, height: float) -> float:
        """Lay it out within so many pixels, and return the width that it takes."""
        for shrink, columns in _ARRANGEMENTS:
            small = Pen(pen.measure, pen.scale * shrink, pen.marks)
            lines, last_first = self._lines(columns * (height / small.scale - _LINE * (columns > 1)))
            wanted = min(max((_width(small, line) for line in lines), default=0), _WIDEST * small.scale)
            column = min(wanted, (width - _GUTTER * small.scale * (columns - 1)) / columns)
            if columns > 1 and column < min(wanted, 0.55 * _WIDEST * small.scale):
                break
            self._layout, self.last_first = (small, lines, column, height), last_first
            taken = columns * column + (columns - 1) * _GUTTER * small.scale
            if not last_first:
                break
        return taken

    def write(self, left: float, start: float) -> None:
        """Write it as it was fitted."""
        (pen, lines, width, space), theme, top = self._layout, self._theme, start
        for line in lines:
            if top + line.height * pen.scale > start + space + 1:
                left, top = left + width + _GUTTER * pen.scale, start + _LINE * pen.scale * (not line.heading)
            height = (_LINE if line.heading and top == start else line.height) * pen.scale
            y = top + height - min(height, _LINE * pen.scale) / 2
            indent = 0 if line.heading else _INDENT * pen.scale
            counted = pen.text(left + width, y, line.count, _TYPE - 1, theme.muted, align=1)
            text = pen.fitted(
                line.text, width - indent - counted - 8 * pen.scale * bool(counted), _TYPE, line.heading
            )
            pen.text(
                left + indent, y, text, _TYPE, theme.rule if line.hidden else theme.ink, bold=line.heading
            )
            if line.mark:
                line.mark(pen, np.array([left + 7 * pen.scale, y]))
            if line.token is not None:
                self.entries.append(LegendEntry(line.token, (left, top, left + width, top + height)))
            top += height

    def _lines(self, space: float) -> tuple[list[Line], int]:
        """What fits in so much height, and the most categories that any list leaves out."""
        fixed = sum(line.height for line in (*self._bars, *self._rest))
        spare = int((space - fixed) / _LINE - 1.6 * len(self._listed))
        lines, left_out = list(self._bars), 0
        for key in self._listed:
            others = sum(min(k.channel.levels + 1, spare // 2) for k in self._listed if k is not key)
            listed, unlisted = self._categories(key, max(2, spare - others))
            lines, left_out = lines + listed, max(left_out, unlisted)
        return lines + self._rest, left_out

    def _categories(self, key: Key, most: int) -> tuple[list[Line], int]:
        categories = key.channel.categories
        assert categories is not None
        counted = self._panels == 1 or not key.channel.per_layout
        total, without = len(categories.names), len(categories.codes) - int(categories.counts.sum())
        most = min(most - bool(without), 12 if key.channel.per_layout else total)
        fit = total if total <= most else max(1, most - 1)
        first = min(self._first, total - fit)

        def entry(code: int, text: str, count: int) -> Line:
            color = key.colors[code + 1].tolist() if key is self._style.keys["color"] else self._theme.muted
            shape = _SQUARE if self._style.glyph == "picture" else key.shapes[code + 1]
            hidden = not key.shown[code + 1]
            mark = (
                self._glyph(shape, self._theme.paper, self._theme.rule)
                if hidden
                else self._glyph(shape, color)
            )
            return Line(text, f"{count:,}" * counted, mark, key.tokens[code] if code >= 0 else None, hidden)

        lines = [
            entry(code, categories.names[code], categories.counts[code]) for code in range(first, first + fit)
        ]
        if fit < total:
            lines.append(Line(f"and {total - fit:,} more" if counted else "and more"))
        if without:
            lines.append(entry(-1, "no label" if key.channel is self._style.classes else "no value", without))
        return [_heading(categories.name), *lines], (total - fit) * (not key.channel.per_layout)

    def _bar(self, key: Key) -> list[Line]:
        def paint(pen: Pen, at: Array) -> None:
            (x, y), half = at.tolist(), 6 * pen.scale
            pen.picture((x - half, y, x + half, y + _LINE * (_BAR - 1) * pen.scale), key.colors[:0:-1, None])

        ends = _spelt(key.channel, np.linspace(1, 0, 3))
        between = Line("", height=_LINE * (_BAR - 3) / 2)
        return [
            _heading(key.channel.title),
            Line(ends[0], mark=paint),
            between,
            Line(ends[1]),
            between,
            Line(ends[2]),
        ]

    def _sizes(self, channel: Channel | None) -> list[Line]:
        if channel is None:
            return []
        shares = np.linspace(1, 0, min(3 if channel.categories is None else 6, channel.levels))
        marks = [self._glyph(0, self._theme.muted, width=8.5 * np.interp(s, (0, 1), SIZES)) for s in shares]
        lines = [Line(text, mark=mark) for text, mark in zip(_spelt(channel, shares), marks, strict=True)]
        return [_heading(channel.title), *lines]

    def _marks(self, channels: Channels) -> list[Line]:
        style, theme, lines = self._style, self._theme, []
        if style.ringed:
            shape = _SQUARE * (style.glyph == "picture")
            ring = partial(self._layers, shape, [(16, theme.ink), (11.5, theme.paper), (8, theme.rule)])
            lines += [_heading("predictions"), Line("wrong", f"{channels.errors:,}", ring)]
            if style.channels["color"] is style.classes:
                lines += [Line("inside: true class", height=17), Line("ring: predicted", height=17)]
        overlay = []
        if style.choices.shell:
            overlay.append(
                Line("shell row", mark=partial(self._layers, 0, [(12, theme.ink), (8, theme.rule)]))
            )
        if style.choices.links:
            overlay.append(Line("related rows", mark=self._link))
        score = channels.score_with("links" if style.choices.links else "shell")
        return [*lines, _heading(score.criterion), *overlay] if overlay and score else lines

    def _link(self, pen: Pen, at: Array) -> None:
        pen.strokes([at + np.array([(-6, 3), (6, -3)]) * pen.scale], self._theme.muted, pen.scale)

    def _glyph(
        self, shape: int, color: Color, rim: Color | None = None, width: float = 10.5
    ) -> Callable[[Pen, Array], None]:
        rim = rim or tuple(round(0.55 * part) for part in color)
        return partial(self._layers, shape, [(width, rim), (width - 1.8, tuple(color))])

    @staticmethod
    def _layers(shape: int, layers: list[tuple[float, Color]], pen: Pen, at: Array) -> None:
        for width, color in layers:
            pen.polygon(at + _OUTLINES[shape] * (1, -1) * width * pen.scale / (2 * CIRCLE_RADIUS), color)


def _width(pen: Pen, line: Line) -> float:
    spaces = (_INDENT * (not line.heading) + 14 * bool(line.count)) * pen.scale
    return pen.width(line.text, _TYPE, line.heading) + pen.width(line.count, _TYPE - 1) + spaces


def _heading(text: str) -> Line:
    return Line(text, heading=True, height=_LINE * 1.6)


def _spelt(channel: Channel, shares: Array) -> list[str]:
    """The values at these shares of the way along a channel, which run from 1 down to 0."""
    if channel.categories:
        return [channel.categories.names[round(share * (channel.levels - 1))] for share in shares]
    texts = [channel.spell(value) for value in np.interp(shares, (0, 1), channel.span)]
    return [
        "≥ " * bool(channel.clipped[1]) + texts[0],
        *texts[1:-1],
        "≤ " * bool(channel.clipped[0]) + texts[-1],
    ]
