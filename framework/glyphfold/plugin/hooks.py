"""The whole extension surface: three hooks, found through the entry-point group `glyphfold`."""

from __future__ import annotations

from collections.abc import Iterable

import pluggy

from glyphfold.plugin.contract import Criterion, Embedder, Metric

hookspec = pluggy.HookspecMarker("glyphfold")
hookimpl = pluggy.HookimplMarker("glyphfold")


@hookspec
def glyphfold_embedders() -> Iterable[Embedder]:
    """Ways to give each row a position in two or three dimensions."""
    return ()


@hookspec
def glyphfold_metrics() -> Iterable[Metric]:
    """Ways to measure the distance between rows."""
    return ()


@hookspec
def glyphfold_criteria() -> Iterable[Criterion]:
    """Ways to score a layout."""
    return ()
