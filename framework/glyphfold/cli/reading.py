"""The options of `glyphfold.load`, for every command that reads data."""

from __future__ import annotations

from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from glyphfold.cli.signatures import Command, with_options
from glyphfold.inputs.options import Options


def reads_data(command: Command) -> Command:
    """Give a command the reading options. It takes those that were given as one keyword, `reading`."""
    return with_options(command, {about.name: _annotation(about) for about in fields(Options)}, "reading")


def _annotation(about: Field[Any]) -> Any:
    declared = about.metadata
    flag = typer.Option(
        "--" + about.name.replace("_", "-"),
        metavar=declared["metavar"],
        help=declared["help"] + " May be repeated." * (about.default == ()),
        rich_help_panel="Reading the data",
    )
    return Annotated[declared["type"] | None, flag]
