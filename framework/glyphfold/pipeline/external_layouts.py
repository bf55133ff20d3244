"""Layouts that the user made elsewhere."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from glyphfold.errors import InputError
from glyphfold.pipeline import collapse
from glyphfold.pipeline.workspace import Workspace
from glyphfold.results import ORIGINAL, Layout, Results
from glyphfold.results.merging import free_name


def is_positions(thing: Any) -> bool:
    return isinstance(thing, Layout | PathLike) or hasattr(thing, "shape")


def external_layout(workspace: Workspace, name: str | None, source: Any) -> Layout:
    """Positions that the user made elsewhere: a `Layout`, an array or a file."""
    from glyphfold.inputs import read_positions

    if not isinstance(source, Layout):
        own_name = Path(source).stem if isinstance(source, str | PathLike) else "layout"
        wide = (
            len(getattr(source, "shape", ())) == 2 and source.shape[1] > 3
        )  # it can be scored, if not drawn
        numeric = wide and np.asarray(source).dtype.kind in "iuf"
        read, notes = (source, []) if numeric else read_positions(source, workspace.whole)
        source = Layout(own_name, read, notes=tuple(notes))
    positions = source.positions
    if not source.method or positions.flags.writeable:  # the caller may change its array later
        positions = np.array(positions, None if source.method else float)
    layout: Layout = replace(source, name=name or source.name, positions=positions)
    if positions.ndim != 2 or len(positions) != len(workspace.whole):
        raise InputError(
            f"The layout {layout.name!r} has the shape {positions.shape}, and the data has "
            f"{len(workspace.whole):,} rows. Give a position for each row, in the data's order."
        )
    if not (finite := np.isfinite(positions)).all():
        row = finite.all(axis=1).argmin()
        raise InputError(f"The layout {layout.name!r} has a gap or an infinity in row {row}.")
    return layout


def add_external_layouts(results: Results, workspace: Workspace, layouts: Iterable[Layout]) -> None:
    for layout in layouts:
        if layout.dims not in (2, 3):
            results.failures[layout.name] = f"It has {layout.dims} columns, and a layout has 2 or 3."
            continue
        positions = workspace.resident(layout.positions)
        space = workspace.space(workspace.spec)
        if not layout.collapsed and collapse.has_collapsed(space, positions[workspace.rows_for(positions)]):
            layout = replace(layout, collapsed=True, notes=(*layout.notes, collapse.NOTE))
        name = free_name(layout.name, {ORIGINAL, *results.layouts})
        results.layouts[name] = replace(layout, name=name)
