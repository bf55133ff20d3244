"""glyphfold render"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import glyphfold
from glyphfold.cli.drawing import with_choices


@with_choices
def render(
    study: Annotated[Path, typer.Argument(help="The study to draw.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="The picture: .png, .jpg, .tiff, .webp, .pdf, or .gif for a turntable."
        ),
    ],
    choices: dict[str, Any],
) -> None:
    """Draw a study's layouts into a picture. No display is needed."""
    glyphfold.open(study).render(output, **choices)
    typer.echo(f"Wrote {output}", err=True)
