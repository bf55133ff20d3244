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
from glyphfold.runtime.files import check_output


@reads_data
def place(
    path: a.StudyFile,
    data: Annotated[
        str, typer.Argument(metavar="NEW_DATA", help="Rows with the study's columns, in any order.")
    ],
    layout: a.LayoutName = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .csv, .tsv or .parquet file. By default, CSV is printed.",
        ),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace a file that Glyphfold did not write, or that was changed."),
    ] = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Give new rows their positions in a stored layout."""
    import glyphfold
    from glyphfold.inputs import conform
    from glyphfold.results.tables import TABLE_SUFFIXES, write_csv, write_table

    if output is not None:
        check_output(output, overwrite=overwrite, suffixes=TABLE_SUFFIXES, inputs=[data, *reading.values()])
    report_faults()
    study = glyphfold.open(path)
    chosen = chosen_layout(study, layout)
    new = interruptible(lambda: conform(data, study.data, **reading))
    say(new.summary())
    positions = interruptible(lambda: chosen.transform(new))
    names = [] if new.row_names is None else [("name", new.row_names)]
    axes = "xyz" if chosen.dims <= 3 else map(str, range(1, chosen.dims + 1))
    columns = [*names, *zip(axes, positions.T, strict=False)]
    if output is None:
        write_csv(columns, sys.stdout)
    else:
        write_table(columns, output, overwrite=overwrite, source=study.data.source)
