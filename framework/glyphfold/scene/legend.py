"""The legend: a column beside the panels that explains every colour, shape, size and mark."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from glyphfold.dataset import Array
from glyphfold.scene.channels import Channel, Channels
from glyphfold.scene.labels import mark_centre
from glyphfold.scene.marks import Pen
from glyphfold.scene.model import LegendEntry
from glyphfold.scene.palette import Color
from glyphfold.scene.regions import REGION
from glyphfold.scene.shapes import CIRCLE_RADIUS, RIM_SHADE, SHAPES
from glyphfold.scene.style import SIZES, Key, Style

_TYPE, _LINE, _INDENT, _BAR = 12, 20, 21, 7
_WIDEST, _GUTTER = 240, 18
_ARRANGEMENTS = ((1, 1), (0.85, 1), (0.75, 1), (0.85, 2), (0.75, 2), (0.75, 3))
"""The size of the type, and the columns."""
Glyph: TypeAlias = tuple[int, Color, Color, float]
"""A shape, its colour, its rim's colour, and its width at scale 1."""
_OUTLINES = list(SHAPES.values())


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
    note: bool = False
    beside: tuple[str, ...] = ()
    """What its `mark` writes, and needs space for."""
    glyph: Glyph | None = None
    """Drawn where there is no other `mark`."""
    height: float = _LINE
    continues: bool = False
    """It is a further line of the name before it."""


class Legend:
    """Smaller type, then more columns, are tried before any category is left out.

    `first` is the first category listed, where there are more than fit. Unless it is `titled`, the
    caption has named the colour. Without `shapes`, another panel's legend lists those.
    """

    def __init__(
        self,
        style: Style,
        channels: Channels,
        centres: bool,
        panels: int,
        first: int,
        titled: bool,
        still: bool,
        shapes: bool = True,
    ) -> None:
        self._style, self._theme, self._panels, self._first = style, style.theme, panels, first
        keys = [style.keys[role] for role in ("color", "shape")[: 1 + shapes] if role in style.keys]
        on_the_map = style.regions and not style.choices.color and keys[0].channel.title == REGION
        keys = [key for key in keys[bool(on_the_map) :] if key.channel.title]
        self._still = still
        self._untitled = None if titled else style.keys["color"]
        self._listed = [key for key in keys if key.channel.categories]
        self._bars = [line for key in keys if key.channel.categories is None for line in self._bar(key)]
        self._rest = [*self._sizes(style.channels.get("size")), *self._marks(channels)]
        if centres and style.choices.centres:
            mark = partial(mark_centre, color=self._theme.rule, theme=self._theme, size=8)
            self._rest.append(Line("class centre", mark=mark, height=_LINE * 1.6))
        self.last_first = 0
        self.entries: list[LegendEntry] = []

    def __bool__(self) -> bool:
        return bool(self._listed or self._bars or self._rest)

    def fit(self, pen: Pen, width: float, height: float) -> float:
        """Lay it out within so many pixels, and return the width that it takes."""
        if not self:
            return 0
        for shrink, columns in _ARRANGEMENTS:
            small = Pen(pen.measure, pen.scale * shrink, pen.marks)
            space = columns * (height / small.scale - _LINE * (columns > 1))
            column = min((width - _GUTTER * small.scale * (columns - 1)) / columns, _WIDEST * small.scale)
            lines, last_first = self._lines(space)
            if any(_width(small, line) > column for line in lines if not line.heading):
                if columns > 1 and column < 0.55 * _WIDEST * small.scale:
                    break
                lines = [replace(line, count="") for line in lines]  # names matter more than counts
            wrapped = [part for line in lines for part in _wrapped(small, line, column)]
            fits = len(_in_columns(wrapped, height / small.scale, columns + 1)) <= columns
            whole = len(wrapped) == len(lines)
            lines = wrapped if fits else lines
            column = min(column, max(_width(small, line) for line in lines))
            self._layout, self.last_first = (small, lines, column, height, columns), last_first
            taken = columns * column + (columns - 1) * _GUTTER * small.scale
            if not last_first and fits and (whole or shrink < 1):
                break
        return taken

    def write(self, left: float, start: float) -> None:
        """Write it as it was fitted."""
        if not self:
            return
        pen, lines, width, space, columns = self._layout
        for number, column in enumerate(_in_columns(lines, space / pen.scale, columns)):
            self._write_column(column, left + number * (width + _GUTTER * pen.scale), start)

    def _write_column(self, lines: list[Line], left: float, start: float) -> None:
        (pen, _, width, _, _), theme, top = self._layout, self._theme, start
        for line in lines:
            height = (_LINE if line.heading and top == start else line.height) * pen.scale
            y = top + height - _LINE * pen.scale / 2
            indent = 0 if line.heading or line.note else _INDENT * pen.scale
            counted = pen.text(left + width, y, line.count, _TYPE - 1, theme.muted, align=1)
            text = pen.fitted(
                line.text, width - indent - counted - 8 * pen.scale * bool(counted), _TYPE, line.heading
            )
            pen.text(
                left + indent,
                y,
                text,
                _TYPE,
                theme.rule if line.hidden else theme.muted if line.note else theme.ink,
                bold=line.heading,
            )
            at = np.array([left + 7 * pen.scale, y])
            if line.mark:
                line.mark(pen, at)
            elif line.glyph:
                shape, fill, rim, across = line.glyph
                self._layers(shape, [(across, rim), (across - 1.8, fill)], pen, at)
            if line.token is not None:
                self.entries.append(LegendEntry(line.token, (left, top, left + width, top + height)))
            top += height

    def listed(self, most: int) -> list[Line]:
        """Its lines but for a colour bar, with at most so many categories in a list."""
        return [*(line for key in self._listed for line in self._categories(key, most)[0]), *self._rest]

    def _lines(self, space: float) -> tuple[list[Line], int]:
        """What fits in so much height, and the most categories that any list leaves out."""
        fixed = sum(line.height for line in (*self._bars, *self._rest))
        fixed += _LINE * sum(min(2, len(key.channel.title) // 24) for key in self._listed)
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
        by_shape = key is not self._style.keys["color"]
        present = np.flatnonzero(categories.counts) if counted else np.arange(total)
        alike = len(SHAPES) - 1
        lumped = present[present >= alike] if by_shape and (total > len(SHAPES) or without) else present[:0]
        present = np.setdiff1d(present, lumped)
        fit = len(present) if len(present) <= most else max(1, most - 1)
        first, left_out = min(self._first, len(present) - fit), len(present) - fit

        def entry(code: int, text: str, count: int, token: bool = True) -> Line:
            color = self._theme.ink if by_shape else key.colors[code + 1].tolist()
            shape, off = key.shapes[code + 1], not key.shown[code + 1] or key.faded[code + 1]
            mark = (
                self._glyph(shape, self._theme.paper, self._theme.rule) if off else self._glyph(shape, color)
            )
            return Line(
                text, f"{count:,}" * counted, None, key.tokens[code] if token else None, off, glyph=mark
            )

        codes = present[first : first + fit].tolist()
        if key.faded.any() and self._still:  # the window lists each, to be clicked
            kept = np.flatnonzero(~key.faded[1:])
            lines = [
                entry(code, categories.names[code], categories.counts[code]) for code in kept[:most].tolist()
            ]
            rest = len(categories.codes) - categories.counts[kept].sum()
            lines.append(
                Line(
                    "all others",
                    f"{rest:,}" * counted,
                    glyph=self._glyph(0, self._theme.faded, self._theme.faded),
                )
            )
            return [*self._title(key), *lines], 0
        lines = [entry(code, categories.names[code], categories.counts[code]) for code in codes]
        if left_out:
            lines.append(Line(f"and {left_out:,} more" if counted else "and more"))
        if len(lumped):
            lines.append(entry(-1, "all others", categories.counts[lumped].sum() + without, False))
        elif without:
            text = "no label" if key.channel is self._style.classes else "no value"
            lines.append(entry(-1, text, without, False))
        return [*self._title(key), *lines], left_out * (not key.channel.per_layout)

    def _title(self, key: Key) -> list[Line]:
        return [] if key is self._untitled else [_heading(key.channel.title)]

    def _bar(self, key: Key) -> list[Line]:
        channel, length = key.channel, _LINE * (_BAR - 1)
        kind, ticks = channel.scale.kind if channel.scale else "linear", channel.ticks()

        def paint(pen: Pen, at: Array) -> None:
            (x, top), half = at.tolist(), 6 * pen.scale
            pen.picture((x - half, top, x + half, top + length * pen.scale), key.colors[:0:-1, None])
            for share, text in ticks:
                y = top + (1 - share) * length * pen.scale
                pen.strokes(
                    [np.array([(x + half, y), (x + 1.6 * half, y)])], self._theme.muted, 0.8 * pen.scale
                )
                pen.text(x + (_INDENT - 7) * pen.scale, y, text, _TYPE - 1, self._theme.ink)

        lines = self._title(key)
        if channel.scale and np.ptp(channel.scale.stops):
            lines += [
                Line("", mark=paint, beside=tuple(text for _, text in ticks)),
                Line("", height=length, continues=True),
                *[Line(f"{kind} scale", note=True, continues=True)] * (kind != "linear"),
            ]
        elif channel.gaps < len(channel.codes):  # every number is the same
            lines.append(Line(ticks[0][1], glyph=self._glyph(0, key.colors[1].tolist())))
        gaps = f"{channel.gaps:,}" * (self._panels == 1)
        return lines + [Line("no value", gaps, glyph=self._glyph(0, key.colors[0].tolist()))] * bool(
            channel.gaps
        )

    def _sizes(self, channel: Channel | None) -> list[Line]:
        if channel is None:
            return []
        shares = np.linspace(1, 0, min(3 if channel.categories is None else 6, channel.levels))
        marks = [self._glyph(0, self._theme.muted, width=8.5 * np.interp(s, (0, 1), SIZES)) for s in shares]
        lines = [Line(text, glyph=mark) for text, mark in zip(channel.spelt(shares), marks, strict=True)]
        return [_heading(channel.title), *lines]

    def _marks(self, channels: Channels) -> list[Line]:
        style, theme, lines = self._style, self._theme, []
        if style.ringed:
            ring = partial(self._layers, 0, [(16, theme.ink), (11.5, theme.paper), (8, theme.rule)])
            lines += [
                _heading("predictions"),
                Line(
                    f"wrong, {channels.errors / len(channels.data):.1%}",
                    f"{channels.errors:,}",
                    ring,
                    glyph=(0, theme.paper, theme.ink, 16),
                ),
            ]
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

    @staticmethod
    def _glyph(shape: int, color: Color, rim: Color | None = None, width: float = 10.5) -> Glyph:
        return shape, tuple(color), rim or tuple(round(RIM_SHADE * part) for part in color), width

    @staticmethod
    def _layers(shape: int, layers: list[tuple[float, Color]], pen: Pen, at: Array) -> None:
        for width, color in layers:
            pen.polygon(at + _OUTLINES[shape] * (1, -1) * width * pen.scale / (2 * CIRCLE_RADIUS), color)


def _width(pen: Pen, line: Line) -> float:
    spaces = (_INDENT * (not line.heading and not line.note) + 14 * bool(line.count)) * pen.scale
    widest = max(pen.width(text, _TYPE, line.heading) for text in (line.text, *line.beside))
    return widest + pen.width(line.count, _TYPE - 1) + spaces


def _in_columns(lines: list[Line], height: float, most: int) -> list[list[Line]]:
    """A name's lines stay together, and a heading with its first entry. The last column takes the rest."""
    blocks: list[list[Line]] = []
    for line in lines:
        if not blocks or not (line.continues or blocks[-1][-1].heading):
            blocks.append([])
        blocks[-1].append(line)
    columns: list[list[Line]] = [[]]
    for block in blocks:
        column = [*columns[-1], *block]
        taken = sum(line.height for line in column) - column[0].heading * (column[0].height - _LINE)
        if taken > height + 0.1 * _LINE and columns[-1] and len(columns) < most:
            columns.append([Line("")] * (columns[0][0].heading and not block[0].heading))
        columns[-1] += block
    return columns


def _heading(text: str) -> Line:
    return Line(text, heading=True, height=_LINE * 1.6)


def _wrapped(pen: Pen, line: Line, width: float) -> list[Line]:
    """A long heading or name goes on over further lines."""
    if _width(pen, line) <= width or not line.text:
        return [line]
    space = width - _INDENT * pen.scale * (not line.heading)
    first, *rest = pen.wrapped(line.text, space, _TYPE, 2 + line.heading, bold=line.heading) or [""]
    more = replace(line, count="", mark=None, glyph=None, height=0.72 * _LINE, continues=True)
    return [replace(line, text=first), *(replace(more, text=text) for text in rest)]
