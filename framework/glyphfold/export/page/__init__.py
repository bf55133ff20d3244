"""One HTML file in which anyone can explore a study, with no server and no network."""

from __future__ import annotations

import io
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from glyphfold.export.page.document import html_file
from glyphfold.export.page.manifest import Page
from glyphfold.results import Results, ranking
from glyphfold.results.sharing import shareable, without_folders
from glyphfold.runtime.arguments import as_list
from glyphfold.runtime.files import check_output, writing
from glyphfold.scene.choices import Choices


def write_page(
    results: Results,
    path: Path,
    *,
    layout: Any = None,
    overwrite: bool = False,
    hover: Any = None,
    sample: int | None = None,
    row_names: bool = True,
    pictures: bool = True,
    **choices: Any,
) -> str:
    """Write the layouts named by `layout`, or all. `choices` are the fields of `Choices` that it opens on.

    It holds no column of the data but the label, those in `hover`, and any that `choices` draw by; and the
    `row_names` and `pictures`, unless those are false. Returns its size and what went in, as lines of text.
    """
    rule: dict[str, Any] = {
        "overwrite": overwrite,
        "source": results.data.source,
        "suffixes": (".html", ".htm"),
    }
    check_output(path, **rule)
    names = [results.layout(name).name for name in as_list(layout)] or ranking.best_first(results)
    texts = (*results.layouts, *results.cautions, *(score.criterion for score in results.scores))
    if any(without_folders(text) != text for text in texts):  # the copy reads every array of a large study
        shared = shareable(results, categories=False)
        renamed = dict(zip(results.layouts, shared.layouts, strict=True))
        results, names = shared, [renamed[name] for name in names]
    if not (row_names and pictures):
        results, data = copy(results), results.data
        results.data = replace(
            data,
            row_names=data.row_names if row_names else None,
            pictures=data.pictures if pictures else None,
        )
    columns = [str(name) for name in as_list(hover)]
    page = Page(results, list(dict.fromkeys(names)), Choices.of(**choices), columns, sample)
    still, size = io.BytesIO(), 0
    page.still().save(still, "WEBP", quality=80, method=2)
    with writing(path, **rule) as temporary, temporary.open("wb") as stream:
        for piece in html_file(page.manifest, page.arrays, still.getvalue()):
            size += stream.write(piece)
    listed = "".join(f"\n  - {part}" for part in page.contents())
    return f"It is {size / 1e6:,.1f} MB, and holds no path and nothing of the data but:{listed}"
