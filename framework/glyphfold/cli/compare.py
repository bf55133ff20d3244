"""`glyphfold compare`."""

import gc
from pathlib import Path
from typing import Annotated, Any

import typer

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import Full, print_scores, say
from glyphfold.cli.reading import reads_data
from glyphfold.cli.studies import layout_files, make_study, next_step, save
from glyphfold.runtime.files import check_not_input


@reads_data
def compare(
    data: a.Data,
    method: a.Methods = None,
    criterion: a.Criteria = None,
    layout: a.Layouts = None,
    supervised_layout: a.SupervisedLayouts = None,
    metric: a.Metrics = None,
    space: a.Spaces = None,
    dims: a.Dims = None,
    seed: a.Seed = 0,
    exact: a.Exact = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="STUDY.h5", help="Save the study.")
    ] = None,
    overwrite: a.Overwrite = False,
    picture: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.png",
            help="Draw a panel for each layout. Without --dims, they are then 2D, but for a .gif.",
        ),
    ] = None,
    form: a.OutputFormat = a.Format.table,
    full: Full = False,
    scheduler: a.Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Lay the data out by several methods, and rank the layouts.

    With no --method, those that suit the data and its size are used; --method none leaves only --layout.
    """
    if picture is not None:
        from glyphfold.render.output import check_target

        check_not_input(picture, [data, *reading.values(), *layout_files(layout, supervised_layout)])
        check_target(picture, overwrite=overwrite)
    full = full or bool(criterion)
    target = None
    if output is not None:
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
        methods=[] if method == ["none"] else method or None,
        criteria=criterion or None,
        dims=dims,
        usual_dims=2 if picture is not None and picture.suffix.lower() != ".gif" else None,
        wrap=form == "table" and not full,
        seed=seed,
        exact=exact,
        client=scheduler,
    )
    try:
        if target is not None:
            save(study, target)
    finally:  # the figures outlive a full disk, and the study outlives a closed pipe
        print_scores(study, form, full=full, next_step=next_step(data, output))
    if picture is not None:
        gc.collect()  # what the comparison left behind, before drawing needs the room
        study.render(picture, overwrite=overwrite)
        say(f"Wrote {picture}.")
