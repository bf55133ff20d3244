"""`glyphfold new-plugin`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer


def new_plugin(
    kind: Annotated[Literal["embedder", "metric", "criterion"], typer.Argument(help="The kind of plugin.")],
    folder: Annotated[Path, typer.Argument(metavar="NAME", help="The plugin's name, and its new folder.")],
) -> None:
    """Write a small installable package with one working plugin and its tests."""
    from glyphfold.cli.scaffold import write_package

    name = write_package(kind, folder)
    print(f"Wrote the {kind} {name}. To install, test and see it:")
    print(
        f"  cd {shlex.quote(str(folder))}\n  pip install -e '.[test]'\n  pytest\n  glyphfold plugins {name}"
    )
