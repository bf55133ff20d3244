"""Placing new rows in a finished layout, from what the study holds of it."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.pipeline.embedding import Fitted
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.workspace import Workspace
from glyphfold.plugin.registry import registry
from glyphfold.results import Layout
from glyphfold.results.merging import with_gradations


def placeable(layout: Layout, data: Dataset, recipe: Recipe | None = None) -> Layout:
    """The layout, with a `transform` that works. `recipe` is given for one that was just made."""
    if recipe is not None:
        layout = replace(layout, plugin=registry().origin(recipe.embedder))
    if not layout.method:
        return layout
    placed = copy(layout)  # `replace` would read a large study's positions from its file
    vars(placed)["placer"] = Placer(layout, data, recipe)
    return placed


class Placer:
    """It does nothing until it is called, so opening a study loads no plugin."""

    def __init__(self, layout: Layout, data: Dataset, recipe: Recipe | None) -> None:
        self._layout, self.recipe = layout, recipe
        self._data = with_gradations(data, layout.gradations)

    def __call__(self, new_rows: Any) -> Array:
        from glyphfold.inputs import conform

        fitted = self._fitted
        return fitted.place(fitted.space.admit(conform(new_rows, self._data)), "Placing rows")

    @cached_property
    def _fitted(self) -> Fitted:
        layout, workspace = self._layout, Workspace(self._data)
        recipe, rows = self.recipe or Recipe.behind(layout), layout.fitted_rows
        if rows is None or layout.set_aside is not None:
            space = workspace.fitted_on(recipe.spec, None if rows is None else np.asarray(rows, np.int64))
        else:
            space = workspace.space(recipe.spec).admit(workspace.data, np.asarray(rows, np.int64))
        labels = workspace.data.labels if recipe.embedder.reads_labels else None
        space = space.relabel(labels.take(rows) if labels and rows is not None else labels)
        return Fitted(
            recipe, space, layout.model, np.asarray(workspace.resident(layout.positions).any(axis=0))
        )
