"""The drawing choices as options of a command."""

from __future__ import annotations

from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from glyphfold.cli.signatures import Command, with_options
from glyphfold.scene.choices import Choices


def with_choices(command: Command) -> Command:
    """Give a command an option for each choice. It takes those that were given as one keyword, `choices`."""
    return with_options(command, {choice.name: _annotation(choice) for choice in fields(Choices)}, "choices")


def _annotation(choice: Field[Any]) -> Any:
    flag, typed = choice.name.replace("_", "-"), choice.metadata["typed"]
    spelling = f"--{flag}/--no-{flag}" if typed is bool and choice.default is not False else f"--{flag}"
    option = typer.Option(
        spelling, help=choice.metadata["help"], show_default=False, rich_help_panel="Drawing"
    )
    return Annotated[typed | None, option]
