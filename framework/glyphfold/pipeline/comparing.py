"""A whole comparison: which layouts to make, and which scores are still missing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from glyphfold.contract import Embedder
from glyphfold.errors import GlyphfoldError, InputError, NotApplicableError, blamed_on
from glyphfold.merging import free_name
from glyphfold.options import parse_spec, write_spec
from glyphfold.parallel import as_tasks
from glyphfold.pipeline import collapse
from glyphfold.pipeline.embedding import lay_out
from glyphfold.pipeline.judges import Judge
from glyphfold.pipeline.placing import placeable
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.scoring import Subject, any_read_labels, score_fairly
from glyphfold.pipeline.workspace import Reading, Workspace
from glyphfold.registry import registry
from glyphfold.results import ORIGINAL, Layout, Results, Score

Named = Sequence[tuple[str | None, Any]]
"""Methods or layouts, each with the name that the user gave it, if any."""


def is_positions(thing: Any) -> bool:
    return isinstance(thing, Layout | PathLike) or hasattr(thing, "shape")


def brought_layout(workspace: Workspace, name: str | None, source: Any) -> Layout:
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
    positions = source.positions if source.method else np.asarray(source.positions, float)
    layout: Layout = replace(source, name=name or source.name, positions=positions)
    if positions.ndim != 2 or len(positions) != len(workspace.whole):
        raise InputError(
            f"The layout {layout.name!r} has the shape {positions.shape}, and the data has "
            f"{len(workspace.whole):,} rows. Give a position for each row, in the data's order."
        )
    if not (finite := np.isfinite(positions)).all():
        row = finite.all(axis=1).argmin() + 1
        raise InputError(f"The layout {layout.name!r} has a gap or an infinity in row {row}.")
    return layout


def add_brought(results: Results, workspace: Workspace, layouts: Iterable[Layout]) -> None:
    for layout in layouts:
        if layout.dims not in (2, 3):
            results.failures[layout.name] = f"It has {layout.dims} columns, and a layout has 2 or 3."
            continue
        positions = workspace.resident(layout.positions)
        space = workspace.space(workspace.reading)
        if not layout.collapsed and collapse.has_collapsed(space, positions[workspace.rows_for(positions)]):
            layout = replace(layout, collapsed=True, notes=(*layout.notes, collapse.NOTE))
        name = free_name(layout.name, {ORIGINAL, *results.layouts})
        results.layouts[name] = replace(layout, name=name)


def plan(
    results: Results,
    workspace: Workspace,
    methods: Named | None,
    readings: Sequence[Reading],
    dims: int | None,
) -> list[Recipe]:
    """A recipe for each method under each reading that makes a difference to it."""
    recipes: dict[str, Recipe] = {}
    for name, method in _suited(results, workspace) if methods is None else methods:
        method, settings = method if isinstance(method, tuple) else (method, {})
        own = Recipe.of(method, workspace.reading, dims, results.seed, settings)
        pinned = {*settings, *(parse_spec(method)[1] if isinstance(method, str) else ())}
        pinned |= set() if own.embedder.uses_metric else {"metric"}
        variants = (
            {k: v for k, v in r.differences(workspace.reading).items() if k not in pinned} for r in readings
        )
        for varied in {str(variant): variant for variant in variants}.values():
            recipe = Recipe.of(method, workspace.reading, dims, results.seed, {**settings, **varied})
            wished = write_spec(name, varied) if name else recipe.name
            if recipes.get(wished) != recipe:
                recipe = replace(recipe, name=free_name(wished, {ORIGINAL, *recipes, *results.layouts}))
                workspace.require(recipe.reading)
                recipes[recipe.name] = recipe
    return list(recipes.values())


def add_layouts(results: Results, workspace: Workspace, recipes: Sequence[Recipe], named: bool) -> None:
    """Make each layout. One that fails is reported, and costs only itself."""
    for recipe, made in zip(recipes, as_tasks(_attempt, workspace, recipes, threads=False), strict=True):
        if isinstance(made, Layout):
            results.layouts[recipe.name] = placeable(made, workspace.whole, recipe)
        else:
            suits = named or not isinstance(made, NotApplicableError)
            (results.failures if suits else results.left_out)[recipe.name] = str(made)
    if not results.layouts and (reasons := results.failures or (results.left_out if recipes else {})):
        said: dict[str, list[str]] = {}
        for name, reason in reasons.items():
            said.setdefault(reason, []).append(name)
        listed = "\n".join(f"{', '.join(names)}: {reason}" for reason, names in said.items())
        raise InputError(f"No layout could be made.\n{listed}")


def add_scores(
    results: Results,
    workspace: Workspace,
    judges: Sequence[Judge],
    readings: Sequence[Reading] = (),
    *,
    named: bool,
    exact: bool,
) -> int:
    """Compute the scores that the results lack, and return how many."""
    subjects: dict[str, Subject] = dict(results.layouts)
    for name in {score.layout for score in results.scores} - subjects.keys():
        subjects[name] = workspace.reading._replace(**parse_spec(name)[1])
    for reading in readings or [workspace.reading]:
        subjects[write_spec(ORIGINAL, reading.differences(workspace.reading))] = reading
    have = {(score.layout, score.criterion): score for score in results.scores}
    holding = any_read_labels(workspace, subjects)
    wanted: dict[str, list[Judge]] = {name: [] for name in subjects}
    for judge in judges:
        names = [n for n, s in subjects.items() if isinstance(s, Layout) or not judge.criterion.needs_layout]
        try:
            workspace.check_needs(judge.criterion)
        except NotApplicableError as error:
            if named:
                have |= {
                    (n, judge.name): replace(judge.blank(n), error=str(error), ranked=False) for n in names
                }
            else:
                results.left_out[judge.name] = str(error)
            continue
        for name in names:
            if _lacking(have.get((name, judge.name)), judge, holding, exact):
                wanted[name].append(judge)
    fresh = []
    if any(wanted.values()):
        workspace.require(workspace.reading)
        fresh = score_fairly(workspace, subjects, wanted, results.seed, exact)
    have |= {(score.layout, score.criterion): score for score in fresh}
    places = {name: place for place, name in enumerate(subjects)}
    results.scores = sorted(have.values(), key=lambda score: (places[score.layout], score.priority))
    return len(fresh)


def _lacking(score: Score | None, judge: Judge, holding: bool, exact: bool) -> bool:
    if score is None or score.error or (exact and not score.exact):
        return True
    return holding and judge.criterion.reads_labels and not score.held_out


def _attempt(workspace: Workspace, recipe: Recipe) -> Layout | GlyphfoldError:
    try:
        with blamed_on(recipe.name):
            return lay_out(workspace, recipe)
    except GlyphfoldError as error:
        return error


def _suited(results: Results, workspace: Workspace) -> Named:
    """The embedders that suit the input and its size. The others are noted, with the reason."""
    space, suited = workspace.space(workspace.reading), []
    for embedder in registry().all(Embedder):
        try:
            workspace.check_needs(embedder)
            if workspace.data.kind == "positions" and results.layouts:
                raise NotApplicableError("The data is a finished layout already.")
            with blamed_on(f"The embedder {embedder.name}"):
                if embedder.unsuited and (reason := embedder.unsuited(space)):
                    raise NotApplicableError(reason)
            Recipe.of(embedder, workspace.reading, None, 0, {})  # it may have an option with no default
            suited.append((None, embedder))
        except GlyphfoldError as error:
            results.left_out[embedder.name] = str(error)
    return suited


def named_items(given: Any) -> Named:
    """One thing, a list of things, or a mapping from names to things, as (name, thing) pairs."""
    if isinstance(given, Mapping):
        return [(str(name), thing) for name, thing in given.items()]
    one = not isinstance(given, list | tuple) or (len(given) == 2 and isinstance(given[1], Mapping))
    return [(None, given)] if one else [(None, thing) for thing in given]
