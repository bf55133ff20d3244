"""The geometry of the report's charts. The templates turn it into SVG, and escape every name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import isfinite, log10

import numpy as np

from glyphfold.dataset import Array
from glyphfold.report.axis import Axis
from glyphfold.results import Layout, Results, Score
from glyphfold.results.ranking_text import Table, ranking_tables
from glyphfold.scene.palette import class_colors

SHEPARD_BINS = 60
_SHEPARD_SHADES = 7
_MOST_WEIGHTS = 12
_MOST_CLASSES = 100
_DASHES = ("none", "7 3", "2 3")


SHARE = Axis(0, 1, ())


@dataclass(frozen=True)
class Dot:
    """A figure on an axis; each is a percentage, or None."""

    value: float | None
    low: float | None
    high: float | None
    chance: float | None


@dataclass(frozen=True)
class Line:
    score: Score
    points: str
    """In percentages, y downwards."""
    color: str
    dashes: str


@dataclass(frozen=True)
class Curves:
    title: str
    x: Axis
    y: Axis
    lines: list[Line]


@dataclass(frozen=True)
class Shepard:
    score: Score
    x: Axis
    y: Axis
    shades: list[tuple[float, str]]
    """An opacity, and the path of the cells that have it."""
    pairs: int


@dataclass(frozen=True)
class ClassTable:
    scores: list[Score]
    classes: list[tuple[str, int]]
    """The name and size of each class shown."""
    omitted: int


def ranking_charts(results: Results) -> Iterator[tuple[Table, Axis, list[Dot | None]]]:
    """Each table of the ranking, with a dot for each row's deciding figure; none for the row of chance."""
    for table in ranking_tables(results):
        scores = [results.scores_of(row.layout.text)[table.criteria[0].criterion] for row in table.rows[:-1]]
        figures = [(score.value, score.low, score.high, score.chance) for score in scores]
        axis = Axis.around([figure for four in figures for figure in four])
        dots = [Dot(*(axis.at(figure) if isfinite(figure) else None for figure in four)) for four in figures]
        yield table, axis, [*dots, None]


def curve_charts(results: Results, order: list[str]) -> list[Curves]:
    """R_NX against k on a logarithmic axis, on which the area under a curve is its score."""
    colors = {name: f"#{bytes(rgb).hex()}" for name, rgb in zip(order, _bytes(len(order)), strict=True)}
    found = []
    for criterion, scores in _having(results, order, "curve").items():
        curves = [_finite(score.details["curve"]) for score in scores]
        every = np.vstack(curves)
        span = log10(max(2, every[:, 0].max(initial=0)))
        x = Axis.logarithmic(1, 10**span)
        y = Axis.around([0 if every[:, 1].min(initial=0) > -0.05 else every[:, 1].min(), 1], 5)
        lines = []
        for index, (score, curve) in enumerate(zip(scores, curves, strict=True)):
            kept = curve[
                np.unique(np.round(400 * np.log10(curve[:, 0].clip(1)) / span), return_index=True)[1]
            ]
            points = " ".join(f"{x.at(max(1, k))},{100 - y.at(value):.2f}" for k, value in kept)
            lines.append(Line(score, points, colors[score.layout], _DASHES[index // 5 % len(_DASHES)]))
        found.append(Curves(criterion, x, y, sorted(lines, key=lambda line: -line.score.value)))
    return found


def shepard_charts(results: Results, order: list[str]) -> list[Shepard]:
    """Pairs of rows counted in cells, so that the page holds no pair's own distance."""
    found = []
    for score in (score for scores in _having(results, order, "shepard").values() for score in scores):
        pairs = _finite(score.details["shepard"])
        x, y = (Axis.around([0, side.max(initial=0)]) for side in pairs.T)
        counts = np.histogramdd(pairs, SHEPARD_BINS, [(x.low, x.high), (y.low, y.high)])[0]
        levels = np.ceil(_SHEPARD_SHADES * np.sqrt(counts / max(1, counts.max())))
        shades = [
            (
                round(level / _SHEPARD_SHADES, 2),
                "".join(f"M{i} {SHEPARD_BINS - j}h1v-1h-1z" for i, j in cells),
            )
            for level in range(1, _SHEPARD_SHADES + 1)
            if len(cells := np.argwhere(levels == level))
        ]
        found.append(Shepard(score, x, y, shades, len(pairs)))
    return found


def class_tables(results: Results, order: list[str]) -> list[ClassTable]:
    """The criteria that give each class a figure, a featured one first. Of many classes, the largest."""
    labels = results.data.labels
    sizes = dict(zip(labels.names, labels.counts.tolist(), strict=True)) if labels else {}
    places = {name: place for place, name in enumerate(order)}
    groups: dict[str, list[Score]] = defaultdict(list)
    for score in sorted(results.scores, key=lambda score: places.get(score.layout, len(places))):
        if score.per_class:
            groups[score.criterion].append(score)
    found = []
    for scores in sorted(groups.values(), key=lambda scores: not scores[0].featured):
        names = list(dict.fromkeys(name for score in scores for name in score.per_class))
        shown = set(sorted(names, key=lambda name: -sizes.get(name, 0))[:_MOST_CLASSES])
        classes = [(name, sizes.get(name, 0)) for name in names if name in shown]
        found.append(ClassTable(scores, classes, len(names) - len(shown)))
    return found


def weight_bars(layout: Layout) -> list[tuple[str, float, float]]:
    """The heaviest features: each one's name, its weight, and its bar's length as a percentage."""
    weights = layout.explanation.weights if layout.explanation else {}
    heaviest = sorted(((n, w) for n, w in weights.items() if isfinite(w)), key=lambda item: -abs(item[1]))
    axis = Axis(0, (abs(heaviest[0][1]) if heaviest else 0) or 1, ())
    return [(name, weight, axis.at(abs(weight))) for name, weight in heaviest[:_MOST_WEIGHTS]]


def _having(results: Results, order: list[str], detail: str) -> dict[str, list[Score]]:
    found: dict[str, list[Score]] = defaultdict(list)
    for name in order:
        for score in results.scores_of(name).values():
            if np.shape(score.details.get(detail, ()))[1:] == (2,):
                found[score.criterion].append(score)
    return found


def _finite(pairs: Array) -> Array:
    return np.asarray(pairs[np.isfinite(pairs).all(axis=1)], float)


def _bytes(count: int) -> Array:
    return np.asarray((class_colors(count) * 255).round(), np.uint8)
