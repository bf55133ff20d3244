"""`glyphfold view`."""

from __future__ import annotations

from typing import Any

import glyphfold
from glyphfold.cli import arguments as a
from glyphfold.cli.drawing import with_choices


@with_choices
def view(study: a.StudyFile, choices: dict[str, Any]) -> None:
    """Explore a study in a window."""
    glyphfold.open(study).view(**choices)
