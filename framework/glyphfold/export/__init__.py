"""Writing a study's layouts in other programs' formats."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from glyphfold.errors import InputError, unknown_name
from glyphfold.export.h5ad import to_h5ad
from glyphfold.export.partiview import to_partiview
from glyphfold.export.tabular import to_csv, to_parquet
from glyphfold.results import Results
from glyphfold.runtime.files import PathLike, as_path

_FORMATS = {"csv": to_csv, "parquet": to_parquet, "h5ad": to_h5ad, "partiview": to_partiview}
_SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".cf": "partiview", ".speck": "partiview"}
_SUFFIXES |= {".h5ad": "h5ad", ".tsv": "csv", ".pq": "parquet", ".parq": "parquet"}


def export(
    results: Results,
    path: PathLike,
    *,
    to: str | None = None,
    layout: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Write `csv`, `parquet` or `partiview` files, and return the one to open.

    `to` defaults to what the suffix implies. With no `layout`, a table holds every layout and
    Partiview gets the best. Only an earlier export is replaced, unless `overwrite`; a study never is.
    """
    target = as_path(path)
    to = to or _SUFFIXES.get(target.suffix.lower())
    if to is None:
        raise InputError(f"The name {path} implies no format. Give one with --to: {', '.join(_FORMATS)}.")
    if to.lower() not in _FORMATS:
        raise unknown_name("export format", to, _FORMATS)
    if not results.layouts:
        raise InputError("The study has no layout to export. Add one with: glyphfold embed")
    if options:
        raise InputError(f"{', '.join(options)} applies only to a page. Leave it out, or export to html.")
    return _FORMATS[to.lower()](
        results, target, None if layout is None else results.layout(layout), overwrite
    )
