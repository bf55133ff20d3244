"""What the pixels show, drawn by real OpenGL."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from tests.render.studies import (
    COLORS,
    WHITE,
    blobs,
    colors_at,
    count_of,
    figure_of,
    lattice,
    places,
    study_of,
)
from vispy import gloo

from glyphfold.render import Choices, cloud, image, raster
from glyphfold.render.context import require_opengl
from glyphfold.render.fonts import measure_text
from glyphfold.results import Score
from glyphfold.scene.palette import UNLABELLED
from glyphfold.scene.shapes import SHAPES


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_each_row_is_drawn_in_its_place_and_its_class_colour(offset):
    points, labels = lattice()
    labels[4] = -1
    figure = figure_of(study_of(points + offset, labels))
    where = places(figure)
    expected = np.vstack([COLORS, np.round(np.multiply(UNLABELLED, 255))])[labels]
    assert np.array_equal(colors_at(figure.image(), where), expected)
    assert where[6, 0] > where[0, 0] and where[1, 1] < where[0, 1]  # x rightwards, y upwards


def test_each_class_has_its_own_shape_the_right_way_up():
    figure = figure_of(study_of(lattice(3)[0], np.arange(9)), glyph_size=45, axes=False)
    picture = figure.image()
    for place, outline in zip(places(figure), SHAPES.values(), strict=True):
        edge = np.vstack([outline, (outline + np.roll(outline, 1, axis=0)) / 2]) * (30, -30)
        assert (colors_at(picture, place + 0.8 * edge) != WHITE).any(axis=1).all()
        assert (colors_at(picture, place + 1.25 * edge) == WHITE).all()


def test_edges_are_smooth():
    figure = figure_of(study_of(*lattice()), axes=False)
    x, y = places(figure, 0)[0].astype(int).tolist()
    assert len(figure.image().crop((x - 8, y - 8, x + 8, y + 8)).getcolors()) > 10


def test_the_nearer_of_two_close_rows_hides_the_other():
    corners = np.argwhere(np.ones((2, 2, 2))) * 2.0 - 1
    for order in (1, -1):
        study = study_of([*corners, (0, 0, 1e-4 * order), (0, 0, -1e-4 * order)], [2] * 8 + [0, 1])
        figure = figure_of(study, azimuth=0, elevation=0, shading=0)
        assert np.array_equal(colors_at(figure.image(), places(figure, 8))[0], COLORS[int(order < 0)])


@pytest.mark.parametrize("dims", [2, 3])
def test_a_crowd_is_shaded_and_not_flat_paint(dims):
    study = study_of(blobs(30_000, dims, classes=1)[0])
    flat, shaded = (figure_of(study, shading=strength, glyph_size=3).image() for strength in (0, 1))
    assert count_of(shaded, COLORS[0]) < count_of(flat, COLORS[0]) / 1.5


def test_a_rare_class_is_not_buried_by_a_crowd():
    points = np.random.default_rng(0).normal(size=(40_000, 2))
    points[:5] *= 0.3
    figure = figure_of(study_of(points, np.arange(len(points)) < 5, ["many", "few"]), glyph_size=3)
    assert (colors_at(figure.image(), places(figure, range(5))) == COLORS[1]).all()


@pytest.mark.parametrize(("dims", "width"), [(2, 3), (3, 3), (3, 9)])
def test_dropping_hidden_glyphs_changes_no_pixel(monkeypatch, dims, width):
    figure = figure_of(study_of(*blobs(80_000, dims)), glyph_size=width, size=(300, 260), legend=False)
    covers, note_cover = [], cloud.Surface.note_cover
    monkeypatch.setattr(cloud.Surface, "note_cover", lambda *given: covers.append(note_cover(*given)))
    monkeypatch.setattr(require_opengl(), "software", True)
    culled = figure.image()
    monkeypatch.setattr(cloud, "_COVERING_LAYERS", np.inf)
    assert covers and culled == figure.image()


def test_recolouring_or_hiding_a_class_uploads_no_rows(monkeypatch):
    figure = figure_of(study_of(*blobs(20_000)), shading=0, legend=False)
    assert count_of(figure.image(), COLORS[0]) > 100
    uploads, upload = [], gloo.gl.glBufferSubData
    monkeypatch.setattr(
        gloo.gl, "glBufferSubData", lambda *given: uploads.append(given[2].nbytes) or upload(*given)
    )
    figure.update(Choices.of(size=figure.size, shading=0, hide="class 0", palette=["red", "lime", "blue"]))
    picture = figure.image()
    assert count_of(picture, (255, 0, 0)) == 0 and count_of(picture, (0, 255, 0)) > 100
    assert sum(uploads) < 4000  # the grid


@pytest.mark.parametrize("only", ["class 1", "site=b"])
def test_only_leaves_the_other_rows_grey_whatever_gives_the_colour(only):
    points, labels = lattice()
    study = study_of(points, labels, attributes={"site": np.array([*"abc"])[labels]})
    figure = figure_of(study, only=only, color="x0", shape="none", axes=False)
    grey = (colors_at(figure.image(), places(figure)) == figure.theme.faded).all(axis=1)
    assert np.array_equal(grey, labels != 1)


def test_a_score_for_each_row_is_a_colour_scale_with_gaps_grey():
    study = study_of(*lattice())
    values = np.r_[np.linspace(0, 1, 35), np.nan]
    study.scores.append(Score("first", "faith", 0.5, per_point=values))
    figure = figure_of(study, color="faith", palette=["red", "blue"])
    picture = figure.image()
    found = colors_at(picture, places(figure))
    assert np.abs(found[:-1, 2] - 255 * values[:-1]).max() <= 1.5
    assert found[-1].tolist() == [168] * 3
    bar = picture.crop((figure.panels[0].corner[0] + figure.panels[0].size[0], 0, *picture.size))
    assert count_of(bar, (128, 0, 127)) > 10


def test_a_layout_chosen_by_its_method_keeps_its_scores():
    study = study_of(*lattice())
    study.layouts = {"iso:k=5": replace(study.layouts["first"], name="iso:k=5", method="iso")}
    study.scores.append(Score("iso:k=5", "faith", 0.5, per_point=np.linspace(0, 1, 36)))
    by_method, by_name = (figure_of(study, layout=name, color="faith") for name in ("iso", "iso:k=5"))
    assert by_method.image() == by_name.image()


def test_a_column_of_text_gives_categories_that_can_be_hidden():
    points, labels = lattice()
    study = study_of(points, labels, attributes={"site": np.array(["north", "south", ""] * 12)[::-1]})
    figure = figure_of(study, color="site", hide="site=south", axes=False)
    assert colors_at(figure.image(), places(figure, range(3))).tolist() == [
        [168] * 3,
        [255] * 3,
        [*COLORS[0]],
    ]


def test_an_unlabelled_row_has_a_shape_of_its_own_when_colour_shows_something_else():
    figure = figure_of(study_of(lattice(2)[0], [0, -1, 0, 1]), color="none", glyph_size=30, axes=False)
    picture = figure.image()
    areas = [count_of(picture.crop((x - 25, y - 25, x + 25, y + 25)), COLORS[0]) for x, y in places(figure)]
    assert areas[2] == pytest.approx(areas[0], rel=0.03) and areas[1] < 0.95 * areas[0]


def test_size_follows_a_column():
    figure = figure_of(study_of(lattice()[0]), size_by="x0", axes=False)
    picture = figure.image()
    areas = [
        count_of(picture.crop((x - 15, y - 15, x + 15, y + 15)), COLORS[0]) for x, y in places(figure)[::6]
    ]
    assert (np.diff(areas) > 0).all()


def test_an_error_shows_its_true_class_inside_a_ring_of_the_predicted_one():
    points, labels = lattice()
    predicted = np.where(np.arange(36) == 9, 2, labels)
    labels[20] = -1  # unknown, so no error
    study = study_of(points, labels, predicted=predicted)
    figure = figure_of(study, glyph_size=15, axes=False, errors_only=True)
    picture, place = figure.image(), places(figure, 9)[0]
    assert np.array_equal(colors_at(picture, [place, place + np.array([13, 0])]), COLORS[[0, 2]])
    assert np.flatnonzero((colors_at(picture, places(figure)) != WHITE).any(axis=1)).tolist() == [9]


def test_the_overlay_joins_related_rows_and_outlines_the_shell():
    study = study_of(*lattice())
    details = {
        "links": np.array([(0, 6), (1, 7)]),
        "shell": np.arange(36) == 21,
        "group": np.arange(36) // 30,
    }
    study.scores.append(Score("first", "any name", 0.5, details=details))
    figure = figure_of(study, links=True, shell=True, hide="class 1", axes=False, glyph_size=20)
    picture, where = figure.image(), places(figure)
    between = colors_at(picture, [where[[0, 6]].mean(axis=0), where[[1, 7]].mean(axis=0)])
    assert (between[0] != WHITE).any() and (between[1] == WHITE).all()
    assert colors_at(picture, [where[21] + (10.4, 0)]).max() < 60
    figure = figure_of(study, color="any name-group")
    assert np.array_equal(colors_at(figure.image(), places(figure, [0, 35])), COLORS[:2])


@pytest.mark.parametrize("shape", [(7, 5), (70, 90, 3), (300, 300)])
def test_each_row_keeps_its_own_upright_picture_after_filtering(shape):
    points, labels = lattice(4)
    pictures = np.zeros((16, *shape), np.uint8)
    pictures[:, : shape[0] // 2] = (np.arange(16) * 15 + 20).reshape(-1, *[1] * len(shape))
    if len(shape) == 3:
        pictures[..., 1] = 0
    figure = figure_of(study_of(points, labels, pictures=pictures), hide="class 1", glyph_size=48, axes=False)
    picture, rows = figure.image(), np.flatnonzero(labels != 1)
    where, height = places(figure, rows), 24 * shape[0] / max(shape[:2])
    top = colors_at(picture, where - (0, height / 2))
    assert np.array_equal(top[:, 0], rows * 15 + 20) and (top[:, 1] == top[:, 0] * (len(shape) == 2)).all()
    assert not colors_at(picture, where + np.array([0, height / 2])).any()
    assert np.abs(colors_at(picture, where - (0, height - 1.5)) - COLORS[labels[rows]]).max() <= 2


def test_a_glyph_larger_than_the_driver_allows_is_drawn_whole(monkeypatch):
    figure = figure_of(study_of(*lattice(2)), glyph_size=50)
    whole = figure.image()
    monkeypatch.setattr(require_opengl(), "largest_point", 64)
    assert figure.image() == whole


def test_a_hidden_glyph_leaves_no_trace_however_large():
    figure = figure_of(study_of(lattice()[0], [0] * 36), glyph_size=400, hide="class 0", legend=False)
    assert count_of(figure.image(), COLORS[0]) == 0


def test_tiles_join_without_seams(monkeypatch):
    figure = figure_of(study_of(*blobs(3000)), axes=False)
    whole = np.asarray(figure.image(), int)
    monkeypatch.setattr(raster, "_TILE", 300)
    assert (np.abs(np.asarray(figure.image()) - whole) > 40).mean() < 1e-4


def test_names_never_overlap_and_more_appear_with_room():
    names = np.array([f"word{'abcdefghij'[row % 10] * (row % 4)}" for row in range(800)])
    study = study_of(blobs(800, 2, classes=1)[0], row_names=names)
    counts = []
    for size in ((400, 300), (900, 700)):
        marks = figure_of(study, size=size).scene().panels[0].marks
        halves = [(mark, measure_text(mark.text, mark.size, False) / 2) for mark in marks]
        boxes = [(mark.x - half, mark.y - 5, mark.x + half, mark.y + 5) for mark, half in halves]
        low, high = np.hsplit(np.array(boxes), 2)
        assert ((low[:, None] < high) & (high[:, None] > low)).all(axis=2).sum() == len(boxes)
        counts.append(len(boxes))
    assert 10 < counts[0] < counts[1]


def test_any_thread_may_draw():
    study = study_of(*lattice())
    with ThreadPoolExecutor(3) as pool:
        pictures = list(pool.map(lambda _: image(study, size=(200, 160)), range(4)))
    assert isinstance(pictures[0], Image.Image) and pictures == [image(study, size=(200, 160))] * 4
