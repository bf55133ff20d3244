"""`glyphfold export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import say


def _for_page(summary: str, *flags: str, **settings: Any) -> Any:
    return typer.Option(*flags, help=summary, show_default=False, rich_help_panel="For html", **settings)


def export(
    study: a.StudyFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write; for partiview, a folder.")
    ],
    to: Annotated[
        str | None, typer.Option(help="csv, parquet, h5ad, html or partiview. Default: from the suffix.")
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option(help="One layout, with its scores for each row. Default: all; for partiview, the best."),
    ] = None,
    hover: Annotated[
        list[str] | None,
        _for_page(
            "A column to put in the page, to show, search and colour by. Repeatable.", metavar="COLUMN"
        ),
    ] = None,
    color: Annotated[str | None, _for_page("The colour that the page opens on, as for render.")] = None,
    names: Annotated[str | None, _for_page("The names that it opens on: classes, regions or none.")] = None,
    title: Annotated[str | None, _for_page("Its title. Default: the name of the data's file.")] = None,
    sample: Annotated[
        int | None, _for_page("Put in only so many rows, evenly spread.", metavar="ROWS")
    ] = None,
    no_row_names: Annotated[bool, _for_page("Leave out the rows' names.", "--no-row-names")] = False,
    no_pictures: Annotated[bool, _for_page("Leave out the rows' pictures.", "--no-pictures")] = False,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace a file that Glyphfold did not write, or that was changed."),
    ] = False,
) -> None:
    """Write a study's positions for other programs, or as one HTML page that anyone can explore."""
    from glyphfold import store
    from glyphfold.export import export as write

    given = {"hover": hover, "color": color, "names": names, "title": title, "sample": sample}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    options |= {
        name: False for name, left_out in (("row_names", no_row_names), ("pictures", no_pictures)) if left_out
    }
    told: list[str] = []
    written = write(
        store.read(study), output, to=to, layout=layout, overwrite=overwrite, tell=told.append, **options
    )
    say("\n".join([f"Wrote {written}", *told]))
