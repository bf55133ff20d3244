"""A study's ranking in words and figures, the same for the terminal, the notebook and the report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import isnan

from glyphfold.results import Results, Score
from glyphfold.results.ranking import Section, Standing, sections

_TITLES = {
    "neighbourhoods": "Keeping the neighbourhoods",
    "distances": "Keeping the distances",
    "classes": "Separating the classes",
}


@dataclass(frozen=True)
class Cell:
    text: str
    asides: tuple[str, ...] = ()
    """Smaller print that goes with it."""


@dataclass(frozen=True)
class Row:
    rank: str
    layout: Cell
    cells: tuple[Cell, ...]
    leads: bool = False


@dataclass(frozen=True)
class Table:
    """One section of the ranking. Its last row is chance."""

    title: str
    criteria: tuple[Score, ...]
    rows: tuple[Row, ...]


def number(value: float) -> str:
    """Three decimals, or a dash for no figure."""
    return "–" if isnan(value) else f"{value:z.3f}" if abs(value) < 1000 else f"{value:.3g}"


def figure(score: Score) -> str:
    """The value, marked if it is an estimate, with its interval."""
    if score.error:
        return "failed"
    margin = "" if isnan(score.margin) else f" ±{number(score.margin)}"
    return f"{'' if score.exact else '≈'}{number(score.value)}{margin}"


def heading(score: Score) -> str:
    """A criterion's name, marked if lower is better."""
    return score.criterion + ("" if score.higher_is_better else " ↓")


def ranking_tables(results: Results) -> list[Table]:
    """A table for each section of the ranking."""
    return [_table(results, section) for section in sections(results)]


def key_to_figures(results: Results) -> str:
    """What the marks in the tables mean; only those that occur."""
    scores = results.scores
    tied = any(_tied(section, standing) for section in sections(results) for standing in section.standings)
    marks = (
        (any(not isnan(s.low) for s in scores), "± is a 95% interval."),
        (tied, "= marks layouts that cannot be told apart."),
        (any(not s.exact for s in scores), "≈ is estimated from a sample."),
        (any(not s.higher_is_better for s in scores), "↓ means that lower is better."),
        (
            any(s.held_out for s in scores),
            "Held-out figures are from rows whose labels no method saw; “fitted” is from all rows, "
            "and flatters a method that read the labels.",
        ),
    )
    return " ".join(text for occurs, text in marks if occurs)


def remarks(results: Results) -> list[str]:
    """What failed, what was left out, and every note, each said once for all that it concerns."""
    left_out = ((name, "Left out {}", reason) for name, reason in results.left_out.items())
    notes = [(layout.name, "{}", note) for layout in results.layouts.values() for note in layout.notes]
    notes += [(s.layout if isnan(s.value) else s.criterion, "{}", s.note) for s in results.scores if s.note]
    return _said_once([*_failures(results), *left_out, *notes])


def problems(results: Results) -> list[str]:
    """The `remarks` that no reader should miss: what failed or is not ranked, and how layouts were read."""
    external = [layout for layout in results.layouts.values() if not layout.method]
    notes = [(layout.name, "{}", note) for layout in external for note in layout.notes]
    notes += [(s.layout, "{}", s.note) for s in results.scores if s.note and isnan(s.value)]
    return _said_once([*_failures(results), *notes])


def _failures(results: Results) -> list[tuple[str, str, str]]:
    failed = [(name, "{} failed", reason) for name, reason in results.failures.items()]
    for criterion, error in dict.fromkeys((s.criterion, s.error) for s in results.scores if s.error):
        own = [score for score in results.scores if score.criterion == criterion]
        names = [score.layout for score in own if score.error == error]
        whose = "" if len(names) == len(own) > 1 else f" of {', '.join(names)}"
        failed.append((criterion + whose, "{} failed", error))
    return failed


def _said_once(remarks: Iterable[tuple[str, str, str]]) -> list[str]:
    """Each remark is a name, a form to put the names in, and a text."""
    concerned: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for name, form, text in remarks:
        concerned[form, text][name] = None
    return [f"{form.format(', '.join(names))}: {text}" for (form, text), names in concerned.items()]


def _table(results: Results, section: Section) -> Table:
    rows = [_row(results, section, standing) for standing in section.standings]
    names = {standing.score.layout for standing in section.standings}
    names = names & results.layouts.keys() or names
    chances = []
    for criterion in section.criteria:
        found = [s.chance for s in results.scores if s.criterion == criterion.criterion and s.layout in names]
        known = sorted(chance for chance in found if not isnan(chance)) or [float("nan")]
        low, high = number(known[0]), number(known[-1])
        chances.append(Cell(low, () if low == high else (f"to {high}",)))
    first = section.criteria[0]
    held_out = any(standing.score.held_out for standing in section.standings)
    title = _TITLES.get(section.aspect, "Other") + (f", in {section.dims}D" if section.dims else "")
    title += f", by {first.criterion}" + (" on held-out rows" if held_out else "")
    return Table(title, section.criteria, (*rows, Row("", Cell("chance"), tuple(chances))))


def _row(results: Results, section: Section, standing: Standing) -> Row:
    name = standing.score.layout
    layout, scores = results.layouts.get(name), results.scores_of(name)
    flags = (
        (layout is None, "the data itself"),
        (layout is not None and layout.collapsed, "collapsed"),
        (layout is not None and layout.supervised, "read the labels"),
        (layout is not None and not layout.exact, "approximate"),
        (standing.rank is not None and not standing.beats_chance, "no better than chance"),
    )
    rank = "" if standing.rank is None else f"{standing.rank}{'=' if _tied(section, standing) else ''}"
    cells = tuple(_cell(scores.get(criterion.criterion)) for criterion in section.criteria)
    return Row(
        rank, Cell(name, tuple(text for holds, text in flags if holds)), cells, name in section.leaders
    )


def _cell(score: Score | None) -> Cell:
    if score is None:
        return Cell("–")
    asides = [f"fitted {number(score.fitted)}"] if score.held_out else []
    if score.featured and score.per_class:  # one large class can hide all the others
        asides.append(f"worst class {number(min(score.per_class.values()))}")
    return Cell(figure(score), tuple(asides))


def _tied(section: Section, standing: Standing) -> bool:
    return standing.rank is not None and sum(s.rank == standing.rank for s in section.standings) > 1
