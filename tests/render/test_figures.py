"""Vector files, a user's Matplotlib axes, and the contact sheet."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from tests.render.studies import COLORS, blobs, count_of, lattice, study_of

from glyphfold.errors import InputError
from glyphfold.render import artists, contact_sheet, image, plot, preview, render
from glyphfold.results import Layout, Score

SVG = "{http://www.w3.org/2000/svg}"
NAMES = ("$x^2$ & <b>", "_hidden", "</text><script>")


@pytest.fixture
def study():
    points, labels = blobs(150, 2)
    study = study_of(points, labels, NAMES)
    study.layouts = {
        "pca": Layout("pca", points, axes=("PC1, 12%", "PC2, 7%")),
        "tsne": Layout("tsne", -points, axes=()),
    }
    return study


def svg_of(study, folder, **choices):
    render(study, folder / "f.svg", **choices)
    return ElementTree.parse(folder / "f.svg").getroot()


def test_an_svg_has_its_size_on_paper_real_text_in_points_letters_and_no_pixels(study, tmp_path):
    root = svg_of(study, tmp_path, size="170x80mm", font_size=8)
    assert [float(root.get(side)[:-2]) * 25.4 / 72 for side in ("width", "height")] == pytest.approx(
        [170, 80]
    )
    styles = {text.text: text.get("style") for text in root.iter(f"{SVG}text")}
    assert {"a", "b", "pca", "PC1, 12%", "kind", *NAMES} <= set(styles)
    assert float(re.search(r"([\d.]+)px", styles["kind"])[1]) == pytest.approx(8, abs=0.01)
    assert not [*root.iter(f"{SVG}image"), *root.iter(f"{SVG}script")]


def test_a_pdf_has_its_size_fonts_and_no_pixels_and_is_the_same_each_time(study, tmp_path):
    render(study, tmp_path / "f.pdf", size="3.5x2.5in", layout="pca")
    first = (tmp_path / "f.pdf").read_bytes()
    assert (
        b"/MediaBox [ 0 0 252 180 ]" in first and b"/FontFile2" in first and b"/Subtype /Image" not in first
    )
    render(study, tmp_path / "f.pdf", size="3.5x2.5in", layout="pca")
    assert (tmp_path / "f.pdf").read_bytes() == first


def test_a_picture_sized_on_paper_has_its_resolution(study, tmp_path):
    render(study, tmp_path / "f.png", size="2x1.5in", layout="pca")
    with Image.open(tmp_path / "f.png") as picture:
        assert picture.size == (600, 450) and picture.info["dpi"] == pytest.approx((300, 300), abs=0.1)


def test_only_a_crowd_is_embedded_as_pixels(study, tmp_path, monkeypatch):
    monkeypatch.setattr(artists, "MOST_VECTORS", 100)
    root = svg_of(study, tmp_path, layout="pca")
    assert len([*root.iter(f"{SVG}image")]) == 1 and "PC1, 12%" in [t.text for t in root.iter(f"{SVG}text")]


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize(
    "choices", [{"shell": True, "links": True}, {"only": "class 1", "size_by": "x0"}, {"glyph": "picture"}]
)
def test_matplotlib_draws_what_opengl_draws(dims, choices):
    points, labels = blobs(60, dims)
    pictures = (
        np.random.default_rng(0).integers(255, size=(60, 1, 1), dtype=np.uint8).repeat(4, 1).repeat(4, 2)
    )
    study = study_of(points, labels, predicted=np.where(np.arange(60) % 9, labels, 0), pictures=pictures)
    details = {"shell": np.arange(60) % 7 == 0, "links": np.arange(20).reshape(-1, 2)}
    study.scores.append(Score("first", "related", 1, details=details))
    choices = {"size": (600, 480), "glyph_size": 20, "glyph": "shape", "captions": False} | choices
    pictures = [draw(study, **choices).reduce(4) for draw in (image, preview)]
    one, other = (np.asarray(picture, int) for picture in pictures)
    assert (np.abs(one - other).max(axis=2) > 75).sum() < 0.02 * (one.min(axis=2) < 200).sum()


def test_a_layout_is_drawn_on_the_users_axes_in_its_own_coordinates(study):
    left, right = Figure((8, 4)).subplots(1, 2)
    assert plot(study, left, layout="pca") is left
    drawn = np.vstack(
        [
            glyphs.get_offsets()
            for glyphs in left.collections
            if len(glyphs.get_offsets()) and len(glyphs.get_facecolor())
        ]
    )
    assert np.allclose(np.sort(drawn, axis=0), np.sort(study.layouts["pca"].positions, axis=0))
    assert (
        left.get_xlabel() == "PC1, 12%"
        and tuple(t.get_text() for t in left.get_legend().get_texts()) == NAMES
    )
    plot(study, right, layout="tsne", color="x0", shape="none")
    assert not len(right.get_xticks()) and left.figure.axes[-1].get_ylabel() == "x0"
    with pytest.raises(InputError, match="one layout"):
        plot(study, left, layout=["pca", "tsne"])


def test_a_contact_sheet_has_each_rows_picture_and_caption(tmp_path):
    pictures = np.broadcast_to(COLORS[np.arange(36) % 10, None, None], (36, 5, 5, 3)).astype(np.uint8)
    data, captions = study_of(*lattice(), pictures=pictures).data, [["row 2", "a cat?"], ["row 7", "a dog?"]]
    for name in ("s.png", "s.svg"):
        contact_sheet(data, np.array([2, 7]), captions, tmp_path / name, title="Doubts")
    with Image.open(tmp_path / "s.png") as picture:
        assert [code for code in range(10) if count_of(picture, COLORS[code]) > 1000] == [2, 7]
    written = [text.text for text in ElementTree.parse(tmp_path / "s.svg").iter(f"{SVG}text")]
    assert written == ["Doubts", "row 2", "a cat?", "row 7", "a dog?"]


@pytest.mark.parametrize("name", ["thesis.pdf", "photo.png", "link.svg"])
def test_only_our_own_picture_is_replaced_unless_asked(study, tmp_path, name):
    (tmp_path / name.replace("link", "drawing")).write_bytes(b"years of work")
    if not (path := tmp_path / name).exists():
        path.symlink_to(tmp_path / "drawing.svg")
    choices = {"layout": "tsne", "size": (200, 160)}
    with pytest.raises(InputError, match="--overwrite"):
        render(study, path, **choices)
    assert path.read_bytes() == b"years of work"
    render(study, path, overwrite=True, **choices)
    first = path.read_bytes()
    render(study, path, dark=True, **choices)
    assert path.read_bytes() != first


def test_long_names_leave_the_users_axes_their_space_and_stay_distinct():
    names = [f"{'a very long name ' * 8}{n}" for n in range(3)]
    figure = Figure(figsize=(6, 4), layout="constrained")
    ax = plot(study_of(*blobs(150, 2), names), figure.subplots())
    figure.draw_without_rendering()
    assert ax.get_position().width > 0.4
    assert [text.get_text()[-1] for text in ax.get_legend().get_texts()] == ["0", "1", "2"]


def test_plot_says_what_is_wrong_with_other_axes(study):
    for given in ("pca", Figure().subplots(1, 2)):
        with pytest.raises(InputError, match=r"one pair of Matplotlib axes.*layout="):
            plot(study, given)
    with pytest.raises(InputError, match="plain axes, not 3d"):
        plot(study, Figure().add_subplot(projection="3d"))
