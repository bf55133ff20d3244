"""Which layouts a comparison makes, and what becomes of a method that fails."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from glyphfold.errors import GlyphfoldError, InputError, NotApplicableError, blamed_on
from glyphfold.pipeline.embedding import lay_out
from glyphfold.pipeline.needs import check_needs
from glyphfold.pipeline.placing import placeable
from glyphfold.pipeline.recipes import Recipe
from glyphfold.pipeline.workspace import DistanceSpec, Workspace
from glyphfold.plugin.contract import Embedder
from glyphfold.plugin.registry import registry
from glyphfold.results import ORIGINAL, Layout, Results
from glyphfold.results.merging import free_name
from glyphfold.results.names import parse_spec, write_spec
from glyphfold.runtime.threads import as_tasks

Named = Sequence[tuple[str | None, Any]]
"""Methods or layouts, each with the name that the user gave it, if any."""


def named_items(given: Any) -> Named:
    """One thing, a list of things, or a mapping from names to things, as (name, thing) pairs."""
    if isinstance(given, Mapping):
        return [(str(name), thing) for name, thing in given.items()]
    one = not isinstance(given, list | tuple) or (len(given) == 2 and isinstance(given[1], Mapping))
    return [(None, given)] if one else [(None, thing) for thing in given]


def plan(
    results: Results,
    workspace: Workspace,
    methods: Named | None,
    specs: Sequence[DistanceSpec],
    dims: int | None,
) -> list[Recipe]:
    """A recipe for each method under each metric and feature space that makes a difference to it."""
    recipes: dict[str, Recipe] = {}
    for name, method in _suited(results, workspace) if methods is None else methods:
        method, settings = method if isinstance(method, tuple) else (method, {})
        own = Recipe.of(method, workspace.spec, dims, results.seed, settings)
        if own.dims == 1:
            raise InputError("In a study dims must be 2 or 3. For one axis, call gf.embed or gf.Estimator.")
        pinned = {*settings, *(parse_spec(method)[1] if isinstance(method, str) else ())}
        pinned |= set() if own.embedder.uses_metric else {"metric"}
        variants = (
            {k: v for k, v in r.differences(workspace.spec).items() if k not in pinned} for r in specs
        )
        for varied in {str(variant): variant for variant in variants}.values():
            recipe = Recipe.of(method, workspace.spec, dims, results.seed, {**settings, **varied})
            wished = write_spec(name, varied) if name else recipe.name
            if recipes.get(wished) != recipe:
                recipe = replace(recipe, name=free_name(wished, {ORIGINAL, *recipes, *results.layouts}))
                workspace.require(recipe.spec)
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
        raise no_layout("No layout could be made.", reasons)


def no_layout(heading: str, reasons: Mapping[str, str]) -> InputError:
    """An error that gives each reason once, with the methods that it holds for."""
    said: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        said.setdefault(reason, []).append(name)
    return InputError("\n".join([heading, *(f"{', '.join(names)}: {why}" for why, names in said.items())]))


def _attempt(workspace: Workspace, recipe: Recipe) -> Layout | GlyphfoldError:
    try:
        with blamed_on(recipe.name):
            return lay_out(workspace, recipe)
    except GlyphfoldError as error:
        return error


def _suited(results: Results, workspace: Workspace) -> Named:
    """The embedders that suit the input and its size. The others are noted, with the reason."""
    space, suited = workspace.space(workspace.spec), []
    for embedder in registry().all(Embedder):
        try:
            check_needs(embedder, workspace.data)
            if workspace.data.kind == "positions" and results.layouts:
                raise NotApplicableError("The data is a finished layout already.")
            with blamed_on(f"The embedder {embedder.name}"):
                if embedder.unsuited and (reason := embedder.unsuited(space)):
                    raise NotApplicableError(reason)
            Recipe.of(embedder, workspace.spec, None, 0, {})  # it may have an option with no default
            suited.append((None, embedder))
        except GlyphfoldError as error:
            results.left_out[embedder.name] = str(error)
    return suited
