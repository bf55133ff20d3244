"""Whole pictures: their panels and words, their files, and the command."""

import os
import shlex
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from tests.render.studies import COLORS, blobs, figure_of, lattice, study_of

from glyphfold.errors import DisplayError, InputError
from glyphfold.render import Choices, context, image, painting, render
from glyphfold.results import Layout, Score


@pytest.fixture
def study():
    points, labels = blobs(90)
    study = study_of(points, labels)
    study.layouts["second"] = Layout("second", points[:, ::-1], exact=False)
    study.layouts["third"] = Layout("third", points.round(), collapsed=True)
    for name, value in (("first", 0.25), ("second", 0.75), ("third", 0.9)):
        study.scores.append(Score(name, "hit", value, aspect="classes", held_out=True, exact=False))
    return study


@pytest.fixture
def words(monkeypatch):
    """All the text that gets drawn."""
    written, write = [], painting._text
    monkeypatch.setattr(
        painting, "_text", lambda image, mark: written.append(mark.text) or write(image, mark)
    )
    return written


def test_panels_come_best_first_and_say_what_to_beware_of(study, words):
    image(study, size=(1200, 500))
    assert [word for word in words if word in study.layouts] == ["second", "first", "third"]
    assert {"test.csv", "0.750", "in 3D, held-out, estimated", "approximate", "collapsed", "class 2"} <= set(
        words
    )
    assert f"{study.data.labels.counts[2]}" in words


def test_title_legend_and_captions_can_be_left_out(study, words):
    image(
        study,
        size=(300, 300),
        layout="first",
        title=False,
        legend=False,
        captions=False,
        axes=False,
        names=False,
    )
    assert not words


@pytest.mark.parametrize("classes", [40, 500])
def test_the_legend_lists_every_class_or_says_how_many_it_does_not(words, classes):
    image(study_of(blobs(1000)[0], np.arange(1000) % classes), size=(900, 700), names="none")
    listed = sum(word.startswith("class ") for word in words)
    assert listed == 40 if classes == 40 else f"and {500 - listed} more" in words


def test_odd_names_are_drawn_as_text_and_stay_distinct(words):
    names = ["<b>$x$</b>", "猫", "犬", "two\nlines", "long " * 300 + "end"]
    figure = figure_of(study_of(lattice()[0], np.arange(36) % 5, names), size=(700, 400))
    boxes = [np.add(entry.box, [18, 0, -25, 0]) for entry in figure.scene().legend[:5]]
    assert len({figure.image().crop(tuple(box.round())).tobytes() for box in boxes}) == 5
    assert names[0] in words and any("…" in word and word.endswith("end") for word in words)
    assert figure.panels[0].size[0] > 350


@pytest.mark.parametrize("size", [(16, 16), (333, 777), (5000, 90)])
def test_a_given_size_is_the_size_of_the_file(study, tmp_path, size):
    render(study, tmp_path / "p.png", size=size)
    with Image.open(tmp_path / "p.png") as picture:
        assert (picture.size, picture.mode) == (size, "RGB")


@pytest.mark.parametrize(
    ("suffix", "start"), [("JPG", b"\xff\xd8"), ("pdf", b"%PDF"), ("tiff", b"II"), ("webp", b"RIFF")]
)
def test_the_suffix_chooses_the_format(study, tmp_path, suffix, start):
    render(study, tmp_path / f"p.{suffix}", layout="first", size=(120, 90))
    assert (tmp_path / f"p.{suffix}").read_bytes().startswith(start)


def test_a_gif_is_a_turntable(study, tmp_path):
    render(study, tmp_path / "p.gif", layout="first", size=(240, 200), shading=0)
    with Image.open(tmp_path / "p.gif") as film:
        first = film.convert("RGB")
        film.seek(film.n_frames // 4)
        assert film.n_frames == 60 and film.convert("RGB") != first
        assert (np.abs(np.asarray(film.convert("RGB"), int) - COLORS[1]).max(axis=2) < 12).sum() > 20


def test_a_picture_never_replaces_a_study_or_a_table(study, tmp_path):
    study.save(tmp_path / "s.h5")
    (tmp_path / "s.h5").rename(tmp_path / "s.png")
    (tmp_path / "data.csv").write_text("a,b\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name in ("s.png", "data.csv"):
        with pytest.raises(InputError, match="Cannot write"):
            render(study, tmp_path / name)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"layout": "frist"}, "Did you mean 'first'"),
        ({"colour": "x0"}, "Did you mean 'color'"),
        ({"color": "x9"}, "no column or score 'x9'"),
        ({"color": "hit"}, "no value for each row"),
        ({"hide": "class 7"}, "no class 'class 7'"),
        ({"size": "big"}, "1024x768"),
        ({"size": (100_000, 100_000)}, "at most"),
        ({"zoom": float("nan")}, "give a number"),
        ({"zoom": [1, 2]}, "each of the 3 panels"),
        ({"look_at": (1, 2)}, "needs 3 numbers"),
        ({"palette": "no such"}, "tab10"),
        ({"glyph": "picture"}, "no pictures"),
        ({"errors_only": True}, "predictions"),
        ({"links": True}, "glyphfold score"),
        ({"select": "1-99999999999"}, "rows 0 to 89"),
    ],
)
def test_a_bad_choice_names_its_remedy(study, choices, message):
    with pytest.raises(InputError, match=message):
        image(study, **choices)


def test_the_printed_command_draws_the_same_picture_with_no_display(study, tmp_path, cli):
    names = ("-a b", "$(c) 'd'", "e")
    study.data = replace(study.data, labels=replace(study.data.labels, names=names))
    study.save(tmp_path / "-s.h5")
    given = {"layout": ["second", "first"], "size": (500, 300), "hide": names[:2], "azimuth": [-20, 70]}
    given |= {"look_at": (-1, 0.5, 0), "select": [0, 1, 2, 9], "axes": False, "dark": True, "title": ""}
    command = shlex.split(Choices.of(**given).command("-s.h5", "p.png"))
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    assert cli(*command[1:], cwd=tmp_path, env=bare).returncode == 0
    with Image.open(tmp_path / "p.png") as picture:
        assert picture.tobytes() == image(study, **given).tobytes()


@pytest.mark.skipif(sys.platform != "linux", reason="hides EGL's drivers as Linux allows")
def test_without_opengl_one_message_says_what_to_install(study, tmp_path, cli):
    study.save(tmp_path / "s.h5")
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    done = cli(
        "render", "s.h5", "-o", "p.png", cwd=tmp_path, env=bare | {"__EGL_VENDOR_LIBRARY_DIRS": tmp_path}
    )
    assert done.returncode == 2 and "libegl1" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "p.png").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
@pytest.mark.parametrize(("limit", "drawn"), [(1_000_000, True), (600_000, False)])
def test_with_little_address_space_a_picture_is_drawn_or_refused_plainly(study, tmp_path, limit, drawn):
    study.save(tmp_path / "s.h5")
    code = "import mmap, glyphfold.cli; taken = mmap.mmap(-1, 250 << 20); glyphfold.cli.main()"
    command = (
        f"ulimit -v {limit}; {shlex.join([sys.executable, '-c', code])} render s.h5 -o p.png --size 300x200"
    )
    few = {"OPENBLAS_NUM_THREADS": "1", "LP_NUM_THREADS": "2"}
    done = subprocess.run(
        ["sh", "-c", command], cwd=tmp_path, env=os.environ | few, capture_output=True, text=True, check=False
    )
    assert (done.returncode, (tmp_path / "p.png").exists()) == (0 if drawn else 2, drawn)
    assert "Traceback" not in done.stderr and (drawn or "ulimit -v" in done.stderr)


@pytest.mark.parametrize(("system", "advice"), [("win32", "QT_OPENGL=software"), ("darwin", "at the screen")])
def test_the_advice_fits_the_system(monkeypatch, system, advice):
    def no_context():
        raise DisplayError("Qt could not create a context")

    monkeypatch.setattr(context, "_qt", no_context)
    monkeypatch.setattr(context, "sys", SimpleNamespace(platform=system))
    with pytest.raises(DisplayError, match=advice) as refusal:
        context._connect.__wrapped__()
    assert "apt-get" not in str(refusal.value)


def test_choices_and_colours_need_no_vispy():
    code = "import sys, glyphfold.scene.palette, glyphfold.viewer; sys.exit('vispy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
