"""Framing, the first viewpoint, glyph size, colours and the order of drawing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from tests.render.studies import COLORS, blobs, count_of, figure_of, places, study_of

from glyphfold.results import Layout
from glyphfold.scene import order, palette


@pytest.mark.parametrize("rows", [12, 300, 30_000])
@pytest.mark.parametrize("wild", [1e12, np.nan, np.inf])
def test_one_outlier_cannot_ruin_the_framing(rows, wild):
    points, labels = blobs(rows)
    points[0] = wild
    figure = figure_of(study_of(points, labels))
    panel = figure.panels[0]
    assert (np.ptp(places(figure)[1:], axis=0) / panel.size).max() > 0.4
    assert 1 <= panel.outside() <= 1 + rows // 5000


def test_outliers_are_framed_on_request():
    points, labels = blobs(30_000)
    points[1] = 1e4
    assert figure_of(study_of(points, labels), outliers=True).panels[0].outside() == 0


@pytest.mark.parametrize("axis", range(3))
def test_the_first_viewpoint_shows_the_classes_apart(axis):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=1000)
    points = rng.uniform(-1, 1, (1000, 3))
    points[:, axis] = 0.7 * labels + 0.02 * points[:, axis]
    where = places(figure_of(study_of(points, labels)))
    nearest = (np.linalg.norm(where[:, None] - where, axis=2) + 1e9 * np.eye(1000)).argmin(axis=1)
    assert (labels[nearest] == labels).mean() > 0.93


@pytest.mark.parametrize("live", [(1, 0, 1), (0, 1, 0), (0, 0, 0)])
def test_a_layout_with_empty_axes_is_drawn_flat(live):
    points, labels = blobs(200)
    figure = figure_of(study_of(points * live, labels), legend=False)
    assert figure.panels[0].frame.flat and figure.panels[0].outside() == 0
    assert sum(count_of(figure.image(), color) for color in COLORS[:3]) > 20


def test_axes_share_a_scale_unless_a_supervised_layout_has_very_different_ranges():
    points, labels = blobs(200, 2, apart=0)
    study = study_of(points * (10, 1), labels)
    study.layouts["taught"] = Layout("taught", points * (1e9, 1), supervised=True)
    shapes = [np.divide(*np.std(places(figure_of(study, layout=name)), axis=0)) for name in study.layouts]
    assert 8 < shapes[0] < 12 and 0.6 < shapes[1] < 1.6


def test_glyphs_shrink_with_density_and_grow_with_zoom():
    def width(rows, zoom=1):
        return figure_of(study_of(*blobs(rows)), zoom=zoom).panels[0].sizes().widths[0]

    assert width(100) > width(5000) > width(100_000) < width(100_000, zoom=20)


@pytest.mark.parametrize(("classes", "least"), [(3, 0.1), (10, 0.06), (30, 0.03)])
def test_colours_stay_apart_with_and_without_colour_blindness(classes, least):
    colors = palette.class_colors(classes)
    assert np.array_equal(colors, palette.class_colors(300)[:classes])
    assert min(pdist(seen).min() for seen in palette.perceived(colors)) > least
    assert np.linalg.norm(colors - palette.UNLABELLED, axis=1).min() > 0.15


def test_a_thousand_classes_differ_in_colour_or_shape():
    key = figure_of(study_of(np.arange(2000).reshape(-1, 2), np.arange(1000))).panels[0].style.keys["color"]
    looks = map(tuple, key.table()[1:])
    assert len(set(looks)) == 1000


@given(st.integers(1, 30_000))
def test_the_order_visits_every_row_once(total):
    ends = order.chunk_ends(total)
    rows = np.concatenate([order.rows_at(total, *ends[at : at + 2]) for at in range(len(ends) - 1)])
    assert np.array_equal(order.places_of(total, rows), np.arange(total))
    assert np.array_equal(np.sort(rows), np.arange(total))


@pytest.mark.parametrize("total", [100_000, 2**20, 10_000_000])
def test_the_first_rows_are_a_fair_sample_of_sorted_or_alternating_classes(total):
    rows = order.sample_rows(total, 2000)
    for classes in (rows * 10 // total, rows % 10):
        assert np.abs(np.bincount(classes) - 200).max() < 40
