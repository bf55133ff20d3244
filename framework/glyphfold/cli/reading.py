"""The options of `glyphfold.load`, for every command that reads data."""

from __future__ import annotations

from typing import Annotated, Any

import typer

from glyphfold.cli.signatures import Command, with_options

# Each option's type, what stands for its value in the help, and the help.
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "label": (str, "COLUMN", "Each row's class: a column's name or number, or a second file."),
    "kind": (str, "KIND", "features (the default), probabilities, kernel, distances or positions."),
    "nominal": (list[str], "COLUMN", "A category, although it holds numbers. Repeat it, or use commas."),
    "ignore": (list[str], "COLUMN", "Shown, but not a feature. Repeat it, or use commas."),
    "keep": (list[str], "COLUMN", "A feature, although it looks like an identifier."),
    "names": (str, "COLUMN", "Each row's name: a column or a file."),
    "group": (str, "COLUMN", "Rows that are not independent, such as a patient's: a column or a file."),
    "pictures": (str, "PATH", "A picture for each row: a .npy or .npz file, or a folder of images."),
    "probabilities": (str, "COLUMNS", "A classifier's output beside the features: columns a,b,c or a file."),
    "predictions": (str, "COLUMN", "Each row's predicted class: a column or a file."),
    "separator": (str, "CHARACTER", "What stands between cells; also 'tab' or 'space'."),
    "decimal": (str, "MARK", "The decimal mark: '.' or ','."),
    "header": (int, "LINE", "The line that names the columns, or 0 for none."),
    "encoding": (str, "NAME", "The text's encoding, such as cp1250."),
    "key": (str, "NAME", "The sheet of a workbook, or the array in an .npz, HDF5 or .h5ad file."),
    "dates": (str, "ORDER", "dmy or mdy, for dates such as 01/02/2024."),
    "missing": (list[str], "TEXT", "A further spelling of a gap, such as -999. May be repeated."),
    "keep_case": (bool, None, "Keep apart categories that differ only in letter case."),
    "sample": (int, "ROWS", "Fit on this many rows, and place the others a block at a time."),
}


def reads_data(command: Command) -> Command:
    """Give a command the reading options. It takes those that were given as one keyword, `reading`."""
    return with_options(command, {name: _annotation(name) for name in _OPTIONS}, "reading")


def _annotation(name: str) -> Any:
    kind, metavar, text = _OPTIONS[name]
    flag = "--" + name.replace("_", "-")
    return Annotated[
        kind | None, typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Reading the data")
    ]
