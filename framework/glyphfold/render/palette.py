"""Moved to `glyphfold.scene`."""

from glyphfold.scene.palette import UNLABELLED, class_colors, named_colors

__all__ = ["UNLABELLED", "class_colors", "named_colors"]
