"""The drawing choices as options of a command."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any, cast

import typer

from glyphfold.render.choices import Choices


def with_choices(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that takes `**choices` an option for each. One that is not given arrives as None."""
    *own, _ = inspect.signature(command, eval_str=True).parameters.values()
    for choice in fields(Choices):
        flag, typed = choice.name.replace("_", "-"), choice.metadata["typed"]
        spelling = f"--{flag}/--no-{flag}" if typed is bool and choice.default is not False else f"--{flag}"
        option = typer.Option(
            spelling, help=choice.metadata["help"], show_default=False, rich_help_panel="Drawing"
        )
        annotation = Annotated[typed | None, option]  # type: ignore[valid-type]
        own.append(
            inspect.Parameter(
                choice.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    cast(Any, command).__signature__ = inspect.Signature(own)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    return command
