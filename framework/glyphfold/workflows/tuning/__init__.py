"""Searching methods and their options for the layout that is best by one criterion."""

from __future__ import annotations

from contextlib import suppress
from numbers import Integral
from typing import Any

from glyphfold.analysis.cautions import cautions
from glyphfold.errors import InputError, NotApplicableError
from glyphfold.inputs import load, split_options
from glyphfold.pipeline.cluster import on_cluster
from glyphfold.pipeline.needs import check_needs
from glyphfold.pipeline.placing import placeable
from glyphfold.pipeline.planning import add_layouts, named_items, no_layout, plan
from glyphfold.pipeline.recipes import checked_seed
from glyphfold.pipeline.workspace import Workspace
from glyphfold.plugin.contract import Criterion, Descriptor, Metric
from glyphfold.plugin.registry import registry
from glyphfold.results.names import parse_spec
from glyphfold.scoring.criteria import BoundCriterion, bind_criteria
from glyphfold.scoring.updating import add_scores
from glyphfold.study import Study
from glyphfold.workflows.tuning.search import Search


def tune(
    data: Any,
    methods: Any = None,
    criterion: str | Criterion = "rnx-auc",
    trials: int = 40,
    dims: int = 2,
    seed: int = 0,
    *,
    client: Any = None,
    **options: Any,
) -> Study:
    """Search for the method and options that are best by one criterion. The study's `best` is the winner.

    `methods`, `client` and `options` are as for `compare`; an option that a method's name sets is not
    searched. Each method's default is tried first, and counts toward `trials`. The study holds the winner,
    each method's best and each default, with every score, and `trials`. Ctrl-C keeps the best so far.
    """
    if isinstance(trials, bool) or not isinstance(trials, Integral) or trials < 1:
        raise InputError(f"trials must be a whole number of at least 1, not {trials!r}.")
    reading, options = split_options(options)
    workspace = Workspace(load(data, **reading))
    study = Study(workspace.whole, seed=checked_seed(seed))
    goal, criteria = _criteria(criterion, options, workspace)
    recipes = plan(
        study, workspace, None if methods is None else named_items(methods), [workspace.spec], dims
    )
    if not recipes:
        raise InputError("There is no method to tune. Name one; `glyphfold plugins` lists them.")
    search = Search(workspace, recipes, goal, study.seed)
    specs = {workspace.spec, *(recipe.spec for recipe in recipes)}
    metrics = [registry().find(Metric, parse_spec(spec.metric)[0]) for spec in specs]
    with on_cluster(client, [*metrics, *(r.embedder for r in recipes), *(c.criterion for c in criteria)]):
        stopped = False
        try:
            search.run(int(trials))
        except KeyboardInterrupt:
            if not (stopped := bool(search.ranked(search.tried))):
                raise
        try:
            _add_finalists(study, search, named=methods is not None, stopped=stopped)
            add_scores(study, workspace, criteria, named=False, exact=False, unseen=search.unseen)
        except KeyboardInterrupt:
            if not (stopped := study.winner in study.layouts):
                raise
    study.cautions = cautions(workspace)
    if stopped:
        study.cautions.append(f"It was stopped after {len(search.tried)} trials, and holds the best so far.")
    settings = {"methods": methods, "criterion": goal.name, "trials": trials, "dims": dims, "seed": seed}
    study.commands.append(_call(study, settings | options))
    return study


def _criteria(
    criterion: str | Criterion, options: dict[str, Any], workspace: Workspace
) -> tuple[BoundCriterion, list[BoundCriterion]]:
    """The criterion to search by, and all those that score the study."""
    criteria = bind_criteria([criterion, *registry().all(Criterion)], options)
    try:
        check_needs(criteria[0].criterion, workspace.data)
    except NotApplicableError as error:
        raise NotApplicableError(f"{criteria[0].name} does not apply. {error}") from None
    return criteria[0], criteria


def _add_finalists(study: Study, search: Search, *, named: bool, stopped: bool) -> None:
    """Their layouts of every row. After Ctrl-C, only the winner's is made if the search has not made it."""
    workspace, every = search.workspace, (*search.tried, *search.checked)
    study.trials = [found.trial for found in every]
    if not search.ranked(search.tried):
        raise no_layout("No trial gave a score.", {found.setting.name: found.trial.error for found in every})
    for found in search.tried:
        if found.layout is None and not found.setting.changes:
            unsuited = not named and isinstance(found.error, NotApplicableError)
            (study.left_out if unsuited else study.failures)[found.setting.name] = found.trial.error
    made = {f.setting.name: f.layout for f in every if f.layout and f.trial.rows == len(workspace.whole)}
    for setting in search.finalists():
        if setting.name in made:
            study.layouts[setting.name] = placeable(made[setting.name], workspace.whole, setting.recipe)
        elif not (stopped and study.layouts):
            with suppress(InputError):  # it is noted in the study, and the next best takes its place
                add_layouts(study, workspace, [setting.recipe], named)
        study.winner = next(iter(study.layouts), None)
    if not study.layouts:
        raise no_layout("No layout could be made.", study.failures or study.left_out)


def _call(study: Study, settings: dict[str, Any]) -> str:
    """The call that makes the study again."""
    if (methods := settings.pop("methods")) is not None:
        named = [(n, m.name if isinstance(m, Descriptor) else m) for n, m in named_items(methods)]
        settings = {"methods": dict(named) if any(n for n, _ in named) else [m for _, m in named]} | settings
    arguments = (f"{name}={' '.join(repr(value).split())}" for name, value in settings.items())
    return f"gf.tune({', '.join([study.data.call, *arguments])})"
