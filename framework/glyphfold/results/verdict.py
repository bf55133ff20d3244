"""The verdict: what a study's ranking comes to, in words that anyone can check."""

from __future__ import annotations

import re
from typing import NamedTuple

from glyphfold.dataset import FEWEST_SHARING
from glyphfold.errors import listed
from glyphfold.results.ranking import Section, sections, skill
from glyphfold.results.records import Results, Score

_MOST_NAMED = 3


class _Claim(NamedTuple):
    verb: str
    what: str
    well: float
    """The least skill of a layout that does it well."""


_CLAIMS = {
    "neighbourhoods": _Claim("keep", "the neighbourhoods", 0.25),
    "distances": _Claim("keep", "the distances", 0.7),
    "classes": _Claim("separate", "the classes", 1 / 3),
}


def sentence(results: Results, *, brief: bool = False) -> str:
    """The clauses as one sentence."""
    return capitalised("; ".join(clauses(results, brief=brief))) + "."


def capitalised(clause: str) -> str:
    """With a capital letter, unless it starts with a layout's name."""
    return re.sub("^(no layout|none|only the|not yet) ", lambda found: found[0].capitalize(), clause)


def clauses(results: Results, *, brief: bool = False) -> list[str]:
    """What is found for each aspect. `brief` leaves the figures out."""
    found = [section for section in sections(results) if any(s.rank for s in section.standings)]
    mixed = len({section.dims for section in found}) > 1
    said = [_clause(results, section, f" in {section.dims}D" * mixed, brief) for section in found]
    lacking = {name: None for section in found for name in _lacking(results, section)}
    if lacking:
        said.append(f"not yet scored like the others: {listed(list(lacking), _MOST_NAMED)}")
    return said or ["no layout could be ranked"]


def _clause(results: Results, section: Section, where: str, brief: bool) -> str:
    verb, what, well = _CLAIMS.get(section.aspect) or _Claim("meet", section.criteria[0].criterion, 0)
    alone = sum(layout.dims == section.dims for layout in results.layouts.values()) == 1
    what += where
    if not section.leading:
        return f"no layout {verb}s {what} better than chance"
    score, names = section.leading[0].score, section.leaders
    name, words = score.layout, score.in_words or f"has a {score.criterion} of {score.value:z.2f}"
    figure = "" if brief else f" ({'it' if len(names) == 1 else name} {words})"
    apart, others = _classes(results, score)
    if apart and len(others) >= len(apart):
        which = f"class {apart[0]} is" if len(apart) == 1 else f"classes {_and(apart)} are"
        return f"only the {which} shown to stand apart{where}, {'in' if alone else 'best in'} {_and(names)}"
    if skill(score) < well:
        if alone:
            return f"{name} does not {verb} {what} well{figure}"
        return f"none {verb}s {what} well" + ("" if brief else f" (at best, {name} {words})")
    if apart and others:
        what += f" other than {_and(others)}"
    if alone:
        return f"{name} {verb}s {what}{figure}"
    if len(names) == 1:
        return f"{name} best {verb}s {what}{figure}"
    return f"{_and(names)} {verb} {what} about equally well{figure}"


def _classes(results: Results, score: Score) -> tuple[list[str], list[str]]:
    """The classes that stand apart from all others, and those that are not shown to."""
    if (labels := results.data.labels) is None or not score.apart:
        return [], []
    names = [name for name, rows in zip(labels.names, labels.counts, strict=True) if rows >= FEWEST_SHARING]
    measured = [name for name in names if name in score.per_class]
    return [n for n in measured if n in score.apart], [n for n in measured if n not in score.apart]


def _lacking(results: Results, section: Section) -> list[str]:
    """The layouts that would be ranked if they had a figure like the others'."""
    settled = {s.score.layout for s in section.standings if s.rank or not s.score.ranked}
    return [
        name
        for name, layout in results.layouts.items()
        if layout.dims == section.dims and not layout.collapsed and name not in settled
    ]


def _and(names: list[str]) -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} others"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
