"""Every drawing choice, defined once for Python, both commands and the window."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from itertools import groupby
from math import isfinite
from typing import Any, TypeAlias

from glyphfold.errors import InputError, unknown_name

Layouts: TypeAlias = str | Sequence[str] | None
Size: TypeAlias = tuple[int, int]

SIDES = (16, 32_000)
MOST_PIXELS = 250_000_000
GLYPHS = ("shape", "picture", "text")


def _several(read: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    def read_each(given: Any) -> tuple[Any, ...]:
        return tuple(
            map(read, given if isinstance(given, Iterable) and not isinstance(given, str) else [given])
        )

    return read_each


def _number(low: float = -1e308, high: float = 1e308) -> Callable[[Any], float]:
    def read(given: Any) -> float:
        if not (isfinite(number := float(given)) and low <= number <= high):
            raise ValueError(f"give a number from {low:g} to {high:g}")
        return number

    return read


def _size(given: Any) -> Size:
    sides = re.split("[x×]", given.lower()) if isinstance(given, str) else list(given)
    if len(sides) != 2 or not all(str(side).strip().isdecimal() for side in sides):
        raise ValueError("give a width and a height in pixels, such as 1024x768")
    width, height = map(int, sides)
    if min(width, height) < SIDES[0] or max(width, height) > SIDES[1] or width * height > MOST_PIXELS:
        raise ValueError(
            f"a side is {SIDES[0]} to {SIDES[1]:,} pixels, and the whole at most {MOST_PIXELS:,}"
        )
    return width, height


def _points(given: Any) -> tuple[tuple[float, ...], ...]:
    def point(one: Any) -> tuple[float, ...]:
        return tuple(map(_number(), one.split(",") if isinstance(one, str) else one))

    listed = _several(lambda one: one)(given)
    return tuple(map(point, listed if all(isinstance(one, Iterable) for one in listed) else [listed]))


def row_spans(given: Any) -> tuple[range, ...]:
    """Text counts from 1, as the window does. Indices and masks count as Python does."""
    if isinstance(given, str):
        spans = [part.split("-", 1) for part in given.split(",")]
        return tuple(range(int(span[0]) - 1, int(span[-1])) for span in spans)
    if getattr(given, "dtype", None) == "bool":
        given = [row for row, chosen in enumerate(given) if chosen]
    runs = groupby(enumerate(sorted(set(_several(int)(given)))), lambda pair: pair[1] - pair[0])
    return tuple(range(run[0][1], run[-1][1] + 1) for run in (list(members) for _, members in runs))


def _glyph(given: Any) -> str:
    if given not in GLYPHS:
        raise ValueError(f"choose from {', '.join(GLYPHS)}")
    return str(given)


def _choice(default: Any, read: Callable[[Any], Any], typed: Any, summary: str, write: Any = str) -> Any:
    """`read` checks a value from Python or the command line, where it is `typed`; `write` spells it there."""
    return field(default=default, metadata={"read": read, "typed": typed, "help": summary, "write": write})


def _switch(default: bool | None, summary: str) -> Any:
    return _choice(default, bool, bool, summary)


def _names(summary: str) -> Any:
    return _choice((), _several(str), list[str], summary)


def _per_panel(summary: str, *bounds: float) -> Any:
    return _choice((), _several(_number(*bounds)), list[float], f"{summary} Once, or once for each panel.")


def _spell_rows(spans: tuple[range, ...]) -> str:
    return ",".join(f"{span.start + 1}-{span.stop}" if len(span) > 1 else f"{span.stop}" for span in spans)


@dataclass(frozen=True)
class Choices:
    """How to draw a study. None, or nothing listed, leaves a choice to Glyphfold."""

    layout: tuple[str, ...] = _names("A layout to draw; repeat it for several panels.")
    size: tuple[int, int] | None = _choice(
        None, _size, str, "Pixels, as WxH.", lambda size: "{}x{}".format(*size)
    )
    scale: float | None = _choice(None, _number(0.1, 50), float, "How large text, lines and glyphs are.")
    color: str | None = _choice(
        None, str, str, "Colour by: class, predicted, a column, a criterion, CRITERION-group or none."
    )
    shape: str | None = _choice(None, str, str, "Shape by any of the same.")
    size_by: str | None = _choice(None, str, str, "Size by any of the same.")
    palette: tuple[str, ...] = _names("A colour map, such as tab10 or magma, or a colour for each class.")
    glyph: str | None = _choice(
        None, _glyph, str, "Draw each row as a shape, its picture, or text (its name)."
    )
    glyph_size: float | None = _choice(
        None, _number(0.5, 1000), float, "A glyph's width in pixels, at scale 1."
    )
    hide: tuple[str, ...] = _names("A class to leave out, or COLUMN=VALUE of the colour or shape.")
    only: tuple[str, ...] = _names("A class to show alone, or COLUMN=VALUE of the colour or shape.")
    errors_only: bool = _switch(False, "Show only the rows whose predicted class is wrong.")
    rings: bool = _switch(True, "Ring each wrong prediction in the colour of the predicted class.")
    cell: tuple[str, ...] = _names(
        "Select a cell of the confusion matrix: give the true, then the predicted class."
    )
    select: tuple[range, ...] = _choice(
        (), row_spans, str, "Rows to select, counted from 1: 3,10-20.", _spell_rows
    )
    links: bool = _switch(False, "Join the rows that a criterion found related.")
    shell: bool = _switch(False, "Outline the shell rows: those that face another class.")
    centres: bool = _switch(True, "Mark the class centres of a layout that has them.")
    azimuth: tuple[float, ...] = _per_panel("Degrees to turn a 3D layout.")
    elevation: tuple[float, ...] = _per_panel("Degrees to look down on a 3D layout.", -90, 90)
    zoom: tuple[float, ...] = _per_panel("Magnification; 1 fits the layout.", 1e-6, 1e6)
    look_at: tuple[tuple[float, ...], ...] = _choice(
        (),
        _points,
        list[str],
        "The point in the middle, as X,Y or X,Y,Z. Once, or once for each panel.",
        lambda point: ",".join(map(str, point)),
    )
    outliers: bool = _switch(False, "Frame every row, however far out.")
    stretch: bool | None = _switch(None, "Scale each axis to its own range.")
    axes: bool | None = _switch(None, "Draw the grid.")
    shading: float = _choice(
        1.0, _number(0, 2), float, "Strength of the shading by depth and density; 0 is none."
    )
    dark: bool = _switch(False, "Draw on a dark background.")
    title: str | None = _choice(None, str, str, "The title; an empty one leaves it out.")
    legend: bool = _switch(True, "Draw the legend.")
    captions: bool = _switch(True, "Head each panel with its layout's name and scores.")

    @classmethod
    def of(cls, **given: Any) -> Choices:
        """Choices from what a user gave, checked."""
        known = {choice.name: choice for choice in fields(cls)}
        if given.get("title") is False:
            given["title"] = ""
        checked = {}
        for name, value in given.items():
            if name not in known:
                raise unknown_name("drawing choice", name, known)
            try:
                if value is not None:
                    checked[name] = known[name].metadata["read"](value)
            except (TypeError, ValueError) as error:
                raise InputError(f"{value!r} cannot be the {name}: {error}.") from None
        return cls(**checked)

    def command(self, study: str, picture: str) -> str:
        """The shell command that draws `study` with these choices."""
        study = f"./{study}" if study.startswith("-") else study
        return shlex.join(["glyphfold", "render", study, "-o", picture, *self._options()])

    def _options(self) -> Iterator[str]:
        for choice in fields(self):
            value, flag = getattr(self, choice.name), choice.name.replace("_", "-")
            if value == choice.default:
                continue
            if choice.metadata["typed"] is bool:
                yield f"--{flag}" if value else f"--no-{flag}"
            else:
                repeated = choice.metadata["typed"] in (list[str], list[float])
                yield from (
                    f"--{flag}={choice.metadata['write'](v)}" for v in (value if repeated else [value])
                )
