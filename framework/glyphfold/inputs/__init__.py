"""Reading data as people save it. docs/inputs.md describes the rules."""

from glyphfold.inputs import allocator as allocator
from glyphfold.inputs.conforming import conform
from glyphfold.inputs.layouts import read_positions, stored_layouts
from glyphfold.inputs.loading import load

__all__ = ["conform", "load", "read_positions", "stored_layouts"]
