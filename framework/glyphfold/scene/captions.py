"""The words above a figure and above each of its panels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite

from glyphfold.results import ORIGINAL, Results, Score, ranking, ranking_text
from glyphfold.scene.marks import Mark, Pen, Text
from glyphfold.scene.palette import Theme

_NAME_LINE, _SCORE_LINE = 21, 17
_NAME_TYPE, _SCORE_TYPE = 14.5, 11.5
_MOST_SCORES = 5
_BETWEEN = 13


@dataclass(frozen=True)
class CaptionWords:
    letter: str
    name: str
    collapsed: bool
    remarks: Sequence[str]
    scores: Sequence[tuple[str, str, str]]
    """What was measured, the figure, and what a reader must know of it."""


def headline(
    results: Results, title: str | None, layouts: int, shown: str, flattened: bool
) -> tuple[str, str]:
    """The title; and under it the verdict where all the layouts are compared, else what the data is.

    `shown` says which rows are drawn, if not all. `flattened` says that the captions score flat views.
    """
    data = results.data
    classes = len(data.labels.names) if data.labels else 0
    rows = f"{len(data):,} row{'s' * (len(data) != 1)}"
    contents = shown or rows + (f" in {classes:,} classes" if classes > 1 else "")
    nameless = data.source.startswith(("a ", "an ")) and "." not in data.source  # "an array"
    title = title or ("" if nameless else data.source)
    compared = layouts == len(results.layouts) > 1 and any(s.leaders for s in ranking.sections(results))
    if compared:
        verdict = "In 3D: " * (flattened and results.usual_dims == 3) + ranking.verdict(results, brief=True)
        return title or contents, f"{shown}. " * bool(title and shown) + verdict
    return title or contents, contents * bool(title)


def telling_scores(results: Results, layout: str) -> list[Score]:
    """The first score of each aspect, then those that ask to be featured, then the next in priority."""
    scores = [score for score in results.scores_of(layout).values() if isfinite(score.value)]
    firsts = {score.aspect: score for score in reversed(scores)}.values()
    return sorted(
        scores,
        key=lambda score: (score not in firsts, score in firsts and score.reads_labels, not score.featured),
    )[:_MOST_SCORES]


def score_words(
    results: Results, layout: str, of_view: Mapping[str, Score] | None
) -> list[tuple[str, str, str]]:
    """`of_view` has the scores of the flat view, if that hides an axis. Any other is marked "in 3D"."""
    words, label = [], results.data.labels
    for score in telling_scores(results, layout):
        name = score.criterion + (f" of {label.name}" if score.reads_labels and label else "")
        if of_view and (seen := of_view.get(score.criterion)) and isfinite(seen.value):
            score, marks = seen, "estimated" * (not seen.exact)
        else:
            whole = "" if of_view is None else f"in {results.layouts[layout].dims}D"
            marks = ", ".join(filter(None, (whole, qualifier(score))))
        words.append((name, ranking_text.number(score.value).replace("-", "−"), marks))
    return words


def qualifier(score: Score) -> str:
    """What a reader must know of a figure."""
    marks = (
        "held-out" * score.held_out,
        "estimated" * (not score.exact),
        "not ranked" * (not score.ranked and score.layout != ORIGINAL),
    )
    return ", ".join(filter(None, marks))


class Caption:
    """Flows onto as many lines as the name and remarks need, and `most` more for the scores."""

    def __init__(self, pen: Pen, words: CaptionWords, theme: Theme, width: float, most: int) -> None:
        self._pen, self._width = Pen(pen.measure, pen.scale), width
        pen, self._x, self._y = self._pen, 0.0, _NAME_LINE * pen.scale / 2
        if words.letter:
            self._x = pen.text(0, self._y - pen.scale, words.letter, 17, theme.ink, bold=True) + 9 * pen.scale
        for number, line in enumerate(pen.wrapped(words.name, width - self._x, _NAME_TYPE, 3, bold=True)):
            if number:
                self._new_line(_NAME_LINE - 3)
            self._x += (
                pen.text(self._x, self._y, line, _NAME_TYPE, theme.ink, bold=not words.letter) + 8 * pen.scale
            )
        self._y += pen.scale
        if words.collapsed:
            self._add([Text(0, 0, "collapsed", _SCORE_TYPE, theme.warning, bold=True)], 8)
        for number, remark in enumerate(words.remarks):
            text = remark + " ·" * (number < len(words.remarks) - 1)
            for line in pen.wrapped(text, width, _SCORE_TYPE - 1, 3):
                self._add([Text(0, 0, line, _SCORE_TYPE - 1, theme.muted)], 3)
        self._x, last = width, self._y + (most + 0.5) * _SCORE_LINE * pen.scale
        for name, figure, marks in words.scores:
            tail = [
                Text(0, 0, figure, _SCORE_TYPE, theme.ink, True),
                Text(0, 0, marks, _SCORE_TYPE - 1.5, theme.muted),
            ]
            tail = [part for part in tail if part.text]
            name = pen.fitted(name, width - self._measure(tail) - 4 * pen.scale, _SCORE_TYPE)
            if not self._add([Text(0, 0, name, _SCORE_TYPE, theme.muted), *tail], _BETWEEN, last):
                break
        self.height = self._y + 13.5 * pen.scale

    def at(self, left: float, top: float) -> list[Mark]:
        """Its marks, with its corner there."""
        return [replace(m, x=m.x + left, y=m.y + top) for m in self._pen.marks if isinstance(m, Text)]

    def _add(self, parts: list[Text], gap: float, last: float = float("inf")) -> bool:
        """Keep these words together, on a new line if need be, unless that is below `last`."""
        pen = self._pen
        if self._x + self._measure(parts) > self._width + 1:
            if self._y + _SCORE_LINE * pen.scale > last:
                return False
            self._new_line(_SCORE_LINE)
        for part in parts:
            self._x += (
                pen.text(self._x, self._y, part.text, part.size, part.color, bold=part.bold) + 3 * pen.scale
            )
        self._x += (gap - 3) * pen.scale
        return True

    def _measure(self, parts: list[Text]) -> float:
        pen = self._pen
        return sum(pen.width(part.text, part.size, part.bold) for part in parts) + 3 * pen.scale * (
            len(parts) - 1
        )

    def _new_line(self, height: float) -> None:
        self._x, self._y = 0.0, self._y + height * self._pen.scale
