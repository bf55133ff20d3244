"""Reading data as people save it. docs/inputs.md describes the rules.

`formats` turns a source into a `Table`, `matrices` and `columns` decide what its cells mean, `joining`
matches second sources to its rows, and `loading` makes a `Dataset` of it all.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glyphfold.inputs import allocator as allocator
from glyphfold.inputs.options import split_options

if TYPE_CHECKING:
    from glyphfold.inputs.columns.groups import looks_like_group
    from glyphfold.inputs.layouts import read_positions, stored_layouts
    from glyphfold.inputs.loading import load
    from glyphfold.inputs.new_rows import conform

__all__ = ["conform", "load", "looks_like_group", "read_positions", "split_options", "stored_layouts"]

# Imported on first use, so that the command line can list the options without importing Arrow.
_HOMES = {
    "conform": "new_rows",
    "load": "loading",
    "looks_like_group": "columns.groups",
    "read_positions": "layouts",
    "stored_layouts": "layouts",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
