"""Running an embedder: choosing the rows that it sees, checking its result, and placing the other rows."""

from __future__ import annotations

import json
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.errors import InputError, NotApplicableError, PluginError, blamed_on
from glyphfold.pipeline import collapse
from glyphfold.pipeline.needs import check_needs
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.selection import Selection, select, subset
from glyphfold.pipeline.workspace import Workspace
from glyphfold.plugin.contract import Embedding, Model
from glyphfold.results import Layout
from glyphfold.runtime.progress import stage
from glyphfold.runtime.threads import as_tasks, blocks
from glyphfold.space import Space
from glyphfold.space.fit import LARGE_CELLS
from glyphfold.space.wild import under_fit_of

_BLOCK_ROWS = 20_000
_NEGLIGIBLE = 1e-14


@dataclass(frozen=True)
class Fitted:
    """A method that has been fitted, and can place rows."""

    recipe: Recipe
    space: Space
    model: Model
    used: Array
    """Whether each axis has any spread. One that has none stays exactly zero for new rows too."""

    def place(self, new: Space, title: str = "", *, share: bool = False) -> Array:
        """With `share`, the blocks of `new` are kept, and so is what the method works out about them."""
        if self.recipe.embedder.place is None:
            raise NotApplicableError(
                f"{self.recipe.name} cannot place new rows. Embed old and new rows together."
            )
        new = under_fit_of(self.space, new)
        parts = blocks(len(new), min(_BLOCK_ROWS, max(256, LARGE_CELLS // new.width)))
        found = as_tasks(_place_block, (self, new, share), parts, title)
        return np.concatenate([np.empty((0, self.recipe.dims)), *found])


def _place_block(job: tuple[Fitted, Space, bool], rows: slice) -> Array:
    fitted, whole, share = job
    new = whole.shared(("block", rows.start), lambda: whole.take(rows)) if share else whole.take(rows)
    assert fitted.recipe.embedder.place is not None
    with blamed_on(f"Placing rows by {fitted.recipe.name}"):
        positions = fitted.recipe.embedder.place(fitted.model, fitted.space, new)
    positions = _checked(positions, len(new), fitted.recipe)
    positions[:, ~fitted.used] = 0
    return positions


def fit(recipe: Recipe, space: Space, first_copy: Array | None) -> tuple[Fitted, Embedding, Selection]:
    """Fit to as many of the rows as the method takes. Also returns which rows those were."""
    embedder, chosen = recipe.embedder, select(recipe, space, first_copy)
    with blamed_on(f"The embedder {embedder.name}"):
        result = embedder.function(chosen.space, recipe.dims, recipe.seed, **recipe.options)
    result = result if isinstance(result, Embedding) else Embedding(result)
    positions = _checked(result.positions, len(chosen.rows), recipe)
    parts = result.model.items() if isinstance(result.model, Mapping) else [(None, None)]
    if not all(isinstance(name, str) and np.asarray(part).dtype.kind in "biuf" for name, part in parts):
        raise PluginError(f"The embedder {embedder.name} gave a model that is not arrays of numbers by name.")
    low, high = np.array([(axis.min(), axis.max()) for axis in positions.T]).T  # far quicker than axis=0
    used = np.maximum(-low, high) > _NEGLIGIBLE * (high - low).max()
    positions[:, ~used] = 0
    notes = [*result.notes]
    if chosen.sampled:
        notes.append(f"Fitted on a sample of {len(chosen.rows):,} rows; the others were placed.")
    if len(chosen.wild):
        notes.append(f"Rows with a wild cell, placed after the fit: {len(chosen.wild):,}.")
    result = replace(
        result, positions=positions, exact=result.exact and not chosen.sampled, notes=tuple(notes)
    )
    return Fitted(recipe, chosen.space, result.model, used), result, chosen


def lay_out(workspace: Workspace, recipe: Recipe) -> Layout:
    """Every row's position under a recipe."""
    started, embedder, data = time.perf_counter(), recipe.embedder, workspace.data
    check_needs(embedder, data)
    if workspace.whole.sample is not None and embedder.place is None:
        raise NotApplicableError("It cannot place new rows, which data larger than memory needs.")
    with stage(f"Embedding by {recipe.name}"):
        space, first_copy = workspace.space(recipe.spec), workspace.first_copy
        if not first_copy.any():
            raise InputError(
                "All rows are equal, so there is nothing to draw. Check which columns were read."
            )
        fitted, result, chosen = fit(recipe, space, first_copy)
        positions = _completed(fitted, space, chosen.rows, result.positions, first_copy)
        shown = (fitted.space, result.positions) if len(chosen.wild) else (space, positions)
        collapsed = collapse.has_collapsed(*shown)
        positions = workspace.order.restored(positions)
        if workspace.whole.sample is not None:
            positions = _streamed(fitted, workspace.whole)
            result = replace(result, exact=False, notes=(*result.notes, "Fitted on the rows held in memory."))
        with blamed_on(f"Explaining {recipe.name}"):
            explanation = embedder.explain(result.model, fitted.space) if embedder.explain else None
    return Layout(
        recipe.name,
        positions,
        method=embedder.name,
        options=recorded(recipe.options),
        seed=recipe.seed,
        metric=recipe.spec.metric,
        space=recipe.spec.space,
        supervised=embedder.reads_labels or workspace.reads_labels(recipe.spec),
        exact=result.exact,
        collapsed=collapsed,
        notes=(*result.notes, *_remarks(recipe, data, fitted.used, collapsed)),
        seconds=time.perf_counter() - started,
        model=result.model,
        fitted_rows=workspace.order.rows[chosen.rows].astype(np.int32) if embedder.place else None,
        set_aside=np.sort(workspace.order.rows[chosen.wild]) if len(chosen.wild) else None,
        centres={name: _padded(np.atleast_2d(at), recipe.dims)[0] for name, at in result.centres.items()},
        explanation=explanation,
        axes=_axis_titles(result.axes, recipe.dims),
        stochastic=embedder.stochastic,
    )


def _axis_titles(titles: tuple[str, ...] | None, dims: int) -> tuple[str, ...] | None:
    """One for each axis, if there are any. An axis that the method did not give has an empty one."""
    return (*map(str, titles), *[""] * dims)[:dims] if titles else titles


def recorded(options: Any) -> dict[str, Any]:
    """Options as JSON values, which a study can hold."""
    return dict(json.loads(json.dumps(dict(options), default=repr)))


def _completed(fitted: Fitted, space: Space, chosen: Array, found: Array, first_copy: Array) -> Array:
    """Positions for every row of the space: as fitted, as those of an equal row, or placed."""
    embedder, every = fitted.recipe.embedder, np.arange(len(space))
    twin = first_copy if embedder.place or embedder.distinct_rows else every
    if len(chosen) == len(space) and np.array_equal(twin, every):
        return found
    positions = np.full((len(space), fitted.recipe.dims), np.nan)
    positions[twin[chosen]] = found
    if len(rest := np.flatnonzero(np.isnan(positions[:, 0]) & (twin == every))):
        others, title = subset(space, rest, embedder), f"Placing rows by {fitted.recipe.name}"
        positions[rest] = fitted.place(others, title, share=embedder.uses_metric)
    return positions.take(twin, axis=0)


def _streamed(fitted: Fitted, whole: Dataset) -> Array:
    """Place data larger than memory, block by block, into an unnamed temporary file."""
    if not whole.parts:
        raise InputError("The study holds only a sample of this data. Embed it from its own file again.")
    with tempfile.TemporaryFile() as file:
        for block in as_tasks(_place_part, fitted, whole.parts, f"Placing rows by {fitted.recipe.name}"):
            file.write(block.tobytes())
        file.flush()
        return np.memmap(file, np.float32, "r", shape=(len(whole), fitted.recipe.dims))


def _place_part(fitted: Fitted, read: Any) -> Array:
    return fitted.place(fitted.space.admit_values(read())).astype(np.float32)


def _remarks(recipe: Recipe, data: Dataset, used: Array, collapsed: bool) -> list[str]:
    remarks = [collapse.NOTE] if collapsed else []
    if used.any() and not used.all():
        remarks.append(f"It has only {used.sum()} of {recipe.dims} axes; the rest is zero.")
    if not recipe.embedder.uses_metric and not data.pairwise and recipe.spec.metric != "euclidean":
        remarks.append(f"It is not built on distances, so it could not use the metric {recipe.spec.metric}.")
    return remarks


def _checked(result: Any, rows: int, recipe: Recipe) -> Array:
    blame = f"The embedder {recipe.embedder.name} gave"
    positions = np.asarray(result)
    if positions.dtype.kind not in "biuf":
        raise PluginError(f"{blame} a {type(result).__name__} where an array of real positions was due.")
    if positions.ndim != 2 or len(positions) != rows or positions.shape[1] > recipe.dims:
        raise PluginError(
            f"{blame} positions of shape {positions.shape} where {(rows, recipe.dims)} was due."
        )
    if not np.isfinite(positions).all():
        raise PluginError(f"{blame} positions that are NaN or infinite.")
    return _padded(positions, recipe.dims)


def _padded(positions: Array, dims: int) -> Array:
    padded = np.zeros((len(positions), dims))
    padded[:, : positions.shape[1]] = positions
    return padded
