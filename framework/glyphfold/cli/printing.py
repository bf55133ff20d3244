"""Printing results and notes. Users' text is never taken for markup or terminal codes."""

from __future__ import annotations

import json
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from math import isfinite
from typing import TYPE_CHECKING, Annotated

import typer

from glyphfold.errors import InputError, listed

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from glyphfold.results import Results
    from glyphfold.results.ranking_text import Cell, Table

Full = Annotated[
    bool, typer.Option("--full", help="Print every criterion and note, as naming a --criterion does too.")
]

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_ASCII = str.maketrans({"↓": "v", "≈": "~", "–": "-", "±": "+-", "“": '"', "”": '"'})
_PIPED_WIDTH = 160
_COLUMNS, _LINES = 80, 45
_OTHER_LINES = 2  # on what was written


def plain(text: str) -> str:
    """The text, with control characters written out."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def say(text: str) -> None:
    """A note, on standard error."""
    print(plain(text), file=sys.stderr, flush=True)


def console() -> Console:
    from rich.console import Console

    return Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _PIPED_WIDTH
    )


def wrapped(text: str, indent: str = "  ") -> list[str]:
    """The text's lines, broken to the width of the short report."""
    return [
        part
        for line in plain(text).splitlines()
        for part in textwrap.wrap(line, _COLUMNS, subsequent_indent=indent, break_on_hyphens=False)
    ]


def print_scores(results: Results, form: str, *, full: bool = False, next_step: Sequence[str] = ()) -> None:
    """The scores on standard output, and any notes on standard error.

    A table fits one screen together with the data's summary, unless `full`. `next_step` ends it.
    """
    from glyphfold.results import ranking_text

    short = form == "table" and not full and bool(results.layouts)
    for remark in () if short else ranking_text.remarks(results):
        say(remark)
    if short:
        _print_overview(results, next_step)
    elif form == "table":
        _print_tables(results)
    else:
        for caution in results.cautions:
            say(f"Caution: {caution}")
        _print_records(results, form)
    if results.scores and all(score.error for score in results.scores):
        raise InputError("No score could be computed; the reasons are above.")


def _print_records(results: Results, form: str) -> None:
    if form == "csv":
        from glyphfold.results.tables import write_csv

        write_csv(results.table.items(), sys.stdout)
        return
    records = [
        {
            key: None if isinstance(value, float) and not isfinite(value) else value
            for key, value in row.items()
        }
        for row in results.records()
    ]
    print(json.dumps(records, indent=1))


def _print_overview(results: Results, next_step: Sequence[str]) -> None:
    from glyphfold.results import overview, ranking_text, verdict

    def lines(texts: Iterable[str], style: str = "") -> list[tuple[str, str]]:
        return [(line, style) for text in texts for line in wrapped(text)]

    gap, left_out = [("", "")], f"Left out: {listed(results.left_out, 5)}. " * bool(results.left_out)
    warnings = [*ranking_text.problems(results), *(f"Caution: {text}" for text in results.cautions)]
    header, *rows = map(plain, overview.overview_table(results))
    above = [*lines(warnings, "yellow"), *gap, (header, "bold"), *((row, "") for row in rows)]
    above += lines([overview.overview_marks(results)], "dim")
    key = lines(overview.overview_key(results), "dim")
    below = lines([f"{left_out}--full shows every figure and note."], "dim") + gap
    below += lines((f"{verdict.capitalised(clause)}." for clause in verdict.clauses(results)), "bold")
    below += gap * bool(next_step) + [(plain(line), "") for line in next_step]
    said = len(wrapped(results.data.summary())) + _OTHER_LINES
    screen = above + (key if said + len(above + key + below) <= _LINES else []) + below
    if sys.stdout.isatty():
        out = console()
        for line, style in screen:
            out.print(line, style=style, soft_wrap=True)
    else:
        print("\n".join(line for line, _ in screen))


def _print_tables(results: Results) -> None:
    from glyphfold.results import ranking, ranking_text

    out = console()
    for table in ranking_text.ranking_tables(results):
        _print_table(out, table)
    for name, reason in results.failures.items():
        out.print(_printable(f"{name} failed: {reason}"))
    if key := ranking_text.key_to_figures(results):
        out.print(_printable(f"\n{key}"), style="dim", soft_wrap=True)
    for caution in results.cautions:
        out.print(_printable(f"\nCaution: {caution}"), style="yellow", soft_wrap=True)
    out.print(_printable(f"\n{ranking.verdict(results)}"), style="bold", soft_wrap=True)


def _printable(text: str) -> str:
    """`plain`, with our own marks in ASCII where standard output does not take Unicode."""
    return plain(text if (sys.stdout.encoding or "utf").lower().startswith("utf") else text.translate(_ASCII))


def _print_table(out: Console, table: Table) -> None:
    from rich import box
    from rich.table import Table as Grid

    from glyphfold.results.ranking_text import heading

    def width(cells: list[Cell], title: str = "") -> int:
        return 2 + max(len(line) for cell in cells for line in (title, cell.text, *cell.asides))

    # Where the terminal is narrow, the criteria go on in a second table.
    room = free = out.width - 6 - width([row.layout for row in table.rows])
    runs: list[list[int]] = [[]]
    for index, criterion in enumerate(table.criteria):
        needed = width([row.cells[index] for row in table.rows], heading(criterion))
        if needed > free and runs[-1]:
            runs, free = [*runs, []], room
        runs[-1].append(index)
        free -= needed
    out.print(_printable(f"\n{table.title}"), style="bold")
    for run in runs:
        headings = (_printable(heading(table.criteria[index])) for index in run)
        grid = Grid("#", "layout", *headings, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
        for row in table.rows:
            cells = (_text(cell) for cell in (row.layout, *(row.cells[index] for index in run)))
            grid.add_row(row.rank, *cells, style="green" if row.leads else None)
        out.print(grid)


def _text(cell: Cell) -> Text:
    from rich.text import Text

    return Text.assemble(
        _printable(cell.text), *((f"\n {_printable(aside)}", "dim") for aside in cell.asides)
    )
