"""A study as HTML: the report to send on, and the ranking that a notebook shows."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any

import jinja2

from glyphfold import render
from glyphfold.analysis import Analysis
from glyphfold.errors import DisplayError, InputError
from glyphfold.report import charts, trade_offs
from glyphfold.report.classifier import confusion
from glyphfold.report.trials import search_charts
from glyphfold.results import Results, ranking, ranking_text
from glyphfold.results.regions import MOST_ROWS_UNASKED, Regions
from glyphfold.results.sharing import shareable, without_folders
from glyphfold.runtime.files import PathLike, check_output, writing
from glyphfold.runtime.progress import stage
from glyphfold.scene.analysed import Analysed

_LARGE, _SMALL = (1800, 1000), (1080, 810)
_BARE: dict[str, Any] = {"scale": 1.7, "title": "", "captions": False}  # the page shows it at about half size
_MOST_DOUBTS = 20


@dataclass
class _Pictures:
    """PNG files, in base64."""

    best: str = ""
    outlined: bool = False
    """The best layout's picture shows its islands."""
    regions: str = ""
    layouts: dict[str, str] = field(default_factory=dict)


def report(
    results: Results,
    path: PathLike,
    *,
    glyph: str = "shape",
    rows: bool = False,
    regions: bool | None = None,
    overwrite: bool = False,
) -> str:
    """Write one HTML file that needs no network. Returns a remark for the user, or an empty string.

    It shows single rows only on request: `glyph` "picture" or "text" draws their own pictures or names,
    and `rows` lists typical rows and doubtful labels, and names rare categories. `regions` are worked out
    unasked up to 100,000 rows. Only an earlier report is replaced, unless `overwrite`; a study never is.
    """
    rule: dict[str, Any] = {
        "overwrite": overwrite,
        "source": results.data.source,
        "suffixes": (".html", ".htm"),
    }
    check_output(path, **rule)
    results = shareable(results, categories=not rows)
    analysis, order = getattr(results, "analysis", None) or Analysis(results), ranking.best_first(results)
    wanted = len(results.data) <= MOST_ROWS_UNASKED if regions is None else regions
    found, no_regions = _regions(analysis, order[0]) if order and wanted else (None, "")
    try:
        pictures, remark = _pictures(render.image, results, order, glyph, found), ""
    except DisplayError as error:
        pictures = _pictures(render.preview, results, order, glyph, found)
        remark = f"The report's pictures were drawn without OpenGL, so a large crowd is sampled. {error}"
    page = _templates().get_template("report.html")
    text = page.render(
        results=results,
        data=results.data,
        layouts=[results.layouts[name] for name in order],
        pictures=pictures,
        previews=bool(remark),
        regions=found,
        no_regions=no_regions,
        rows=rows,
        caption_of=analysis.captions,
        doubts=_doubts(analysis) if rows else [],
        confusion=confusion(results.data),
        trade_offs=trade_offs.trade_off_charts(results),
        search=search_charts(results.trials),
        curves=charts.curve_charts(results, order),
        shepards=charts.shepard_charts(results, order),
        classes=charts.class_tables(results, order),
        version=version("glyphfold"),
    )
    with writing(path, **rule) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")
    return remark


def ranking_html(results: Results) -> str:
    """The verdict, the cautions and the ranking as a fragment that carries its own styles."""
    return _templates().get_template("notebook.html").render(results=results)


def _regions(analysis: Analysis, layout: str) -> tuple[Regions | None, str]:
    """The coarsest regions, or why there are none: the study's metric may be that of an absent plugin."""
    try:
        return analysis.regions(layout), ""
    except InputError as error:
        return None, without_folders(str(error))


def _doubts(analysis: Analysis) -> list[dict[Any, Any]]:
    try:
        return list(analysis.doubts("label").query("doubt > 0.5").head(_MOST_DOUBTS).to_dict("records"))
    except InputError:
        return []


def _pictures(
    draw: Callable[..., Any], results: Results, order: list[str], glyph: str, regions: Regions | None
) -> _Pictures:
    def drawn(layout: str, size: tuple[int, int], **choices: Any) -> str:
        picture = draw(results, layout=layout, size=size, glyph=glyph, **_BARE, **choices)
        picture.save(png := io.BytesIO(), "PNG")
        return base64.b64encode(png.getvalue()).decode()

    pictures, classed = _Pictures(), results.data.labels or results.data.predictions
    plain = {} if classed or results.data.color_scale else {"color": "none"}
    with stage("Drawing the layouts", len(order)) as advance:
        if order and (regions is None or regions.quotes_rows or not isinstance(results, Analysed)):
            pictures.best = drawn(order[0], _LARGE, names="classes" if classed else "none", **plain)
        elif regions is not None:
            # Regions that are named after their labels say nothing that the classes' names do not.
            by_class = classed and all(r.name in classed.names or not r.named for r in regions.regions)
            pictures.best = drawn(order[0], _LARGE, names="classes" if by_class else "regions")
            outlined = not by_class and results.layouts[order[0]].dims <= 2
            pictures.outlined = outlined and any(region.island for region in regions.regions)
            if classed:
                pictures.regions = drawn(order[0], _LARGE, color="region", names="regions", legend=False)
        for name in order:
            pictures.layouts[name] = drawn(name, _SMALL, names="none", **plain)
            advance()
    return pictures


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(charts=charts, wording=ranking_text, verdict=ranking.verdict)
    templates.globals.update(area=trade_offs.AREA, large=_LARGE, small=_SMALL)
    templates.filters.update(without_folders=without_folders, grouped="{:,}".format, percent="{:.0%}".format)
    return templates
