"""Writing a study's layouts in other programs' formats, or as a page for a browser."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from glyphfold.errors import InputError, listed, unknown_name
from glyphfold.export.h5ad import to_h5ad
from glyphfold.export.partiview import to_partiview
from glyphfold.export.tabular import to_csv, to_parquet
from glyphfold.results import Results
from glyphfold.runtime.files import PathLike, as_path

if TYPE_CHECKING:
    from collections.abc import Callable

_WRITERS = {"csv": to_csv, "parquet": to_parquet, "h5ad": to_h5ad, "partiview": to_partiview}
_SUFFIXES = {
    "csv": (".csv", ".tsv"),
    "parquet": (".parquet", ".parq", ".pq"),
    "h5ad": (".h5ad",),
    "html": (".html", ".htm"),
    "partiview": (".cf", ".speck"),
}


def export(
    results: Results,
    path: PathLike,
    *,
    to: str | None = None,
    layout: str | None = None,
    overwrite: bool = False,
    tell: Callable[[str], None] | None = None,
    **options: Any,
) -> Path:
    """Write `csv`, `parquet`, `h5ad`, `html` or `partiview` files, and return the one to open.

    `to` defaults to what the suffix implies. With no `layout`, Partiview gets the best and the others all.
    Only an earlier export is replaced, unless `overwrite`; a study never is. `options` are a page's:
    `hover`, `sample` and the drawing choices. `tell` hears, in a sentence, what went into a page.
    """
    target = as_path(path)
    implied = (name for name, suffixes in _SUFFIXES.items() if target.suffix.lower() in suffixes)
    if (to := to or next(implied, None)) is None:
        raise InputError(f"The name {path} implies no format. Give one with --to: {', '.join(_SUFFIXES)}.")
    if to.lower() not in _SUFFIXES:
        raise unknown_name("export format", to, _SUFFIXES)
    if not results.layouts:
        raise InputError("The study has no layout to export. Add one with: glyphfold embed")
    if to.lower() == "html":
        from glyphfold.export.page import write_page

        contents = write_page(results, target, layout=layout, overwrite=overwrite, **options)
        if tell:
            tell(contents)
        return target
    if options:
        raise InputError(f"Only a page takes {listed(options)}. Leave that out, or export to html.")
    return _WRITERS[to.lower()](
        results, target, None if layout is None else results.layout(layout), overwrite
    )
