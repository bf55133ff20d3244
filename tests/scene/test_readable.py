"""What makes a picture readable by default: its names, pictures, colours, captions and axes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from scipy.spatial.distance import pdist
from sklearn.manifold import trustworthiness
from tests.render.studies import blobs, colors_at, figure_of, lattice, places, study_of

import glyphfold as gf
from glyphfold.errors import InputError
from glyphfold.render.fonts import measure_text
from glyphfold.results import Layout, Score
from glyphfold.scene import palette
from glyphfold.scene.islands import outlines_and_bridges
from glyphfold.scene.marks import Text
from glyphfold.scene.style import RING


def texts(marks):
    return [mark.text for mark in marks if isinstance(mark, Text)]


def page_words(study, **choices):
    return " ".join(texts(figure_of(study, **{"size": (900, 600)} | choices).scene().marks))


def overlapping(boxes):
    low, high = np.hsplit(np.array(boxes), 2)
    return ((low[:, None] < high) & (high[:, None] > low)).all(axis=2).sum() - len(boxes)


def grid_of_classes(classes, rows, dims=2):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % classes
    centres = np.column_stack([labels % 6, labels // 6, labels % 2])[:, :dims]
    return centres + 0.16 * rng.normal(size=(rows, dims)), labels


def test_each_of_24_classes_is_named_on_the_map_at_its_rows_without_overlap():
    points, labels = grid_of_classes(24, 4800)
    figure = figure_of(study_of(points, labels), size=(900, 700), names=None)
    written, where = figure.scene().panels[0].marks, places(figure) - figure.panels[0].corner
    written = [mark for mark in written if isinstance(mark, Text)]
    middles = np.array([where[labels == code].mean(axis=0) for code in range(24)])
    nearest = {m.text: np.hypot(*(middles - (m.x, m.y)).T).argmin() for m in written}
    assert nearest == {f"class {code}": code for code in range(24)}
    halves = [(m, measure_text(m.text, m.size, True) / 2, m.size / 2) for m in written]
    assert not overlapping([(m.x - a, m.y - b, m.x + a, m.y + b) for m, a, b in halves])


def test_a_long_name_breaks_at_its_commas_and_loses_whole_parts():
    long = "seniority in the present job above 12, marital status = separated or widowed, time below 40"
    study = study_of(*blobs(200, 2, classes=2, apart=9), ["amount below 800, home = owner", long])
    written = texts(figure_of(study, size=(900, 700), names=None).scene().panels[0].marks)
    assert {"amount below 800,", "home = owner"} <= set(written) and "…" not in "".join(written)


def test_classes_that_are_mixed_everywhere_are_not_given_a_place():
    assert not figure_of(study_of(*blobs(5000, 2, apart=0)), names=None).scene().panels[0].labels


def test_unlabelled_rows_are_coloured_and_named_by_region():
    points, labels = blobs(600, 2, apart=12)
    study = study_of(points)
    figure = figure_of(study, names=None)
    panel = figure.scene().panels[0]
    assert (
        len({(*color, code) for color, code in zip(panel.style.colors(np.arange(600)), labels, strict=True)})
        < 8
    )
    written = " ".join(texts(panel.marks))
    assert [region.name in written for region in study.regions().regions] == [True] * 3
    assert "3 outlined islands" in " ".join(panel.remarks) and not len(panel.bridges)


def test_each_island_is_outlined_and_a_gap_within_one_is_bridged():
    points, labels = blobs(900, 2, apart=14)
    frame = figure_of(study_of(points, labels)).panels[0].frame
    outlines, bridges = outlines_and_bridges(frame, labels)
    inside = [labels[Path(path[:, :2]).contains_points(frame.place(points)[:, :2])] for path in outlines]
    assert (
        not len(bridges) and [set(some) for some in inside] == [{0}, {1}, {2}] and sum(map(len, inside)) > 880
    )
    assert len(outlines_and_bridges(frame, 0 * labels)[1]) == 2
    (ends,) = outlines_and_bridges(frame, (labels == 2).astype(int))[1]
    assert {labels[np.linalg.norm(frame.place(points) - end, axis=1).argmin()] for end in ends} == {0, 1}


@pytest.fixture
def classifier():
    """Its errors, a tenth of the rows, lie where two classes meet and in the thin outskirts."""
    points, labels = blobs(5000, 2, classes=2, apart=2)
    oddness = np.linalg.norm(points - points.mean(axis=0), axis=1) * np.random.default_rng(1).random(5000)
    wrong = oddness > np.quantile(oddness, 0.9)
    return study_of(points, labels, predicted=labels ^ wrong, pictures=np.zeros((5000, 8, 8), np.uint8))


def test_pictures_do_not_overlap_and_others_appear_on_zooming_in(classifier):
    whole, near = (figure_of(classifier, size=(900, 700), zoom=z).scene().panels[0] for z in (1, 6))
    for panel in (whole, near):
        assert len(panel.pictured) > 80 and not overlapping([p.box for p in panel.pictured.values()])
    assert len(set(near.pictured) - set(whole.pictured)) > 60
    assert 0.06 < np.mean(whole.style.outlines(np.array([*whole.pictured])) == RING) < 0.12


def test_errors_take_up_about_their_share_of_a_crowd():
    points = blobs(5000, 2, classes=1)[0]
    study = study_of(points, [0] * 5000, ["a", "b"], predicted=(np.arange(5000) % 10 == 0).astype(int))
    figure = figure_of(study, size=(900, 700), palette=["blue", "red"], axes=False)
    pixels = np.asarray(figure.renderer.rows(figure.panels[0].scene()), int)
    red, blue = (pixels[..., 0] - pixels[..., 2] > 60).sum(), (pixels[..., 2] - pixels[..., 0] > 60).sum()
    assert 0.04 < red / (red + blue) < 0.15


@pytest.mark.parametrize(
    ("classes", "dims", "dark"), [(6, 3, False), (24, 3, False), (6, 2, False), (10, 3, True)]
)
def test_shading_never_turns_a_class_into_another(classes, dims, dark):
    points = np.random.default_rng(0).normal(size=(30_000, dims))
    labels = np.r_[np.arange(classes), np.full(30_000 - classes, 4)]  # sky blue darkens towards blue
    choices = {
        "glyph_size": 3,
        "axes": False,
        "dark": dark,
        "hide": [f"class {n}" for n in range(classes) if n != 4],
    }
    shaded, plain = (figure_of(study_of(points, labels), shading=s, **choices) for s in (1, 0))
    colors = plain.panels[0].style.keys["color"].colors[1:]
    before, after = (np.asarray(f.renderer.rows(f.panels[0].scene())) for f in (plain, shaded))
    seen = np.unique(after[(before == colors[4]).all(axis=2)], axis=0)
    gaps = np.linalg.norm(
        palette.perceived(seen / 255)[-1][:, None] - palette.perceived(colors / 255)[-1], axis=2
    )
    assert len(seen) > 5 and (gaps.argmin(axis=1) == 4).all()


@pytest.mark.parametrize(
    "choices", [{"palette": "tab10"}, {"color": "x0"}, {"color": "x0", "shape": "class"}, {}]
)
def test_no_two_legend_entries_look_alike(choices):
    points, labels = grid_of_classes(24, 480)
    labels[0] = -1
    lines = figure_of(study_of(points, labels), **choices).legends[0].listed(99)
    glyphs = [(line.glyph[0], *line.glyph[1]) for line in lines if line.glyph]
    assert len(set(glyphs)) == len(glyphs)
    if "color" not in choices:
        assert len(glyphs) == 25 and pdist(np.array(glyphs)[:, 1:]).min() > 20


def test_given_categories_keep_their_order_and_texts_sort_2_before_10():
    study = study_of(*lattice())
    ordered = pd.Series(pd.Categorical(["low", "high", None] * 12, ["low", "high"]), name="dose")
    assert "dose 12 low 12 high 12 no value" in page_words(study, color=ordered)
    assert "day 2 18 day 10" in page_words(study, color=["day 10", "day 2"] * 18)
    assert "30 False 6 True" in page_words(study, color=np.arange(36) < 6)
    with pytest.raises(InputError, match="35 values"):
        figure_of(study, color=np.arange(35))


@pytest.mark.parametrize(("shift", "kind"), [(0, "log"), (-1, "quantile")])
def test_a_skewed_column_is_spread_over_its_colour_bar(shift, kind):
    study = study_of(*blobs(2000, 2))
    values = np.r_[np.exp(2 * np.random.default_rng(0).normal(size=1999)) + shift, np.nan]
    codes = figure_of(study, color=values).panels[0].style.channels["color"].codes
    assert (
        np.ptp(np.quantile(codes, [0.25, 0.75])) > 45 and (np.diff(codes[np.argsort(values[:-1])]) >= 0).all()
    )
    assert f"{kind} scale 1 no value" in page_words(study, color=values)


def test_a_range_sets_the_ends_of_the_colour_bar():
    figure = figure_of(
        study_of(*lattice()), color="x0", color_range=(1, 3), palette=["black", "red"], shape="none"
    )
    assert colors_at(figure.image(), places(figure)[::6])[:, 0].tolist() == [0, 0, 128, 255, 255, 255]
    assert {"≥ 3", "2", "≤ 1"} <= set(texts(figure.marks))


def test_each_colour_gets_a_panel_and_a_legend_and_confidence_is_one():
    points, labels = lattice()
    chances = np.column_stack([np.linspace(0.5, 1, 36), np.linspace(0.5, 0, 36)])
    study = study_of(points, labels, probabilities=chances, probability_names=("a", "b"))
    figure = figure_of(study, color=["class", "confidence"], size=(900, 400))
    assert [panel.style.channels["color"].title for panel in figure.panels] == ["kind", "confidence"]
    assert {"kind", "class 2", "confidence", "0.8"} <= set(texts(figure.marks))
    assert figure.panels[1].style.channels["color"].codes[[0, -1]].tolist() == [0, 255]


def test_captions_say_which_label_a_score_is_about_and_how_many_rows_are_left(classifier):
    classifier.scores.append(Score("first", "hit", 0.5, reads_labels=True))
    assert "hit of kind 0.500" in page_words(classifier)
    assert "500 of 5,000 rows: predicted wrongly" in page_words(classifier, errors_only=True)
    cell = figure_of(classifier).cell_rows("class 0", "class 1").sum()
    said = page_words(classifier, cell=["class 0", "class 1"], title="")
    assert f"{cell} of 5,000 rows: class 0 predicted as class 1" in said


def test_axes_that_mean_something_are_titled_and_others_have_no_ticks():
    points, labels = blobs(100, 2)
    study = study_of(points, labels)
    study.layouts = {
        name: Layout(name, points, axes=axes)
        for name, axes in (("pca", ("PC1, 12%", "PC2, 7%")), ("tsne", ()), ("given", None))
    }
    pca, tsne, given = figure_of(study, size=(1200, 400)).scene().panels
    assert {"PC1, 12%", "PC2, 7%", "0"} <= set(texts(pca.ticks)) and "0" in texts(given.ticks)
    assert not texts(tsne.ticks) and not len(tsne.grid[0]) and len(pca.grid[0])


def test_long_titles_wrap_and_are_not_cut():
    title = "Leaf shape of the trees on the northern slope, measured in the second week of every autumn"
    name = "tsne:perplexity=50,early_exaggeration=24,learning_rate=auto"
    study = study_of(*lattice())
    study.layouts = {name: Layout(name, study.layouts["first"].positions)}
    study.data = replace(study.data, labels=replace(study.data.labels, name="the species as first recorded"))
    figure = figure_of(study, title=title, size=(420, 400))
    joined = "".join(texts(figure.marks)).replace(" ", "")
    assert all(text.replace(" ", "") in joined for text in (title, name, study.data.labels.name))
    words = [mark for mark in figure.marks if isinstance(mark, Text)]
    assert all(m.x + (1 - m.align) * measure_text(m.text, m.size, m.bold) <= 420 for m in words)


def test_a_still_of_a_3d_layout_has_the_scores_of_its_flat_view():
    points = np.random.default_rng(0).normal(size=(300, 3))
    study = gf.compare(points, ["pca"], criteria=["trustworthiness:k=7"], dims=3)
    figure = figure_of(study, size=(700, 500))
    assert texts(figure.marks)[-2:] == ["1.000", "in 3D"]
    figure.arrange(still=True)
    flat = trustworthiness(points, places(figure), n_neighbors=7)
    assert flat < 0.95 and texts(figure.marks)[-1] == f"{flat:.3f}"


def test_rows_are_selected_by_their_numbers_from_0():
    for given in ("0,3-4", [0, 3, 4], [True, False, False, True, True]):
        assert np.flatnonzero(figure_of(study_of(*lattice()), select=given).selection).tolist() == [0, 3, 4]


def rows_under(figure, text):
    (name,) = (m for m in figure.scene().panels[0].marks if isinstance(m, Text) and m.text == text)
    return (np.abs(places(figure) - figure.panels[0].corner - (name.x, name.y)) < (25, 8)).all(axis=1)


def test_a_name_keeps_off_the_rows_of_a_sparse_class_around_its_own():
    labels, sides = np.repeat([0, 1], [1000, 900]), np.array([(0.3, 0.06), (1, 0.6)])
    points = (np.random.default_rng(0).random((1900, 2)) - 0.5) * sides[labels]
    kept = (labels == 0) | (np.abs(points) > sides[0] / 2).any(axis=1)
    figure = figure_of(study_of(points[kept], labels[kept]), size=(500, 400), names=None)
    assert labels[kept][rows_under(figure, "class 0")].mean() < 0.5


@pytest.mark.parametrize("height", [100, 110, 120])
def test_legends_stay_on_the_page_and_explain_the_shapes_once(height):
    points, labels = grid_of_classes(2, 200)
    numbers = np.where(np.arange(200) % 9, points[:, 0], np.nan)
    figure = figure_of(study_of(points, labels), size=f"180x{height}mm", color=[numbers] * 4, legend=True)
    written = [mark for mark in figure.marks if isinstance(mark, Text)]
    assert texts(written).count("class 1") == 1 and texts(written).count("no value") == 4
    assert max(mark.y for mark in written) < figure.size[1] - 6 * figure.scale
    assert max(mark.y for mark in written if mark.text == "class 1") < figure.size[1] / 2


@pytest.mark.parametrize("height", range(300, 400, 20))
def test_a_long_name_is_not_split_between_the_columns_of_a_legend(height):
    points, labels = grid_of_classes(14, 280)
    names = [f"first{n} of a name that goes on for very long last{n}" for n in range(14)]
    figure = figure_of(study_of(points, labels, names), size=(1400, height), scale=1, legend=True)
    lefts = {word: m.x for m in figure.marks if isinstance(m, Text) for word in m.text.split()}
    assert all(lefts[f"first{n}"] == lefts[f"last{n}"] for n in range(14))


def test_dates_in_the_metadata_get_a_colour_bar_unless_they_are_few():
    days = pd.Series(pd.date_range("2020-01-01", periods=61)).where(np.arange(61) != 7)
    about = pd.DataFrame({"day": days, "month": days.dt.strftime("%Y-%m-01")})
    points = np.random.default_rng(0).normal(size=(61, 2))
    study = gf.compare(gf.load(points, metadata=about), ["pca"], dims=2, criteria=[])
    day, month = (figure_of(study, color=name).panels[0].style.channels["color"] for name in about)
    assert [text for _, text in day.ticks()] == ["2020-01-01", "2020-01-31", "2020-03-01"]
    assert day.gaps == 1 and month.categories.names == ("2020-01-01", "2020-02-01", "2020-03-01")


@pytest.mark.parametrize(("value", "listed"), [(7.0, {"7": 1}), (np.nan, {"0": 0, "no value": 1})])
def test_a_colour_with_one_value_or_none_has_no_bar(value, listed):
    figure = figure_of(study_of(*grid_of_classes(2, 40)), color=np.full(40, value), legend=True)
    assert {text: texts(figure.marks).count(text) for text in listed} == listed


def test_a_class_may_be_named_with_its_column():
    study = study_of(*grid_of_classes(2, 40))
    for choice in ("only", "hide"):
        style = figure_of(study, **{choice: f"{study.data.labels.name}=class 1"}).panels[0].style
        assert style.in_color(np.arange(2)).tolist() == [choice == "hide", choice == "only"]


@pytest.mark.parametrize(("azimuth", "front"), [(0, "class 1"), (180, "class 0")])
def test_in_3d_a_class_behind_another_is_not_named_over_it(azimuth, front):
    labels = np.arange(6000) % 3
    points = np.random.default_rng(0).random((6000, 3)) + np.array([(0, 0, 0), (0, 0, 2), (4, 0, 1)])[labels]
    figure = figure_of(study_of(points, labels), size=(600, 500), names=None, azimuth=azimuth, elevation=0)
    assert {t for t in texts(figure.scene().panels[0].marks) if "class" in t} == {front, "class 2"}
