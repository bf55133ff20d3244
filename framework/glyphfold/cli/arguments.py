"""Arguments that several commands take."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def _load_plugin_files(paths: list[Path] | None) -> list[Path] | None:
    if paths:
        from glyphfold.cli.running import stdout_kept_clean
        from glyphfold.plugin.registry import registry

        with stdout_kept_clean():
            for path in paths:
                registry().load_file(path)
    return paths


Data = Annotated[str, typer.Argument(metavar="DATA", help="A file, or - for standard input.")]
StudyFile = Annotated[Path, typer.Argument(metavar="STUDY.h5", help="A saved study.")]
Methods = Annotated[
    list[str] | None,
    typer.Option("--method", "-m", metavar="NAME[:OPTION=VALUE,…]", help="An embedder. May be repeated."),
]
Criteria = Annotated[
    list[str] | None,
    typer.Option(
        "--criterion",
        "-c",
        metavar="NAME[:OPTION=VALUE,…]",
        help="May be repeated. By default, all that apply.",
    ),
]
Layouts = Annotated[
    list[str] | None,
    typer.Option(
        "--layout",
        metavar="[NAME=]FILE",
        help="Positions made elsewhere: a file, or a key of an .h5ad file's obsm. May be repeated.",
    ),
]
SupervisedLayouts = Annotated[
    list[str] | None,
    typer.Option(
        "--supervised-layout",
        metavar="[NAME=]FILE",
        help="As --layout, for positions that the labels had a part in.",
    ),
]
Metrics = Annotated[
    list[str] | None,
    typer.Option(
        "--metric",
        metavar="NAME",
        help="By default robust for a table, cosine for a vector column, else euclidean. May be repeated.",
    ),
]
Spaces = Annotated[
    list[str] | None,
    typer.Option(
        "--space", metavar="NAME", help="original (the default), expanded or reduced. May be repeated."
    ),
]
Dims = Annotated[
    int | None,
    typer.Option(min=2, max=3, metavar="2|3", help="By default as in --layout or the study, else 3."),
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same results.")]
Exact = Annotated[bool, typer.Option("--exact", help="Measure every row, however long it takes.")]
Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite",
        help="Replace files that would otherwise be kept. A study of this data is still added to.",
    ),
]
OutputFormat = Annotated[Format, typer.Option("--format", help="How the scores are printed.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
LayoutName = Annotated[str | None, typer.Option("--layout", help="Needed if the study has several.")]
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE.py",
        callback=_load_plugin_files,
        help="Run this file, and use the plugins that it defines. May be repeated.",
    ),
]
