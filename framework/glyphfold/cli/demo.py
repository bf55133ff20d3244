"""`glyphfold demo`."""

from pathlib import Path
from typing import Annotated

import typer

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import print_scores, say
from glyphfold.cli.studies import make_study, next_step, save


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="STUDY.h5", help="The study.")] = Path(
        "demo.h5"
    ),
    picture: Annotated[Path, typer.Option(metavar="FILE.png", help="The picture.")] = Path("demo.png"),
    page: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="The page. Default: named as the study.")
    ] = None,
    overwrite: a.Overwrite = False,
) -> None:
    """Compare layouts of 178 Italian wines, and write a study, a picture and a page."""
    say("Comparing layouts of the wine data (M. Forina and others, through scikit-learn).")
    from dataclasses import replace

    from sklearn.datasets import load_wine

    from glyphfold.inputs import load
    from glyphfold.render.output import check_target
    from glyphfold.runtime.files import check_output
    from glyphfold.store import Target

    check_target(picture, overwrite=overwrite)
    page = page or output.with_suffix(".html")
    check_output(page, overwrite=overwrite, suffixes=(".html", ".htm"))
    target = Target(output, overwrite=overwrite)
    wines = load_wine(as_frame=True)
    frame = wines.data.assign(cultivar=[f"cultivar {number + 1}" for number in wines.target])
    study = make_study(replace(load(frame, label="cultivar"), source="Wines"), {}, target, dims=2, wrap=True)
    save(study, target)
    print_scores(study, "table", next_step=next_step(None, output))
    study.render(picture, overwrite=overwrite)
    study.export(page, to="html", hover=wines.feature_names, overwrite=overwrite)
    say(f"Wrote {picture}, and {page} to explore in a browser.")
