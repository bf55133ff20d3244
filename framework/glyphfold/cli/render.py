"""`glyphfold render`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import glyphfold
from glyphfold.cli import arguments as a
from glyphfold.cli.drawing import with_choices
from glyphfold.cli.printing import say


@with_choices
def render(
    study: a.StudyFile,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="The picture: .png, .jpg, .tiff, .webp, .svg, .pdf, or .gif to turn it."
        ),
    ],
    choices: dict[str, Any],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file that Glyphfold did not write.")
    ] = False,
) -> None:
    """Draw a study's layouts into a picture. No display is needed."""
    glyphfold.open(study).render(output, overwrite=overwrite, **choices)
    say(f"Wrote {output}")
