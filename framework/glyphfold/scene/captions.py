"""The words above a figure and above each of its panels."""

from __future__ import annotations

from math import isfinite

from glyphfold.results import ORIGINAL, Layout, Results, Score, ranking, ranking_text
from glyphfold.scene.marks import Pen
from glyphfold.scene.palette import Theme

NAME_LINE, SCORE_LINE = 21, 17
_NAME_TYPE, _SCORE_TYPE = 14.5, 11.5
_MOST_SCORES = 4
_BETWEEN = 13


def headline(results: Results, title: str | None, panels: int) -> tuple[str, str]:
    """The title; and under it the verdict where all the layouts are compared, else what the data is."""
    data = results.data
    classes = len(data.labels.names) if data.labels else 0
    contents = f"{len(data):,} row{'s' * (len(data) != 1)}" + (
        f" in {classes:,} classes" if classes > 1 else ""
    )
    nameless = data.source.startswith(("a ", "an ")) and "." not in data.source  # "an array"
    title = title or ("" if nameless else data.source)
    compared = panels == len(results.layouts) > 1 and any(s.leaders for s in ranking.sections(results))
    return title or contents, ranking.verdict(results) if compared else contents * bool(title)


def telling_scores(results: Results, layout: str) -> list[Score]:
    """The first score of each aspect, then the one with groups to draw, then the next in priority."""
    scores = [score for score in results.scores_of(layout).values() if isfinite(score.value)]
    firsts = {score.aspect: score for score in reversed(scores)}.values()
    chosen = sorted(scores, key=lambda score: (score not in firsts, "group" not in score.details))[
        :_MOST_SCORES
    ]
    return [score for score in scores if score in chosen]


def qualifier(score: Score) -> str:
    """What a reader must know of a figure."""
    marks = (
        "held-out" * score.held_out,
        "estimated" * (not score.exact),
        "not ranked" * (not score.ranked and score.layout != ORIGINAL),
    )
    return ", ".join(filter(None, marks))


class Caption:
    """A layout's name, what to beware of, and its scores, on at most `most` lines."""

    def __init__(
        self, pen: Pen, results: Results, layout: Layout, remarks: list[str], space: float, most: int
    ) -> None:
        self._layout, self._width = layout, space
        self._remarks = ["uses labels"] * layout.supervised + ["approximate"] * (not layout.exact) + remarks
        self._lines: list[list[tuple[float, tuple[str, str, str]]]] = []
        used = space
        for score in telling_scores(results, layout.name):
            tail = f" {ranking_text.number(score.value).replace('-', '−')}", f" {qualifier(score)}".rstrip()
            rest = pen.width(tail[0], _SCORE_TYPE, True) + pen.width(tail[1], _SCORE_TYPE - 1.5)
            name = pen.fitted(score.criterion, space - rest, _SCORE_TYPE)
            width = pen.width(name, _SCORE_TYPE) + rest
            if used + width > space:
                if len(self._lines) == most:
                    break
                self._lines.append([])
                used = 0
            self._lines[-1].append((used, (name, *tail)))
            used += width + _BETWEEN * pen.scale
        self.height = (NAME_LINE + SCORE_LINE * len(self._lines) + 5) * pen.scale

    def write(self, pen: Pen, left: float, top: float, theme: Theme) -> None:
        gap, y, right = 8 * pen.scale, top + NAME_LINE * pen.scale / 2, left + self._width
        name = pen.fitted(
            self._layout.name, self._width * 0.6 if self._remarks else self._width, _NAME_TYPE, True
        )
        x = left + pen.text(left, y, name, _NAME_TYPE, theme.ink, bold=True) + gap
        if self._layout.collapsed:
            x += pen.text(x, y + pen.scale, "collapsed", _SCORE_TYPE, theme.warning, bold=True) + gap
        remarks = pen.fitted(" · ".join(self._remarks), right - x, _SCORE_TYPE - 1)
        pen.text(x, y + 1.4 * pen.scale, remarks, _SCORE_TYPE - 1, theme.muted)
        for number, line in enumerate(self._lines):
            y = top + (NAME_LINE + SCORE_LINE * (number + 0.5)) * pen.scale
            for offset, (name, figure, marks) in line:
                x = left + offset + pen.text(left + offset, y, name, _SCORE_TYPE, theme.muted)
                x += pen.text(x, y, figure, _SCORE_TYPE, theme.ink, bold=True)
                pen.text(x, y + 0.5 * pen.scale, marks, _SCORE_TYPE - 1.5, theme.muted)
