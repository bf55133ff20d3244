"""A study as HTML: the report to send on, and the ranking that a notebook shows."""

from __future__ import annotations

import base64
import io
import re
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any

import jinja2

from glyphfold import render
from glyphfold.errors import DisplayError
from glyphfold.report import charts
from glyphfold.results import Results, ranking, ranking_text
from glyphfold.runtime.files import PathLike, check_replaceable, head, replacing
from glyphfold.runtime.progress import stage

_PICTURE_SIZE = (1080, 810)
_LOOK: dict[str, Any] = {"scale": 1.7, "title": "", "captions": False}  # the page shows it at half size
_MARK = b'<meta name="generator" content="Glyphfold'
# The folders of an absolute path, which name people and projects. A suffix and a space end the path.
_FOLDERS = re.compile(
    r"""(?<![^\s'"(=])(?:~|[A-Za-z]:)?[/\\]+(?:(?!\s)(?:(?!\.\w+\s)[^\n/\\'",;:])+[/\\]+)+"""
)


def report(results: Results, path: PathLike, *, glyph: str = "shape", overwrite: bool = False) -> str:
    """Write one HTML file that needs no network. Returns why it has no pictures, or an empty string.

    Rows' own pictures or names are drawn only if `glyph` is "picture" or "text". Only an earlier
    report is replaced, unless `overwrite`; a study never is.
    """
    check_replaceable(path, lambda old: _MARK in head(old, 512), overwrite=overwrite)
    order = ranking.best_first(results)
    try:
        pictures, no_pictures = _pictures(results, order, glyph), ""
    except DisplayError as error:
        pictures, no_pictures = {}, str(error)
    data = replace(results.data, source=_without_folders(results.data.source), notes=())
    page = _templates().get_template("report.html")
    text = page.render(
        results=results,
        data=data,
        layouts=[results.layouts[name] for name in order],
        pictures=pictures,
        no_pictures=no_pictures,
        size=_PICTURE_SIZE,
        curves=charts.curve_charts(results, order),
        shepards=charts.shepard_charts(results, order),
        classes=charts.class_tables(results, order),
        version=version("glyphfold"),
    )
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")
    return no_pictures


def ranking_html(results: Results) -> str:
    """The verdict and the ranking as a fragment that carries its own styles."""
    return _templates().get_template("notebook.html").render(results=results)


def _pictures(results: Results, names: list[str], glyph: str) -> dict[str, str]:
    pictures = {}
    with stage("Drawing the layouts", len(names)) as advance:
        for name in names:
            picture = render.image(results, layout=name, size=_PICTURE_SIZE, glyph=glyph, **_LOOK)
            picture.save(png := io.BytesIO(), "PNG")
            pictures[name] = base64.b64encode(png.getvalue()).decode()
            advance()
    return pictures


def _without_folders(text: object) -> str:
    return _FOLDERS.sub("", str(text))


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
    templates.filters.update(without_folders=_without_folders, grouped="{:,}".format)
    return templates
