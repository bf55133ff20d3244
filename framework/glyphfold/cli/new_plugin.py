"""`glyphfold new-plugin`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from glyphfold.runtime.shell import command_text


def new_plugin(
    kind: Annotated[Literal["embedder", "metric", "criterion"], typer.Argument(help="The kind of plugin.")],
    folder: Annotated[Path, typer.Argument(metavar="NAME", help="The plugin's name, and its new folder.")],
) -> None:
    """Write a small installable package with one working plugin and its tests."""
    from glyphfold.cli.scaffold import write_package

    name = write_package(kind, folder)
    print(f"Wrote the {kind} {name}. To install, test and see it:")
    install = ["pip", "install", "-e", ".[test]"]
    for words in (["cd", folder], install, ["pytest"], ["glyphfold", "plugins", name]):
        print(f"  {command_text(words)}")
