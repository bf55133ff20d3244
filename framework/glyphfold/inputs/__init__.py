"""Reading data as people save it. docs/inputs.md describes the rules."""

from glyphfold.inputs import allocator as allocator
from glyphfold.inputs.conforming import conform
from glyphfold.inputs.groups import looks_like_group
from glyphfold.inputs.layouts import read_positions, stored_layouts
from glyphfold.inputs.loading import load

__all__ = ["conform", "load", "looks_like_group", "read_positions", "stored_layouts"]
