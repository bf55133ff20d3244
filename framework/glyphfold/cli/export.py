"""`glyphfold export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def export(
    study: Annotated[Path, typer.Argument(help="A study file.")],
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
    print(f"Wrote {written}", file=sys.stderr)
