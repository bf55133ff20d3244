"""Frames and picking, which need no display."""

from types import SimpleNamespace

import numpy as np
import pytest
from tests.render.studies import COLORS, blobs, colors_at, figure_of, places, study_of

from glyphfold.errors import InputError
from glyphfold.render import Choices, image
from glyphfold.results import Layout, Score
from glyphfold.viewer import pacing, picking
from glyphfold.viewer.pointer import Pointer
from glyphfold.viewer.session import Session


@pytest.fixture
def clock(monkeypatch):
    """The pacer's time, which passes only as a test says."""
    clock = SimpleNamespace(now=1000.0)

    def read():
        clock.now += 1e-3
        return clock.now

    monkeypatch.setattr(pacing, "perf_counter", read)
    return clock


def frames_until_rest(session):
    frames = []
    while session.busy:
        session.step(frames.append)
    return frames


@pytest.mark.parametrize("dims", [2, 3])
def test_at_rest_the_picture_fills_in_to_the_one_drawn_at_once(clock, dims):
    points, labels = blobs(60_000, dims)
    study = study_of(points, labels, predicted=np.where(np.arange(60_000) % 500, labels, 0))
    study.scores.append(Score("first", "related", 1, details={"links": np.arange(5000).reshape(-1, 2)}))
    session = Session(study, Choices.of(size=(420, 340), links=True))
    pointer = Pointer(session)
    pointer.press(150, 200)
    pointer.drag(170, 190)
    frames = frames_until_rest(session)
    assert frames[0] != frames[-1] == image(study, **vars(session.figure.choices_now()))


def test_drafts_draw_as_many_rows_as_fit_a_frame(clock):
    session = Session(study_of(*blobs(60_000)), Choices.of(size=(200, 160)))
    panel = session.figure.panels[0]
    for cost in (1e-6, 5e-6):

        def show(_, cost=cost):
            clock.now += cost * session.pacer.draft_rows

        for _ in range(12):
            session.aim(panel, panel.camera)
            session.step(show)
        assert pacing.FRAME / 2 < cost * session.pacer.draft_rows < pacing.FRAME


def test_rows_fly_from_one_layout_to_the_next(clock):
    study = study_of([(0, 0), (1, 1), (0, 1)], [0, 1, 2])
    study.layouts["next"] = Layout("next", np.array([(1.0, 0), (1, 1), (0, 1)]))
    session = Session(study, Choices.of(layout="first", size=(400, 340), axes=False))
    frames, start = frames_until_rest(session), places(session.figure, 0)[0]
    session.choose(layout="next")
    end = places(session.figure, 0)[0]
    for wait, place in ((0, start), (0.345, (start + end) / 2), (1, end)):
        clock.now += wait
        session.step(frames.append)
        assert np.array_equal(colors_at(frames[-1], [place])[0], COLORS[0])


@pytest.mark.parametrize("dims", [2, 3])
def test_the_picked_row_is_the_one_whose_picture_is_on_top(dims):
    rows = np.arange(250)
    pictures = np.broadcast_to(rows[:, None, None], (250, 4, 4)).astype(np.uint8)
    figure = figure_of(study_of(blobs(250, dims)[0], pictures=pictures), glyph_size=30, shading=0, axes=False)
    panel, picture = figure.panels[0], figure.image()
    shown = list(panel.scene().pictured)
    corners = places(figure, shown) + 12  # other rows' dots lie under these
    assert len(shown) > 15 and colors_at(picture, corners)[:, 0].tolist() == shown
    assert [picking.row_at(panel, *corner - panel.corner) for corner in corners] == shown
    assert picking.row_at(panel, 1, 1) is None


@pytest.mark.parametrize("dims", [2, 3])
def test_in_a_crowd_of_dots_the_picked_row_has_the_colour_of_the_pixel(dims):
    points, labels = blobs(500_000, dims, apart=0)
    figure = figure_of(study_of(points, labels), shading=0, axes=False)
    panel = figure.panels[0]
    pixels = np.array(panel.size) // 2 + np.argwhere(np.ones((6, 6)))
    picked = [picking.row_at(panel, *pixel + 0.5) for pixel in pixels]
    assert (colors_at(figure.image(), pixels + panel.corner) == COLORS[labels[picked]]).all(
        axis=1
    ).mean() > 0.94


def test_with_very_many_rows_neighbours_wait_for_a_click(study, monkeypatch):
    monkeypatch.setattr("glyphfold.viewer.session._MOST_SEARCHED_ON_HOVER", 10)
    session = Session(study, Choices.of(size=(300, 240)), lambda row, k: np.array([row + 1]))
    for act, expected in ((session.hover, []), (session.pin, [4]), (session.hover, [4])):
        act(3)
        assert session.focus.search.result().true.tolist() == expected


def test_nearest_drawn_equals_a_full_sort():
    points = blobs(70_000)[0]
    found = picking.nearest_drawn(figure_of(study_of(points)).panels[0], 69_000, 10)
    assert np.array_equal(found, np.argsort(np.linalg.norm(points - points[69_000], axis=1))[1:11])


def test_choosing_a_zoom_moves_the_camera(study):
    session = Session(study, Choices.of(layout="solid", size=(300, 240)))
    frames_until_rest(session)
    session.choose(zoom=2, azimuth=40)
    camera = session.figure.panels[0].camera
    assert (camera.zoom, camera.azimuth) == (2, 40) and frames_until_rest(session)[-1] == session.image()


def test_a_refused_choice_changes_nothing(study):
    session = Session(study, Choices.of(layout="first", size=(300, 240)))
    before = session.image()
    with pytest.raises(InputError):
        session.choose(layout="solid", color="nothing")
    assert session.image() == before
