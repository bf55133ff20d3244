"""The chart of every layout by its neighbourhoods against its distances."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from math import hypot

from glyphfold.report.axis import Axis
from glyphfold.results import Results, Score
from glyphfold.results.ranking import sections

AREA = (634, 372)
"""The plot's width and height, in the chart's units."""

_LETTER, _LINE, _DOT = 6.6, 16, 6

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Mark:
    """A layout, in the chart's units with y downwards."""

    name: str
    across: Score
    up: Score
    x: float
    y: float
    on_front: bool
    """No other layout is better on one of the two and as good on the other."""
    text: str
    label: Box
    """The left, top, right and bottom of `text`."""

    @property
    def label_end(self) -> tuple[float, float]:
        """The label's nearest point, to which a line leads."""
        left, top, right, bottom = self.label
        return min(max(self.x, left), right), min(max(self.y, top), bottom)


@dataclass(frozen=True)
class TradeOffs:
    dims: int
    x: Axis
    y: Axis
    marks: list[Mark]

    @property
    def front(self) -> str:
        """The points of a line through the best trade-offs."""
        return " ".join(f"{x},{y}" for x, y in sorted((m.x, m.y) for m in self.marks if m.on_front))


def trade_off_charts(results: Results) -> list[TradeOffs]:
    """A chart for each number of dimensions in which two layouts or more are ranked on both aspects."""
    ranked = {
        (section.dims, section.aspect): {s.score.layout: s.score for s in section.standings if s.rank}
        for section in sections(results)
    }
    found = []
    for dims in sorted({dims for dims, _ in ranked}):
        across, up = (ranked.get((dims, aspect), {}) for aspect in ("distances", "neighbourhoods"))
        if len(pairs := {name: (across[name], up[name]) for name in up if name in across}) > 1:
            found.append(_chart(dims, pairs))
    return found


def _chart(dims: int, pairs: dict[str, tuple[Score, Score]]) -> TradeOffs:
    x, y = (Axis.around([pair[side].value for pair in pairs.values()], 7) for side in (0, 1))
    places = {
        name: (round(x.at(across.value) * AREA[0] / 100, 1), round((100 - y.at(up.value)) * AREA[1] / 100, 1))
        for name, (across, up) in pairs.items()
    }
    merits = {
        name: [round(score.value if score.higher_is_better else -score.value, 6) for score in pair]
        for name, pair in pairs.items()
    }
    beaten = {
        name: any(other != own and other[0] >= own[0] and other[1] >= own[1] for other in merits.values())
        for name, own in merits.items()
    }
    taken: list[Box] = [(px - _DOT, py - _DOT, px + _DOT, py + _DOT) for px, py in places.values()]
    marks = []
    for name in sorted(pairs, key=beaten.__getitem__):
        text = name if len(name) <= 32 else f"{name[:31]}…"
        taken.append(label := _free_box(*places[name], _LETTER * len(text), taken))
        marks.append(Mark(name, *pairs[name], *places[name], not beaten[name], text, label))
    return TradeOffs(dims, x, y, marks)


def _free_box(x: float, y: float, width: float, taken: list[Box]) -> Box:
    """The nearest place for a label, beside its dot, that is inside the plot and covers nothing."""

    def cost(box: Box) -> tuple[int, float]:
        left, top, right, bottom = box
        covered = sum(left < r and q < right and top < b and t < bottom for q, t, r, b in taken)
        outside = left < 0 or right > AREA[0] + 12 or top < -_LINE / 2 or bottom > AREA[1]
        return covered + 99 * outside, hypot(max(left - x, x - right, 0), (top + bottom) / 2 - y)

    lefts = (x + _DOT + 2, x - _DOT - 2 - width, x + 4 * _DOT, x - 4 * _DOT - width)
    tops = (y + _LINE * (step - 1) / 2 for step in range(-16, 17))
    boxes = ((left, top, left + width, top + _LINE) for top, left in product(tops, lefts))
    left, top, right, bottom = (round(side, 1) for side in min(boxes, key=cost))
    return left, top, right, bottom
