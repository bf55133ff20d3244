"""glyphfold view"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import glyphfold
from glyphfold.cli.drawing import with_choices


@with_choices
def view(
    study: Annotated[Path, typer.Argument(help="The study to explore.")], choices: dict[str, Any]
) -> None:
    """Explore a study in a window."""
    glyphfold.open(study).view(**choices)
