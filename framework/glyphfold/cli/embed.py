"""`glyphfold embed`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import say
from glyphfold.cli.reading import reads_data
from glyphfold.cli.studies import make_study, save
from glyphfold.runtime.files import check_not_input


@reads_data
def embed(
    data: a.Data,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="STUDY.h5", help="The study to start or add to.")
    ],
    method: a.Methods = None,
    layout: a.Layouts = None,
    supervised_layout: a.SupervisedLayouts = None,
    metric: a.Metrics = None,
    space: a.Spaces = None,
    dims: a.Dims = None,
    seed: a.Seed = 0,
    overwrite: a.Overwrite = False,
    scheduler: a.Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Add layouts to a study, or start one. Nothing is scored."""
    from glyphfold.results.ranking_text import remarks
    from glyphfold.store import Target

    check_not_input(output, [data])
    target = Target(output, overwrite=overwrite)
    study = make_study(
        data,
        reading,
        target,
        layouts=layout,
        supervised=supervised_layout,
        metrics=metric,
        spaces=space,
        methods=method or ([] if layout or supervised_layout else None),
        criteria=[],
        dims=dims,
        seed=seed,
        client=scheduler,
    )
    for remark in remarks(study):
        say(remark)
    save(study, target)
    if study.failures:
        raise typer.Exit(2)
