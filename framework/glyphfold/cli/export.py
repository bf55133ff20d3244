"""`glyphfold export`."""

from pathlib import Path
from typing import Annotated

import typer

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import say


def export(
    study: a.StudyFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write; for partiview, a folder.")
    ],
    to: Annotated[
        str | None, typer.Option(help="csv, parquet or partiview. Default: from the suffix.")
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option(help="One layout, with its scores for each row. Default: all; for partiview, the best."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file that is not an earlier export.")
    ] = False,
) -> None:
    """Write a study's positions for other programs."""
    from glyphfold import store
    from glyphfold.export import export as write

    written = write(store.read(study), output, to=to, layout=layout, overwrite=overwrite)
    say(f"Wrote {written}")
