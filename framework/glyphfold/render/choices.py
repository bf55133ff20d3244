"""Moved to `glyphfold.scene`."""

from glyphfold.scene.choices import Choices

__all__ = ["Choices"]
