"""The charts of what `tune` tried: its score against each option."""

from __future__ import annotations

from dataclasses import dataclass
from math import isfinite
from typing import Any

from glyphfold.report.axis import Axis
from glyphfold.results.records import Trial


@dataclass(frozen=True)
class OptionChart:
    method: str
    option: str
    x: Axis
    y: Axis
    dots: list[tuple[float, float, Trial]]
    """Percentages from the left and from the top. The method's best trial is last."""


@dataclass(frozen=True)
class Search:
    """The trials on the search's own sample, which alone compare with each other."""

    trials: list[Trial]
    """Worst first."""
    failed: list[Trial]
    charts: list[OptionChart]

    @property
    def best_of_each(self) -> list[tuple[Trial, int]]:
        """Each method's best trial and its number of trials, best first."""
        best = {trial.method: trial for trial in self.trials}
        ordered = (trial for trial in reversed(self.trials) if best[trial.method] is trial)
        return [(trial, sum(other.method == trial.method for other in self.trials)) for trial in ordered]


def search_charts(trials: list[Trial]) -> Search | None:
    """A chart for each option that took several values. All share one axis of scores."""
    scored = [trial for trial in trials if isfinite(trial.value)]
    if not scored:
        return None
    rows = min(trial.rows for trial in scored)
    shown = [trial for trial in reversed(scored) if trial.rows == rows]
    shown.sort(key=lambda trial: trial.value if trial.higher_is_better else -trial.value)
    y, charts = Axis.around([trial.value for trial in shown]), []
    for method, option in dict.fromkeys((t.method, option) for t in reversed(shown) for option in t.options):
        tried = [trial for trial in shown if trial.method == method and option in trial.options]
        values = [trial.options[option] for trial in tried]
        if len(set(map(str, values))) > 1:
            x, places = _axis(values, option in tried[0].log_options)
            dots = [(at, round(100 - y.at(t.value), 2), t) for at, t in zip(places, tried, strict=True)]
            charts.append(OptionChart(method, option, x, y, dots))
    return Search(shown, [trial for trial in trials if trial.error], charts)


def _axis(values: list[Any], log: bool) -> tuple[Axis, list[float]]:
    """An axis, and each value's place on it. Values that are no numbers have places of their own."""
    numbers = [value for value in values if type(value) in (int, float)]
    words = sorted({_word(value) for value in values if type(value) not in (int, float)})
    if len(set(numbers)) < 2:
        words, numbers = sorted(set(map(_word, values))), []
    room = min(50, 22 * len(words)) if numbers else 100
    places = {word: round(room * (place + 0.4) / len(words), 2) for place, word in enumerate(words)}
    ticks = [(at, word) for word, at in places.items()]
    if not numbers:
        return Axis(0, 1, tuple(ticks)), [places[_word(value)] for value in values]
    low, high = min(numbers), max(numbers)
    axis = Axis.logarithmic(low / 1.1, high * 1.1) if log and high > 4 * low > 0 else Axis.around(numbers)

    def squeezed(at: float) -> float:
        return round(room + at * (100 - room) / 100, 2)

    ticks += [(squeezed(at), text) for at, text in axis.ticks]
    found = [places[_word(value)] if _word(value) in places else squeezed(axis.at(value)) for value in values]
    return Axis(0, 1, tuple(ticks)), found


def _word(value: Any) -> str:
    return "default" if value is None else str(value)
