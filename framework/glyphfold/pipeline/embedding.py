"""Running an embedder: choosing the rows that it sees, checking its result, and placing the other rows."""

from __future__ import annotations

import json
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Dataset, is_sparse
from glyphfold.errors import InputError, NotApplicableError, PluginError, blamed_on
from glyphfold.pipeline import collapse
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.workspace import Workspace
from glyphfold.plugin.contract import Embedding, Model
from glyphfold.results import Layout
from glyphfold.runtime.progress import stage
from glyphfold.runtime.threads import as_tasks, blocks
from glyphfold.space import Space
from glyphfold.space.fit import LARGE_CELLS
from glyphfold.space.sampling import stratified

_BLOCK_ROWS = 20_000
_FEW_CELLS = 100_000
_NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class Fitted:
    """A method that has been fitted, and can place rows."""

    recipe: Recipe
    space: Space
    model: Model
    used: Array
    """Whether each axis has any spread. One that has none stays exactly zero for new rows too."""

    def place(self, new: Space, title: str = "") -> Array:
        if self.recipe.embedder.place is None:
            raise NotApplicableError(
                f"{self.recipe.name} cannot place new rows. Embed old and new rows together."
            )
        parts = blocks(len(new), min(_BLOCK_ROWS, max(256, LARGE_CELLS // new.width)))
        found = as_tasks(_place_block, (self, new), parts, title)
        return np.concatenate([np.empty((0, self.recipe.dims)), *found])


def _place_block(shared: tuple[Fitted, Space], rows: slice) -> Array:
    fitted, new = shared[0], shared[1].take(rows)
    assert fitted.recipe.embedder.place is not None
    with blamed_on(f"Placing rows by {fitted.recipe.name}"):
        positions = fitted.recipe.embedder.place(fitted.model, fitted.space, new)
    positions = _checked(positions, len(new), fitted.recipe)
    positions[:, ~fitted.used] = 0
    return positions


def fit(recipe: Recipe, space: Space, first_copy: Array | None) -> tuple[Fitted, Embedding, Array]:
    """Fit to as many of the rows as the method takes. Also returns which rows those were."""
    embedder, chosen = recipe.embedder, np.arange(len(space))
    if embedder.reads_labels and embedder.place:
        chosen = chosen[space.labels >= 0]
    if embedder.distinct_rows and first_copy is not None:
        chosen = chosen[np.sort(np.unique(first_copy[chosen], return_index=True)[1])]
    notes = []
    is_graph = space.source.pairwise and is_sparse(space.source.values)  # a sample would tear it apart
    if embedder.place and embedder.fit_rows and len(chosen) > embedder.fit_rows and not is_graph:
        strata = space.labels[chosen] if embedder.reads_labels else np.zeros(len(chosen), int)
        chosen = chosen[stratified(strata, embedder.fit_rows, np.random.default_rng(recipe.seed))]
        notes.append(f"Fitted on a sample of {len(chosen):,} rows; the others were placed.")
    seen = space if len(chosen) == len(space) else space.take(chosen)
    seen = seen.relabel(seen.categories if embedder.reads_labels else None)
    with blamed_on(f"The embedder {embedder.name}"):
        result = embedder.function(seen, recipe.dims, recipe.seed, **recipe.options)
    result = result if isinstance(result, Embedding) else Embedding(result)
    positions = _checked(result.positions, len(seen), recipe)
    parts = result.model.items() if isinstance(result.model, Mapping) else [(None, None)]
    if not all(isinstance(name, str) and np.asarray(part).dtype.kind in "biuf" for name, part in parts):
        raise PluginError(f"The embedder {embedder.name} gave a model that is not arrays of numbers by name.")
    low, high = np.array([(axis.min(), axis.max()) for axis in positions.T]).T  # far quicker than axis=0
    used = np.maximum(-low, high) > _NEGLIGIBLE * (high - low).max()
    positions[:, ~used] = 0
    result = replace(
        result,
        positions=positions,
        exact=result.exact and not notes,
        notes=(*result.notes, *notes),
    )
    return Fitted(recipe, seen, result.model, used), result, chosen


def lay_out(workspace: Workspace, recipe: Recipe) -> Layout:
    """Every row's position under a recipe."""
    started, embedder, data = time.perf_counter(), recipe.embedder, workspace.data
    workspace.check_needs(embedder)
    if workspace.whole.sample is not None and embedder.place is None:
        raise NotApplicableError("It cannot place new rows, which data larger than memory needs.")
    # An iteration over sparse rows stops well short of rounding, so its result follows their order further.
    in_input_order = embedder.any_order and data.values.size > (
        LARGE_CELLS if is_sparse(data.values) else _FEW_CELLS
    )
    with stage(f"Embedding by {recipe.name}"):
        if in_input_order:
            space, first_copy = workspace.fitted_on(recipe.spec, None), None
            fitted, result, chosen = fit(recipe, space, first_copy)
            in_input_order = fitted.used.any() and not result.tied
        if not in_input_order:
            space, first_copy = workspace.space(recipe.spec), workspace.first_copy
            if not first_copy.any():
                raise InputError(
                    "All rows are equal, so there is nothing to draw. Check which columns were read."
                )
            fitted, result, chosen = fit(recipe, space, first_copy)
        positions = in_slots = _completed(fitted, space, chosen, result.positions, first_copy)
        if not in_input_order:
            positions = in_slots.take(workspace.slots, axis=0)
        if workspace.whole.sample is not None:
            positions = _streamed(fitted, workspace.whole)
            result = replace(result, exact=False, notes=(*result.notes, "Fitted on the rows held in memory."))
        with blamed_on(f"Explaining {recipe.name}"):
            explanation = embedder.explain(result.model, fitted.space) if embedder.explain else None
    collapsed = collapse.has_collapsed(space, in_slots)
    placed_by_rows = embedder.place is not None and not in_input_order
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
        fitted_rows=workspace.order.rows[chosen].astype(np.int32) if placed_by_rows else None,
        centres={name: _padded(np.atleast_2d(at), recipe.dims)[0] for name, at in result.centres.items()},
        explanation=explanation,
        axes=_axis_titles(result.axes, recipe.dims) or (),
        stochastic=embedder.stochastic,
    )


def _axis_titles(titles: tuple[str, ...] | None, dims: int) -> tuple[str, ...] | None:
    """One for each axis, if there are any. An axis that the method did not give has an empty one."""
    return (*map(str, titles), *[""] * dims)[:dims] if titles else titles


def recorded(options: Any) -> dict[str, Any]:
    """Options as JSON values, which a study can hold."""
    return dict(json.loads(json.dumps(dict(options), default=repr)))


def _completed(fitted: Fitted, space: Space, chosen: Array, found: Array, first_copy: Array | None) -> Array:
    """Positions for every slot: as fitted, as those of an equal row, or placed."""
    embedder, slots = fitted.recipe.embedder, np.arange(len(space))
    twin = first_copy if first_copy is not None and (embedder.place or embedder.distinct_rows) else slots
    if len(chosen) == len(space) and np.array_equal(twin, slots):
        return found
    positions = np.full((len(space), fitted.recipe.dims), np.nan)
    positions[twin[chosen]] = found
    if len(rest := np.flatnonzero(np.isnan(positions[:, 0]) & (twin == slots))):
        positions[rest] = fitted.place(
            space.take(rest).relabel(None), f"Placing rows by {fitted.recipe.name}"
        )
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
