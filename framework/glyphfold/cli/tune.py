"""`glyphfold tune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import Full, plain, print_scores, say
from glyphfold.cli.reading import reads_data
from glyphfold.cli.running import command_line, stdout_kept_clean
from glyphfold.cli.studies import next_step, read_data, save
from glyphfold.runtime.files import check_not_input
from glyphfold.runtime.shell import command_text


@reads_data
def tune(
    data: a.Data,
    method: a.Methods = None,
    criterion: Annotated[
        str, typer.Option("--criterion", "-c", metavar="NAME[:OPTION=VALUE,…]", help="What to be best by.")
    ] = "rnx-auc",
    trials: Annotated[int, typer.Option(min=1, help="How many settings to try, the defaults included.")] = 40,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="As for compare.")] = None,
    dims: Annotated[int, typer.Option(min=2, max=3, metavar="2|3", help="The layouts' dimensions.")] = 2,
    seed: a.Seed = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="STUDY.h5", help="Save the study.")
    ] = None,
    overwrite: a.Overwrite = False,
    form: a.OutputFormat = a.Format.table,
    full: Full = False,
    scheduler: a.Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Search methods and their options for the layout that is best by one criterion.

    An option that --method sets is not searched. Ctrl-C ends the search and keeps the best so far.
    """
    from glyphfold.store import Target
    from glyphfold.workflows import tuning

    target, is_table = None, form == a.Format.table
    if output is not None:
        check_not_input(output, [data])
        target = Target(output, overwrite=overwrite)
    with stdout_kept_clean():  # on this thread, so that Ctrl-C reaches the search
        loaded, _ = read_data(data, reading, target, wrap=is_table and not full, metric=metric)
        study = tuning.tune(loaded, method or None, criterion, trials, dims, seed, client=scheduler)
    study.commands = [command_line()]
    try:
        if target is not None:
            save(study, target)
    finally:  # the figures outlive a full disk
        print_scores(study, form, full=full, next_step=next_step(data, output))
        words = ["--method", study.winner, "--dims", dims, *["--seed", seed] * bool(seed)]
        line = f"Best of {len(study.trials)} trials by {study.trials[0].criterion}: {command_text(words)}"
        (print if is_table else say)(plain(line))
