"""Every drawing choice, defined once for Python, both commands and the window."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from itertools import groupby
from math import isfinite
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Categories
from glyphfold.errors import InputError, unknown_name
from glyphfold.runtime.arguments import as_list
from glyphfold.runtime.shell import command_text
from glyphfold.scene.paper import PaperSize, read_size


@dataclass(frozen=True, eq=False)
class RowValues:
    """A value for each row, given in place of a column's name."""

    name: str
    values: Array | Categories

    def __len__(self) -> int:
        return len(self.values.codes if isinstance(self.values, Categories) else self.values)

    def __str__(self) -> str:
        return self.name


def row_values(given: Any) -> RowValues:
    """From an array, a list or a series. A categorical keeps its order."""
    import pandas as pd

    name = str(getattr(given, "name", None) or "value")
    series = pd.Series(given.to_pandas() if hasattr(given, "to_pandas") else given).infer_objects()
    if isinstance(series.dtype, pd.CategoricalDtype):
        names = tuple(map(str, series.cat.categories))
        return RowValues(name, Categories(name, series.cat.codes.to_numpy(np.int32), names))
    if series.dtype.kind in "iuf":
        return RowValues(name, series.to_numpy(float, na_value=np.nan))
    if series.dtype.kind == "M":
        return RowValues(name, series.to_numpy("datetime64[s]"))
    return RowValues(name, series.astype(object).to_numpy(na_value=None))


def _colors(given: Any) -> tuple[str | RowValues, ...]:
    plain = isinstance(given, list | tuple) and all(isinstance(one, Iterable | RowValues) for one in given)
    listed = given if plain else [given]
    return tuple(one if isinstance(one, str | RowValues) else row_values(one) for one in listed)


def _several(read: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    return lambda given: tuple(map(read, as_list(given)))


def _number(low: float = -1e308, high: float = 1e308) -> Callable[[Any], float]:
    def read(given: Any) -> float:
        if not (isfinite(number := float(given)) and low <= number <= high):
            raise ValueError(f"give a number from {low:g} to {high:g}")
        return number

    return read


def _points(given: Any) -> tuple[tuple[float, ...], ...]:
    def point(one: Any) -> tuple[float, ...]:
        return tuple(map(_number(), one.split(",") if isinstance(one, str) else one))

    listed = as_list(given)
    return tuple(map(point, listed if all(isinstance(one, Iterable) for one in listed) else [listed]))


def _span(given: Any) -> tuple[float, ...]:
    ends = tuple(map(_number(), given.split(",") if isinstance(given, str) else given))
    if ends and (len(ends) != 2 or ends[0] >= ends[1]):
        raise ValueError("give the low end and then the high one, such as 0,100")
    return ends


def _level(given: Any) -> int:
    return int(_number(0, 99)(given))


def _row_span(text: str) -> range:
    ends = [end.strip() for end in text.split("-", 1)]
    if not all(end.isdecimal() for end in ends) or int(ends[0]) > int(ends[-1]):
        raise ValueError("give rows counted from 0, and spans from low to high, such as 3,10-20")
    return range(int(ends[0]), int(ends[-1]) + 1)


def row_spans(given: Any) -> tuple[range, ...]:
    """From text such as "3,10-20", from indices or from a mask. Rows count from 0."""
    if isinstance(given, str):
        return tuple(map(_row_span, given.split(",")))
    if isinstance(given, tuple) and all(isinstance(span, range) for span in given):
        return given
    if np.asarray(given).dtype == bool:
        given = np.flatnonzero(given)
    runs = groupby(enumerate(sorted(set(_several(int)(given)))), lambda pair: pair[1] - pair[0])
    return tuple(range(run[0][1], run[-1][1] + 1) for run in (list(members) for _, members in runs))


def _one_of(*known: str) -> Callable[[Any], str]:
    def read(given: Any) -> str:
        if given not in known:
            raise ValueError(f"choose from {', '.join(known)}")
        return str(given)

    return read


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
    return ",".join(f"{span.start}-{span[-1]}" if len(span) > 1 else f"{span.start}" for span in spans)


@dataclass(frozen=True)
class Choices:
    """How to draw a study. None, or nothing listed, leaves a choice to Glyphfold."""

    layout: tuple[str, ...] = _names("A layout to draw; repeat it for several panels.")
    size: tuple[int, int] | PaperSize | None = _choice(  # noqa: RUF009
        None,
        read_size,
        str,
        "Pixels, as 1200x900; or on paper, as 85x60mm, 7x5in or a width alone.",
        lambda size: size if isinstance(size, PaperSize) else "{}x{}".format(*size),
    )
    dpi: float | None = _choice(None, _number(10, 5000), float, "Pixels to the inch.")
    font_size: float | None = _choice(
        None, _number(1, 200), float, "The size of the legend's type, in points."
    )
    scale: float | None = _choice(None, _number(0.1, 50), float, "How large text, lines and glyphs are.")
    color: tuple[str | RowValues, ...] = _choice(
        (),
        _colors,
        list[str],
        "Colour by: class, predicted, confidence, region, island, a column, a criterion, CRITERION-group or "
        "none. Repeat it for a panel each.",
    )
    color_scale: str | None = _choice(
        None,
        _one_of("linear", "log", "quantile"),
        str,
        "How numbers become colours: linear, log or quantile.",
    )
    color_range: tuple[float, ...] = _choice(
        (),
        _span,
        str,
        "The numbers at the colour bar's ends, as LOW,HIGH.",
        lambda ends: "{},{}".format(*ends),
    )
    shape: str | None = _choice(None, str, str, "Shape by any of the same.")
    size_by: str | None = _choice(None, str, str, "Size by any of the same.")
    palette: tuple[str, ...] = _names("A colour map, such as tab10 or magma, or a colour for each class.")
    glyph: str | None = _choice(
        None,
        _one_of("shape", "picture", "text"),
        str,
        "Draw each row as a shape, its picture, or text (its name).",
    )
    glyph_size: float | None = _choice(
        None, _number(0.5, 1000), float, "A glyph's width in pixels, at scale 1."
    )
    names: str | None = _choice(
        None,
        _one_of("classes", "regions", "none"),
        str,
        "Names to write on the map: classes, regions or none.",
    )
    level: int = _choice(0, _level, int, "The regions' level of detail; 0 is the coarsest.")
    hide: tuple[str, ...] = _names("A class to leave out, or COLUMN=VALUE.")
    only: tuple[str, ...] = _names("A class to keep in colour while the rest is grey, or COLUMN=VALUE.")
    errors_only: bool = _switch(False, "Show only the rows whose predicted class is wrong.")
    rings: bool = _switch(True, "Ring each wrong prediction in the colour of the predicted class.")
    cell: tuple[str, ...] = _names(
        "Select a cell of the confusion matrix: give the true, then the predicted class."
    )
    select: tuple[range, ...] = _choice(
        (), row_spans, str, "Rows to select, counted from 0: 3,10-20.", _spell_rows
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
    letters: bool | None = _switch(None, "Letter the panels a, b, c.")

    @classmethod
    def of(cls, **given: Any) -> Choices:
        """Choices from what a user gave, checked."""
        known = {choice.name: choice for choice in fields(cls)}
        if given.get("title") is False:
            given["title"] = ""
        if given.get("names") is False:
            given["names"] = "none"
        checked = {}
        for name, value in given.items():
            if name not in known:
                raise unknown_name("drawing choice", name, known)
            try:
                if value is not None:
                    checked[name] = known[name].metadata["read"](value)
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"{reprlib.repr(value)} cannot be the {name}: {str(error).rstrip('.')}."
                ) from None
        return cls(**checked)

    def command(self, study: str, picture: str) -> str:
        """The shell command that draws `study` with these choices."""
        study = f"./{study}" if study.startswith("-") else study
        return command_text(["glyphfold", "render", study, "-o", picture, *self._options()])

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
