"""`glyphfold place`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import say
from glyphfold.cli.reading import reads_data
from glyphfold.cli.running import interruptible, report_faults
from glyphfold.cli.studies import chosen_layout
from glyphfold.runtime.files import check_replaceable


@reads_data
def place(
    path: a.StudyFile,
    data: Annotated[
        str, typer.Argument(metavar="NEW_DATA", help="Rows with the study's columns, in any order.")
    ],
    layout: a.LayoutName = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE.csv", help="By default, standard output.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Give new rows their positions in a stored layout, as CSV."""
    import glyphfold
    from glyphfold.inputs import conform
    from glyphfold.results.tables import write_csv

    if output is not None:
        check_replaceable(output, lambda _: False, overwrite=overwrite)  # x,y could as well be someone's data
    report_faults()
    study = glyphfold.open(path)
    chosen = chosen_layout(study, layout)
    new = interruptible(lambda: conform(data, study.data, **reading))
    say(new.summary())
    positions = interruptible(lambda: chosen.transform(new))
    names = [] if new.row_names is None else [("name", new.row_names)]
    write_csv([*names, *zip("xyz", positions.T, strict=False)], output or sys.stdout, overwrite=overwrite)
