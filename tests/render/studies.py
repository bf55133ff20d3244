"""Small studies built by hand, and ways to read their pictures."""

from functools import cached_property

import numpy as np

from glyphfold.dataset import Categories, Column, Dataset
from glyphfold.render import Choices
from glyphfold.render.fonts import measure_text
from glyphfold.render.output import new_renderer
from glyphfold.results import Layout
from glyphfold.scene.figure import Figure
from glyphfold.scene.palette import class_colors
from glyphfold.study import Study

COLORS = (class_colors(10) * 255).round().astype(int)
WHITE = np.array([255, 255, 255])


def study_of(points, labels=None, names=None, predicted=None, **more):
    points = np.asarray(points, float)
    if labels is not None:
        names = tuple(names or (f"class {code}" for code in range(max(labels) + 1)))
        more["labels"] = Categories("kind", np.asarray(labels, int), names)
    if predicted is not None:
        more["predictions"] = Categories("predicted", np.asarray(predicted), names)
    columns = tuple(Column(f"x{axis}") for axis in range(points.shape[1]))
    return Study(Dataset(points, columns, source="test.csv", **more), {"first": Layout("first", points)})


def lattice(side=6):
    """Rows far enough apart that no glyph touches another, in three classes."""
    points = np.argwhere(np.ones((side, side))).astype(float)
    return points, np.arange(len(points)) % 3


def blobs(rows, dims=3, classes=3, apart=4.0):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=rows)
    return rng.normal(size=(rows, dims)) + apart * np.eye(classes, dims)[labels], labels


class Drawing(Figure):
    """A figure with a renderer of its own."""

    @cached_property
    def renderer(self):
        return new_renderer()

    def image(self):
        return self.renderer.image(self.scene())


def figure_of(study, **choices):
    return Drawing(
        study, Choices.of(**{"size": (480, 400), "scale": 1, "names": "none"} | choices), measure_text
    )


def places(figure, rows=None, panel=0):
    """Where rows lie on the page."""
    panel = figure.panels[panel]
    rows = np.arange(panel.total) if rows is None else np.atleast_1d(rows)
    return panel.projection().of_rows(rows)[:, :2] + panel.corner


def colors_at(picture, points):
    x, y = np.asarray(points).astype(int).T
    return np.asarray(picture).astype(int)[y, x, :3]


def count_of(picture, color):
    return int((np.abs(np.asarray(picture)[..., :3].astype(int) - color).max(axis=2) <= 3).sum())
