"""`glyphfold doubts`."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glyphfold.cli import arguments as a
from glyphfold.cli.listing import print_listing
from glyphfold.cli.printing import say

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 24


class Kind(StrEnum):
    label = "label"
    twin = "twin"
    outlier = "outlier"


def doubts(
    path: a.StudyFile,
    kind: Annotated[Kind, typer.Option(help="Doubtful labels, duplicates, or outliers.")] = Kind.label,
    most: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"By default {_SHOWN}, or all for csv and json.")
    ] = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw the worst rows on a contact sheet.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file that is not an earlier picture.")
    ] = False,
    form: Annotated[a.Format, typer.Option("--format", help="How the rows are printed.")] = a.Format.table,
) -> None:
    """List the rows whose label looks wrong, that have a duplicate, or that lie far out. Worst first."""
    import glyphfold

    study = glyphfold.open(path)
    if picture is not None:
        from glyphfold.render.output import check_target

        check_target(picture, overwrite=overwrite, source=study.data.source)
    found = study.doubts(kind.value)
    shown = found.head(most or (_SHOWN if form == "table" else len(found)))
    print_listing(shown, form)
    say(_summary(kind, found, len(study.data)))
    if len(shown) < len(found):
        say(f"These are the first {len(shown):,}. Give --most N for more, or --format csv for all.")
    if study.data.sample is not None:
        say(f"Only the {len(study.data.sample):,} rows of the study's sample were examined.")
    if picture is not None and found.empty:
        say(f"There is nothing to draw, so {picture} was not written.")
    elif picture is not None:
        import numpy as np

        from glyphfold.render import contact_sheet

        rows, captions = zip(*_tiles(kind, found.head(most or _SHOWN), study.data.labels), strict=True)
        if study.data.pictures is None:
            captions = tuple(
                [*said, study.analysis.text(row)] for row, said in zip(rows, captions, strict=True)
            )
        title = {"label": "Doubtful labels", "twin": "Duplicates", "outlier": "Outliers"}[kind]
        contact_sheet(study.data, np.array(rows), captions, picture, title=title, overwrite=overwrite)
        say(f"Wrote {picture}")


def _summary(kind: Kind, found: pd.DataFrame, total: int) -> str:
    if kind == "label":
        wrong = int((found["doubt"] > 0.5).sum())
        return (
            f"Another class is likelier for {wrong:,} of {total:,} rows (a doubt above 0.5), "
            f"and {len(found) - wrong:,} more are in some doubt."
        )
    if kind == "twin":
        sets, conflicts = found["twin"].nunique(), found["twin"][found["conflict"]].nunique()
        return (
            f"Rows that repeat an earlier row, exactly or nearly: {len(found):,} of {total:,}. "
            f"Sets of such rows: {sets:,}; with conflicting labels: {conflicts:,}."
        )
    return (
        f"Rows that lie unusually far from their neighbours: {len(found):,} of {total:,}. "
        "The doubt is how many times as far as usual."
    )


def _tiles(kind: Kind, found: pd.DataFrame, labels: Any) -> list[tuple[int, list[str]]]:
    """Each tile's row and caption. A set of duplicates begins with its first row."""

    def label(row: int) -> list[str]:
        return (
            [] if labels is None or labels.codes[row] < 0 else [f"labelled {labels.names[labels.codes[row]]}"]
        )

    tiles: dict[int, list[str]] = {}
    for line in found.to_dict("records"):
        row = line["row"]
        if kind == "twin":
            tiles.setdefault(line["twin"], [f"row {line['twin']}", *label(line["twin"])])
            what = f"{'near' if line['distance'] else 'same as'} row {line['twin']}"
        else:
            what = (
                f"looks like {line['suggested']}" if kind == "label" else f"{line['doubt']:.1f} times as far"
            )
        tiles[row] = [f"row {row}", *label(row), what]
    return list(tiles.items())
