"""Printing a DataFrame in each of the output formats."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING, Any

from glyphfold.cli.printing import console, plain

if TYPE_CHECKING:
    import pandas as pd


def print_listing(frame: pd.DataFrame, form: str) -> None:
    """CSV and JSON hold every column and digit. A table leaves out empty columns, and rounds."""
    if form == "json":
        print(json.dumps(frame.to_dict("records"), indent=1))
    elif form == "csv":
        from glyphfold.results.tables import write_csv

        write_csv(frame.items(), sys.stdout)
    elif len(frame):
        from rich import box
        from rich.table import Table

        shown = {str(name): column for name, column in frame.items() if (column != "").any()}
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
        for name, column in shown.items():
            number = column.dtype.kind in "if"
            table.add_column(name, justify="right" if number else "left", no_wrap=number, overflow="fold")
        for cells in zip(*(column.tolist() for column in shown.values()), strict=True):
            table.add_row(*map(_cell, cells))
        console().print(table)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return f"{value:.2f}" if value >= 0.1 else f"{value:.2g}"
    text = " ".join(str(value).split())
    return plain(text if len(text) <= 120 else f"{text[:117]}...")
