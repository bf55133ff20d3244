"""The real window on a real X server: xdotool moves the mouse, and pixels are read from the screen."""

import csv
import os
import shlex
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image, ImageGrab
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QWidget
from tests.render.studies import COLORS, colors_at, count_of, places

from glyphfold.render import Choices
from glyphfold.viewer.session import Session
from glyphfold.viewer.window import Window


class User:
    def __init__(self, study, display, path=None, **choices):
        chosen = Choices.of(
            **{"layout": "first", "size": (620, 460), "axes": False, "names": "none"} | choices
        )
        self.session = Session(study, chosen, lambda row, k: np.array([35 - row, row + 1]), path)
        self.figure, self.window, self._display = self.session.figure, Window(self.session), display
        self.window.show()
        assert QTest.qWaitForWindowExposed(self.window)
        self.do("mousemove", 1399, 999)

    def at(self, point):
        place = self.window.canvas.mapToGlobal(QPoint(*map(int, point)))
        return "mousemove", place.x(), place.y()

    def do(self, *steps):
        environment = os.environ | {"DISPLAY": self._display}
        with subprocess.Popen(
            ["xdotool", *map(str, steps), "getmouselocation"], env=environment, stdout=subprocess.DEVNULL
        ) as hand:
            while hand.poll() is None:
                QTest.qWait(5)
        assert hand.returncode == 0
        self.rest()

    def drag(self, points, button=1):
        moves = [step for point in points[1:] for step in ("sleep", 0.02, *self.at(point))]
        self.do(*self.at(points[0]), "mousedown", button, *moves, "mouseup", button, "mousemove", 1399, 999)

    def rest(self):
        QTest.qWait(80)
        deadline = time.monotonic() + 30
        while self.session.busy:
            assert time.monotonic() < deadline
            QTest.qWait(5)

    def screen(self):
        self.window.screen().grabWindow(0, 0, 0, 1, 1)  # waits until the server has all that was painted
        _, x, y = self.at((0, 0))
        width, height = self.figure.size
        return ImageGrab.grab((x, y, x + width, y + height), xdisplay=self._display)

    def drawn(self):
        return np.flatnonzero(np.ptp(colors_at(self.screen(), places(self.figure)), axis=1) > 0)

    def widget(self, name):
        return self.window.findChild(QWidget, name)

    def click_cell(self, name, row, column):
        table = self.widget(name)
        middle = table.visualRect(table.model().index(row, column)).center()
        QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=middle)
        self.rest()

    def save(self, action, path):
        self.window.findChild(QAction, action).trigger()
        dialog = next(dialog for dialog in self.window.findChildren(QFileDialog) if dialog.isVisible())
        dialog.findChild(QWidget, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.rest()


@pytest.fixture
def open_window(display, study):
    users = []
    yield lambda **choices: users.append(User(study, display, **choices)) or users[-1]
    for user in users:
        user.window.close()


def test_dragging_pans_a_flat_layout_and_the_wheel_zooms_about_the_pointer(open_window):
    user = open_window()
    home, before = user.screen(), places(user.figure)
    assert home.tobytes() == user.session.image().tobytes()
    user.drag([(200, 200), (210, 205), (230, 190)])
    assert np.allclose(places(user.figure), before + np.array([30, -10]))
    assert np.array_equal(colors_at(user.screen(), places(user.figure, [13, 15])), COLORS[[1, 0]])
    anchor = places(user.figure, 15)[0]
    user.do(*user.at(anchor), "click", 4)
    after = places(user.figure)
    assert np.allclose(after[15], anchor, atol=0.5) and np.allclose(
        np.ptp(after), 1.25 * np.ptp(before), rtol=0.2
    )
    assert user.figure.panels[0].camera.zoom == 1.25
    user.window.findChild(QAction, "Reset view").trigger()
    user.do("mousemove", 1399, 999)
    assert user.screen() == home


def test_after_orbiting_the_saved_view_and_the_printed_command_match_the_screen(
    open_window, study, tmp_path, cli, capsys
):
    study.save(tmp_path / "s.h5")
    user = open_window(layout="solid", path=tmp_path / "s.h5", axes=None)
    home, before = user.figure.panels[0].camera, user.screen()
    user.drag([(200, 200), (240, 210), (300, 220)])
    user.drag([(200, 200), (220, 190)], button=3)
    camera = user.figure.panels[0].camera
    assert camera.azimuth == pytest.approx(home.azimuth - 35) and any(camera.target)
    screen = user.screen()
    user.save("Save view…", tmp_path / "saved")
    user.window.findChild(QAction, "Print command").trigger()
    assert cli(*shlex.split(capsys.readouterr().out)[1:], cwd=tmp_path).returncode == 0
    for name in ("saved.png", "view.png"):
        with Image.open(tmp_path / name) as picture:
            assert picture.tobytes() == screen.tobytes() != before.tobytes()


def test_hover_and_click_show_the_row_and_its_true_and_false_neighbours(open_window):
    user = open_window()
    where = places(user.figure)
    user.do(*user.at(where[7]), "sleep", 0.1)
    assert user.session.hovered.row == 7 and user.session.pinned is None
    user.do("click", 1, "mousemove", 1399, 999)
    assert user.session.focus.row == 7
    facts, neighbors = user.widget("row").cells, user.widget("neighbors").cells
    assert facts.index(facts.down.index("name"), 0).data() == "=item 7"
    assert neighbors.down == ["=item 28", "=item 8"]
    (false,) = user.session.focus.near.false.values()
    assert set(false) <= {1, 6, 13} and len(false)
    screen = user.screen()
    assert count_of(screen, user.figure.theme.warning) > 5
    x, y = (where[7] + (where[8] - where[7]) / 2).astype(int)
    assert np.asarray(screen)[y, x - 1 : x + 2].min() < 100  # the line to a true neighbour
    user.do(*user.at(where[[0, 7]].mean(axis=0)), "click", 1)
    assert user.session.focus is None


def test_the_legend_hides_and_isolates_a_class_and_a_hidden_row_cannot_be_picked(open_window, study):
    user = open_window()
    labels = study.data.labels.codes
    entries = {entry.token: np.reshape(entry.box, (2, 2)).mean(axis=0) for entry in user.figure.entries}
    user.do(*user.at(entries["class 1"]), "click", 1)
    assert np.array_equal(user.drawn(), np.flatnonzero(labels != 1))
    user.do(*user.at(places(user.figure, 7)[0]), "click", 1)
    assert user.session.focus is None
    user.do(*user.at(entries["class 2"]), "click", 3)
    assert np.array_equal(user.drawn(), np.flatnonzero(labels == 2))
    assert np.array_equal(colors_at(user.screen(), places(user.figure, 0))[0], user.figure.theme.faded)
    user.do("click", 3)
    assert len(user.drawn()) == 36


def test_a_lasso_selects_in_every_panel_and_is_saved_with_formulas_as_text(open_window, tmp_path):
    user = open_window(layout=["first", "solid"], size=(900, 460))
    where = places(user.figure)
    outline = [where[6] + (-12, 12), where[8] + (-12, -25), where[18] + (25, 12)]  # a triangle
    user.do("keydown", "shift")
    user.drag(outline)
    user.do("keyup", "shift")
    assert user.session.selected.tolist() == [6, 7, 8, 12, 13, 18]
    for panel in (0, 1):
        pale = colors_at(user.screen(), places(user.figure, panel=panel)).min(axis=1) > 190
        assert not pale[user.session.selected].any() and pale.sum() > 24
    user.save("Save selection…", tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    assert [row["row"] for row in rows] == ["6", "7", "8", "12", "13", "18"]
    assert (rows[1]["name"], rows[1]["kind"], float(rows[1]["first_y"])) == ("'=item 7", "class 1", 1)


def test_the_window_says_what_sets_a_selection_apart(open_window):
    user = open_window()
    user.session.select(np.arange(36) < 12)
    user.rest()
    sheet = user.widget("describe")
    assert sheet.isVisible() and "x0" in sheet.cells.index(0, 0).data()
    user.session.select(None)
    user.rest()
    assert sheet.cells.rowCount() == 0


def test_the_confusion_matrix_selects_its_rows_and_a_switch_shows_only_errors(open_window):
    user = open_window()
    assert user.widget("confusion").cells.index(0, 2).data() == "2"
    user.click_cell("confusion", 0, 2)
    assert user.session.selected.tolist() == [9, 21]
    assert "'--cell=class 0' '--cell=class 2'" in user.session.command()
    QTest.keyClick(user.window.canvas, Qt.Key.Key_Escape)
    user.widget("errors_only").click()
    user.rest()
    assert user.drawn().tolist() == [9, 21] and not len(user.session.selected)


def test_the_score_table_switches_layouts_and_the_menus_restyle(open_window):
    user = open_window()
    assert user.widget("scores").cells.index(1, 0).data() == "0.400"
    user.click_cell("scores", 1, 0)
    assert user.widget("layout").currentText() == "solid"
    assert user.screen().tobytes() == user.session.image().tobytes()
    QTest.keyClicks(user.widget("color"), "x1")
    user.rest()
    assert (
        user.session.choices.color == ("x1",) and count_of(user.screen(), (253, 231, 37)) > 5
    )  # viridis's end


def test_search_finds_a_row_by_name_and_brings_it_into_view(open_window):
    user = open_window(zoom=8)
    QTest.keyClicks(user.widget("search"), "=ITEM 3")
    QTest.keyClick(user.widget("search"), Qt.Key.Key_Return)
    user.rest()
    panel = user.figure.panels[0]
    assert user.session.pinned.row == 3
    assert np.allclose(places(user.figure, 3)[0], panel.corner + np.divide(panel.size, 2))
    assert len(user.session.search("item 3")) == 7 == len(user.session.selected)


def test_the_command_opens_a_window_without_egl_at_double_density_and_ends_on_ctrl_c(
    display, study, tmp_path
):
    study.save(tmp_path / "s.h5")
    changes = {"DISPLAY": display, "QT_SCALE_FACTOR": "2", "__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path)}
    command = [sys.executable, "-m", "glyphfold", "view", "s.h5", "--size=400x300", "--palette=magenta"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | changes, stderr=subprocess.PIPE) as viewer:
        try:
            deadline = time.monotonic() + 60
            while count_of(ImageGrab.grab(xdisplay=display), (255, 0, 255)) < 2500:
                assert viewer.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            viewer.send_signal(signal.SIGINT)
            assert viewer.wait(20) == 0 and b"Traceback" not in viewer.stderr.read()
        finally:
            viewer.kill()


_FROM_THREADS = """
from concurrent.futures import ThreadPoolExecutor
import glyphfold as gf
from glyphfold.render import context, image
draw = lambda: image(gf.open("s.h5"), size=(300, 200))
with ThreadPoolExecutor(1) as pool:
    pictures = [pool.submit(draw).result(), draw(), pool.submit(draw).result()]
assert not context.require_opengl().any_thread and pictures[0] == pictures[1] == pictures[2]
pictures[0].save("p.png")
"""


def test_any_thread_may_draw_where_qt_gives_the_context(display, study, tmp_path):
    study.save(tmp_path / "s.h5")
    changes = {"DISPLAY": display, "__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path)}
    subprocess.run([sys.executable, "-c", _FROM_THREADS], cwd=tmp_path, env=os.environ | changes, check=True)
    with Image.open(tmp_path / "p.png") as picture:
        assert count_of(picture, COLORS[1]) > 20


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("changes", [{}, {"QT_QPA_PLATFORM": "xcb"}])
def test_with_no_display_one_message_says_what_to_do(study, tmp_path, cli, changes):
    study.save(tmp_path / "s.h5")
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    done = cli("view", tmp_path / "s.h5", env=bare | changes)
    assert done.returncode == 2 and "glyphfold render" in done.stderr and "Traceback" not in done.stderr
