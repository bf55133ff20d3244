"""The three things that users ask for: a layout, its scores, and a comparison."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from glyphfold.analysis.cautions import cautions
from glyphfold.dataset import Dataset, dense
from glyphfold.errors import InputError, NotApplicableError, blamed_on
from glyphfold.inputs import load, split_options
from glyphfold.pipeline.cluster import on_cluster
from glyphfold.pipeline.embedding import lay_out
from glyphfold.pipeline.external_layouts import add_external_layouts, external_layout, is_positions
from glyphfold.pipeline.placing import placeable
from glyphfold.pipeline.planning import add_layouts, named_items, plan
from glyphfold.pipeline.recipes import Recipe, checked_seed
from glyphfold.pipeline.workspace import DistanceSpec, Workspace
from glyphfold.plugin.contract import Criterion, Descriptor, Metric
from glyphfold.plugin.registry import registry
from glyphfold.results import ORIGINAL, Layout, Score
from glyphfold.results.names import parse_spec
from glyphfold.runtime.arguments import as_list
from glyphfold.scoring.criteria import bind_criteria
from glyphfold.scoring.scores import Scoring, Subject
from glyphfold.scoring.updating import add_scores
from glyphfold.study import Study

Criteria = Iterable[str | Criterion] | str | None

_FLATTERED = "The layout read these labels, so this flatters it. `compare` scores held-out rows."


def embed(
    data: Any, method: Any = "pca", *, dims: int | None = None, seed: int = 0, **options: Any
) -> Layout:
    """Lay the rows out in 3 dimensions, or 2.

    `method` is a plugin's name or any scikit-learn transformer. `options` are the plugin's; `metric` and
    `space` among them replace the data's own.
    """
    workspace = Workspace(load(data))
    recipe = Recipe.of(method, workspace.spec, dims, seed, options)
    workspace.require(recipe.spec)
    try:
        with blamed_on(recipe.name):
            return placeable(lay_out(workspace, recipe), workspace.whole, recipe)
    except NotApplicableError as error:
        raise NotApplicableError(f"{recipe.name} does not suit this data. {error}") from None


def score(
    data: Any, layout: Any, criteria: Criteria = None, *, exact: bool = False, seed: int = 0, **options: Any
) -> dict[str, Score]:
    """Measure the given positions, once, by the named criteria or by all that apply.

    `layout` is a `Layout`, an array, a file, or None for the data itself. `options`, such as `k`, go to
    the criteria that have them. Nothing is held out: `compare` does that.
    """
    workspace = Workspace(load(data))
    workspace.require(workspace.spec)
    subject: Subject = workspace.spec if layout is None else external_layout(workspace, None, layout)
    name = subject.name if isinstance(subject, Layout) else ORIGINAL
    bound = bind_criteria(criteria, options)
    found = Scoring(workspace, {name: subject}, checked_seed(seed), exact).as_given({name: bound})
    scores = {}
    for criterion in bound:
        if isinstance(result := found[name, criterion.name], Score):
            if result.reads_labels and isinstance(subject, Layout) and subject.supervised:
                result = replace(result, ranked=False, note=f"{result.note} {_FLATTERED}".strip())
            scores[criterion.name] = result
        elif not isinstance(result, NotApplicableError):
            raise result
        elif criteria is not None:
            raise NotApplicableError(f"{criterion.name} does not apply. {result}")
    return scores


def compare(
    data: Any,
    methods: Any = None,
    *,
    criteria: Criteria = None,
    dims: int | None = None,
    layouts: Any = None,
    metrics: Sequence[str] = (),
    spaces: Sequence[str] = (),
    seed: int = 0,
    exact: bool = False,
    client: Any = None,
    **options: Any,
) -> Study:
    """Lay the data out by several methods, and score them all fairly.

    `methods` is a list, or a mapping from names, of `"name:option=value"`, `(name, options)` or scikit-learn
    transformers; by default, those that suit the data. `layouts` adds positions made elsewhere: arrays,
    files or an AnnData's `obsm`. Each method runs under each of `metrics` and `spaces`; the first of each
    is what layouts are scored against. `exact` forbids estimates. `client` is a Dask client or a
    scheduler's address. `options`, such as `k`, go to the criteria that have them; those of `load`,
    such as `label`, say how to read the data.
    """
    reading, options = split_options(options)
    workspace, specs = _distance_specs(load(data, **reading), metrics, spaces)
    study = Study(workspace.whole, seed=checked_seed(seed))
    bound = bind_criteria(criteria, options)
    asked = [] if methods is None else named_items(methods)
    external = [item for item in asked if is_positions(item[1])]
    external += named_items(study.data.layouts if layouts is None else layouts)
    if study.data.kind == "positions" and study.data.sample is None and len(study.data.columns) in (2, 3):
        external.insert(0, ("positions", dense(workspace.fitted_on(workspace.spec, None).data.values)))
    add_external_layouts(study, workspace, [external_layout(workspace, *item) for item in external])
    own = list(study.layouts)
    dims = study.usual_dims if dims is None else dims
    to_fit = None if methods is None else [item for item in asked if not is_positions(item[1])]
    recipes = plan(study, workspace, to_fit, specs, dims)
    used = [registry().find(Metric, parse_spec(r.metric)[0]) for r in {*specs, *(r.spec for r in recipes)}]
    with on_cluster(client, [*used, *(r.embedder for r in recipes), *(c.criterion for c in bound)]):
        add_layouts(study, workspace, recipes, named=methods is not None)
        workspace.free_memory()
        add_scores(study, workspace, bound, specs, named=criteria is not None, exact=exact)
    study.cautions = cautions(workspace)
    settings = {"dims": dims, "metrics": metrics, "spaces": spaces, "seed": seed, "exact": exact, **options}
    study.commands.append(_call(study.data, to_fit, criteria, own, settings))
    return study


def _distance_specs(
    data: Dataset, metrics: Sequence[str], spaces: Sequence[str]
) -> tuple[Workspace, list[DistanceSpec]]:
    metrics, spaces = as_list(metrics), as_list(spaces)
    if data.pairwise and (metrics or spaces):
        raise InputError("The data is a matrix of rows against rows, so it takes no metric or feature space.")
    specs = [DistanceSpec(m, s) for s in spaces or [data.space] for m in metrics or [data.metric]]
    first: dict[str, Any] = specs[0].differences(DistanceSpec(data.metric, data.space))
    workspace = Workspace(replace(data, **first) if first else data)
    for spec in specs:
        workspace.require(spec)
    return workspace, list(dict.fromkeys(specs))


def _call(
    data: Dataset, methods: Any, criteria: Criteria, layouts: list[str], settings: dict[str, Any]
) -> str:
    """The call that makes the study again, with `...` for arrays."""

    def written(thing: Any) -> str:
        return repr(thing.name) if isinstance(thing, Descriptor) else " ".join(repr(thing).split())

    arguments = [data.call]
    if methods is not None:
        listed = ", ".join(f"{name!r}: " * bool(name) + written(method) for name, method in methods)
        arguments.append(f"{{{listed}}}" if any(name for name, _ in methods) else f"[{listed}]")
    if criteria is not None:
        arguments.append(f"criteria=[{', '.join(written(c) for _, c in named_items(criteria))}]")
    if layouts:
        arguments.append(f"layouts={{{', '.join(f'{name!r}: ...' for name in layouts)}}}")
    return f"gf.compare({', '.join(arguments + [f'{k}={v!r}' for k, v in settings.items() if v])})"
