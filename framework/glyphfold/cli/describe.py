"""`glyphfold describe`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from glyphfold.cli import arguments as a
from glyphfold.cli.listing import print_listing
from glyphfold.cli.printing import say
from glyphfold.errors import InputError

if TYPE_CHECKING:
    from glyphfold.results.regions import Regions
    from glyphfold.study import Study


def describe(
    path: a.StudyFile,
    layout: Annotated[str | None, typer.Option(help="By default, the best.")] = None,
    level: Annotated[int, typer.Option(min=0, max=2, metavar="0|1|2", help="0 is the coarsest.")] = 0,
    select: Annotated[
        str | None, typer.Option(metavar="ROWS", help="Describe these rows, counted from 0: 3,10-20.")
    ] = None,
    region: Annotated[int | None, typer.Option(metavar="N", help="Describe this region's rows.")] = None,
    form: Annotated[a.Format, typer.Option("--format", help="How the result is printed.")] = a.Format.table,
) -> None:
    """List a layout's regions and islands, or say what sets some rows apart."""
    import glyphfold

    if select is not None and region is not None:
        raise InputError("Give either --select or --region, not both.")
    study = glyphfold.open(path)
    if select is not None:
        if layout is not None:
            study.layout(layout)  # no layout bears on the findings, but a misspelt one is refused
        _print_findings(study, _selected(select, len(study.data)), form)
        return
    regions = study.regions(layout, level)
    if region is None:
        _print_regions(regions, form)
    elif 0 <= region < len(regions):
        _print_findings(study, (regions.of_rows == region).nonzero()[0].tolist(), form)
    else:
        raise InputError(f"There is no region {region}. They count from 0 to {len(regions) - 1}.")


def _selected(text: str, total: int) -> list[int]:
    """A span is cut just past the last row, which is enough for it to be refused."""
    from glyphfold.scene.choices import Choices

    return [row for span in Choices.of(select=text).select for row in span[: max(1, total + 1 - span.start)]]


def _print_findings(study: Study, rows: list[int], form: str) -> None:
    found = study.describe(rows)
    print_listing(found, form)
    if found.empty:
        say("Nothing sets these rows apart from the rest by more than chance would.")


def _print_regions(regions: Regions, form: str) -> None:
    table = regions.table
    if form != "json":
        most = 2 if form == "table" else None
        table["typical"] = [" ".join(map(str, region.typical)) for region in regions.regions]
        table["shares"] = [region.shares_in_words(most) for region in regions.regions]
    print_listing(table, form)
    say(regions.summary())
    say("kept: the share of a region's neighbours in the data that lie in it. typical: three central rows.")
    finer = (
        f", and --level {regions.level + 1} gives finer regions" if regions.level + 1 < regions.levels else ""
    )
    say(f"--region N says what sets one apart{finer}.")
