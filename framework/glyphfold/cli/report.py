"""`glyphfold report`."""

from pathlib import Path
from typing import Annotated

import typer

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import say


def report(
    study: a.StudyFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The HTML file. Default: beside the study.")
    ] = None,
    glyph: Annotated[
        str, typer.Option(help="shape; or picture or text, which show the rows themselves.")
    ] = "shape",
    rows: Annotated[
        bool, typer.Option("--rows", help="List typical rows and doubtful labels, and name rare categories.")
    ] = False,
    regions: Annotated[
        bool | None,
        typer.Option("--regions/--no-regions", help="By default up to 100,000 rows.", show_default=False),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file that is not an earlier report.")
    ] = False,
) -> None:
    """Write a study as one HTML page to send on. It needs no network."""
    import glyphfold
    from glyphfold.report import report as write

    results = glyphfold.open(study)
    output = output or study.with_suffix(".html")
    if remark := write(results, output, glyph=glyph, rows=rows, regions=regions, overwrite=overwrite):
        say(remark)
    say(f"Wrote {output}")
