"""What a page says of a study and its layouts. Notes and error messages stay out: they can quote the data."""

from __future__ import annotations

from math import isfinite
from pathlib import PureWindowsPath

import numpy as np

from glyphfold.export.page.packing import Json
from glyphfold.export.page.rows import HeldRows
from glyphfold.results import Results, ranking, ranking_text
from glyphfold.scene import captions
from glyphfold.scene.panel import Panel


def study_words(results: Results, title: str | None, held: HeldRows) -> Json:
    sample = f"a sample of {held.count:,} of {held.total:,} rows" * (held.count < held.total)
    heading, subtitle = captions.headline(results, title, 0, sample, flattened=False)
    return {
        "title": heading if title else PureWindowsPath(heading).name,
        "subtitle": subtitle,
        "verdict": ranking.verdict(results) if results.scores else "",
        "cautions": list(results.cautions),
    }


def layout_words(results: Results, panel: Panel, sections: list[ranking.Section]) -> Json:
    layout = panel.layout
    findings = [
        _finding(standing, layout.name in section.leaders and len(results.layouts) > 1)
        for section in sections
        for standing in section.standings
        if standing.score.layout == layout.name and isfinite(standing.score.value)
    ]
    remarks = (
        "collapsed" * layout.collapsed,
        "uses labels" * layout.supervised,
        "approximate" * (not layout.exact),
        "one axis" * (len(panel.frame.axes) == 1),
        f"3 of {layout.dims} axes" * (layout.dims > 3),
        "axes scaled apart" * panel.frame.stretched,
    )
    return {
        "name": layout.name,
        "best": layout.name == results.best and len(results.layouts) > 1 and bool(findings),
        "remarks": list(filter(None, remarks)),
        "findings": findings,
        "scores": [
            {
                "name": score.criterion,
                "value": ranking_text.figure(score),
                "note": ", ".join(
                    filter(
                        None, ("lower is better" * (not score.higher_is_better), captions.qualifier(score))
                    )
                ),
                "summary": score.summary,
            }
            for score in results.scores_of(layout.name).values()
        ],
    }


def _finding(standing: ranking.Standing, leads: bool) -> Json:
    score = standing.score
    text = score.in_words or f"has a {score.criterion} of {score.value:z.2f}"
    if standing.rank is None:
        text += " (not ranked)"
    elif not standing.beats_chance:
        text += " (not shown to beat chance)"
    skill = float(np.clip(np.nan_to_num(ranking.skill(score)), 0, 1))
    return {"aspect": score.aspect, "text": text, "skill": round(skill, 3), "leads": leads}
