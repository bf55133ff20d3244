"""Printing results and notes. Users' text is never taken for markup or terminal codes."""

from __future__ import annotations

import json
import re
import sys
from math import isfinite
from typing import TYPE_CHECKING

from glyphfold.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from glyphfold.results import Results
    from glyphfold.results.ranking_text import Cell, Table

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PIPED_WIDTH = 160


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


def print_scores(results: Results, form: str) -> None:
    """The notes on standard error, then the scores on standard output."""
    from glyphfold.results import ranking, ranking_text

    for remark in ranking_text.remarks(results):
        say(remark)
    if form == "json":
        records = [
            {
                key: None if isinstance(value, float) and not isfinite(value) else value
                for key, value in row.items()
            }
            for row in results.records()
        ]
        print(json.dumps(records, indent=1))
    elif form == "csv":
        from glyphfold.results.tables import write_csv

        write_csv(results.table.items(), sys.stdout)
    else:
        out = console()
        for table in ranking_text.ranking_tables(results):
            _print_table(out, table)
        for name, reason in results.failures.items():
            out.print(plain(f"{name} failed: {reason}"))
        if key := ranking_text.key_to_figures(results):
            out.print(f"\n{key}", style="dim", soft_wrap=True)
        out.print(plain(f"\n{ranking.verdict(results)}"), style="bold", soft_wrap=True)
    if results.scores and all(score.error for score in results.scores):
        raise InputError("No score could be computed; the reasons are above.")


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
    out.print(plain(f"\n{table.title}"), style="bold")
    for run in runs:
        headings = (plain(heading(table.criteria[index])) for index in run)
        grid = Grid("#", "layout", *headings, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
        for row in table.rows:
            cells = (_text(cell) for cell in (row.layout, *(row.cells[index] for index in run)))
            grid.add_row(row.rank, *cells, style="green" if row.leads else None)
        out.print(grid)


def _text(cell: Cell) -> Text:
    from rich.text import Text

    return Text.assemble(plain(cell.text), *((f"\n {aside}", "dim") for aside in cell.asides))
