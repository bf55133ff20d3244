"""A study's ranking on one screen: a line for each layout, with the figures that decide."""

from __future__ import annotations

from math import isnan

from glyphfold.results.ranking import Section, Standing, best_first, sections
from glyphfold.results.records import Layout, Results

_LONGEST_NAME = 30


def overview_table(results: Results) -> list[str]:
    """The table's lines, with the best layout first and chance last."""
    found = sections(results)
    titles = list(dict.fromkeys(map(_title, found)))
    dims = results.usual_dims
    rows = [(f"layout ({dims}D)" if dims else "layout", [f"{title} " for title in titles], "")]
    order = best_first(results)
    for name in order:
        layout = results.layouts[name]
        own = {
            _title(section): _cell(standing, len(order) > 1 and standing in section.leading)
            for section in found
            for standing in section.standings
            if standing.score.layout == name
        }
        first = name == order[0] and len(order) > 1 and any(section.leading for section in found)
        rows.append((name, [own.get(title, "- ") for title in titles], _remarks(layout, first, not dims)))
    chances = {title: _chance([s for s in found if _title(s) == title]) for title in titles}
    rows.append(("by chance", list(chances.values()), ""))
    width = max(len(name) for name, _, _ in rows if len(name) <= _LONGEST_NAME)
    widths = [max(len(cells[index]) for _, cells, _ in rows) for index in range(len(titles))]
    lines = []
    for name, cells, remarks in rows:
        if len(name) > width:
            lines.append(name)
        figures = " ".join(cell.rjust(room) for cell, room in zip(cells, widths, strict=True))
        lines.append(f"{name if len(name) <= width else '':{width}}  {figures} {remarks}".rstrip())
    return lines


def overview_marks(results: Results) -> str:
    """What the table's marks mean; only those that occur."""
    found = sections(results)
    shown = [s for section in found for s in section.standings if s.score.layout in results.layouts]
    marks = {
        "* first, or tied for first.": len(results.layouts) > 1 and any(section.leading for section in found),
        "? no better than chance.": any(s.rank and not s.beats_chance for s in shown),
        "~ an estimate.": any(not s.score.exact for s in shown),
        "- not ranked.": any(s.rank is None for s in shown),
    }
    return "  ".join(text for text, occurs in marks.items() if occurs)


def overview_key(results: Results) -> list[str]:
    """What each of the table's columns measures."""
    key = {}
    for section in sections(results):
        score = section.criteria[0]
        summary = score.summary[:1].lower() + score.summary[1:].removesuffix(".")
        summary += ", on unseen rows" * any(s.score.held_out for s in section.standings)
        key[_title(section)] = f"{summary}{'' if score.higher_is_better else '; lower is better'}."
    return [f"{title}: {summary}" for title, summary in key.items() if summary != "."]


def _title(section: Section) -> str:
    return section.criteria[0].criterion if section.aspect == "other" else section.aspect


def _number(value: float) -> str:
    return "-" if isnan(value) else f"{value:z.2f}" if abs(value) < 1000 else f"{value:.3g}"


def _cell(standing: Standing, leads: bool) -> str:
    if standing.rank is None:
        return "failed " if standing.score.error else "- "
    mark = "*" if leads else " " if standing.beats_chance else "?"
    return f"{'' if standing.score.exact else '~'}{_number(standing.score.value)}{mark}"


def _chance(found: list[Section]) -> str:
    chances = sorted(
        s.score.chance for x in found for s in x.standings if s.rank and not isnan(s.score.chance)
    )
    low, high = (_number(chance) for chance in (chances[0], chances[-1])) if chances else "--"
    return f"{low} " if low == high else f"{low} to {high} "


def _remarks(layout: Layout, first: bool, say_dims: bool) -> str:
    remarks = {
        f"{layout.dims}D": say_dims,
        "look at it first": first,
        "collapsed": layout.collapsed,
        "read the labels": layout.supervised,
    }
    return ", ".join(text for text, holds in remarks.items() if holds)
