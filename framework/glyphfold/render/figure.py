"""Moved to `glyphfold.scene`."""

from glyphfold.scene.figure import Figure

__all__ = ["Figure"]
