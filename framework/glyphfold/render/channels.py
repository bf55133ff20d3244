"""Moved to `glyphfold.scene`."""

from glyphfold.scene.channels import Channels

__all__ = ["Channels"]
