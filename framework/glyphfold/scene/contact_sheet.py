"""A grid of single rows, each with its picture and a caption."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, sqrt

import numpy as np

from glyphfold.dataset import Array, Dataset
from glyphfold.scene.marks import Measure, Pen
from glyphfold.scene.model import Scene
from glyphfold.scene.palette import LIGHT
from glyphfold.scene.paper import checked_pixels

_SCALE, _DPI = 1.6, 200
_MARGIN, _GAP, _LINE, _TYPE, _PICTURE = 20, 16, 15, 11.5, 96
_MOST_LINES = 5
"""For each line of a caption, once it is wrapped."""


def contact_sheet(
    data: Dataset, rows: Array, captions: Sequence[Sequence[str]], title: str, measure: Measure
) -> Scene:
    """Without pictures, a row's name stands over its caption. A caption's first line is bold."""
    pen, pictured = Pen(measure, _SCALE), data.pictures is not None
    tile, gap, margin, line = (_SCALE * n for n in (130 if pictured else 230, _GAP, _MARGIN, _LINE))
    columns = int(
        np.clip(
            ceil(sqrt(len(rows) * (1.6 if pictured else 0.6))), 4 if pictured else 3, 10 if pictured else 5
        )
    )
    width, top = 2 * margin + columns * (tile + gap) - gap, 0.7 * margin
    for text in pen.wrapped(title, width - 2 * margin, 18, 3, bold=True):
        pen.text(margin, top + 12 * _SCALE, text, 18, LIGHT.ink, bold=True)
        top += 24 * _SCALE
    top += gap / 2
    for first in range(0, len(rows), columns):
        bottom = top
        for column, row in enumerate(rows[first : first + columns].tolist()):
            x, y, said = margin + column * (tile + gap), top, list(captions[first + column])
            if data.pictures is not None:
                picture = data.pictures[row]
                down, across = np.multiply(picture.shape[:2], _PICTURE * _SCALE / max(picture.shape[:2]))
                pen.picture((x, y, x + across, y + down), picture, ((LIGHT.rule, 1),))
                y += down + 4 * _SCALE
            else:
                pen.strokes([np.array([(x, y), (x + tile, y)])], LIGHT.rule, _SCALE)
                y += 5 * _SCALE
                name = "" if data.row_names is None else str(data.row_names[row])
                said += [name] * (bool(name) and not any(name in text for text in said))
            for number, text in enumerate(said):
                for part in pen.wrapped(text, tile, _TYPE, _MOST_LINES, bold=not number):
                    pen.text(x, y + line / 2, part, _TYPE, LIGHT.ink, bold=not number)
                    y += line
            bottom = max(bottom, y)
        top = bottom + gap
    size = checked_pixels(round(width), round(top + margin - gap / 2))
    return Scene(size, (size[0] / _DPI, size[1] / _DPI), _SCALE, LIGHT, tuple(pen.marks), (), ())
