import os
import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from tests.analysis.studies import blobs, laid_out

import glyphfold as gf
from glyphfold import store
from glyphfold.dataset import Categories, Column, Dataset
from glyphfold.errors import InputError
from glyphfold.report import ranking_html, report
from glyphfold.report.axis import Axis
from glyphfold.results import Explanation, Layout, Results, Score, ranking, ranking_text
from glyphfold.results.records import Trial
from glyphfold.study import Study

MARKUP = "\"'></title></pre></svg><mark>{{ 7 * 7 }}&amp;"


def study(name=lambda plain: plain):
    """Two layouts with every kind of result. Each piece of the user's text goes through `name`."""
    rng = np.random.default_rng(0)
    classes = (name("oak"), name("ash"))
    data = Dataset(
        rng.random((60, 2)),
        (Column(name("height")), Column(name("girth"))),
        named=True,
        labels=Categories(name("species"), np.arange(60) % 2, classes),
        row_names=np.array([f"patient-{i}" for i in range(60)], dtype=object),
        source=name("trees.csv").replace("/", ""),
        shareable_notes=(name("a note"),),
    )
    results = Study(data, commands=[name("glyphfold compare")], failures={name("umap"): name("it broke")})
    results.cautions.append(name("Beware"))
    results.left_out[name("lda")] = name("unsuited")
    for layout, merit in ((name("poor"), 0.25), (name("good"), 0.75)):
        meaning = Explanation(name("axes"), {name("height"): 0.8, name("girth"): 0.4}, (name("x + y"),))
        options = {name("k"): name("five")}
        results.layouts[layout] = Layout(layout, rng.random((60, 2)), "pca", options, explanation=meaning)
        curve = np.column_stack([np.arange(1, 59), np.full(58, merit)])
        shepard = np.linspace([0, 0], [4, 8], 50)
        shares = {classes[0]: merit, classes[1]: 1.0}
        interval = {"low": merit - 0.125, "high": merit + 0.125, "chance": 0, "summary": name("what")}
        results.scores += [
            Score(
                layout, name("rnx-auc"), merit, aspect="neighbourhoods", details={"curve": curve}, **interval
            ),
            Score(layout, "stress", merit, aspect="distances", exact=False, details={"shepard": shepard}),
            Score(layout, "compactness", merit, 0.9, aspect="classes", held_out=True, per_class=shares),
            Score(layout, name("mine"), error=name("no figure")),
        ]
    return results


@pytest.fixture
def shown(browser, tmp_path):
    """The report of a study, in a browser that is offline. It may ask for nothing and log no error."""
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def show(results, regions=False):
        events.clear()
        path = tmp_path / "a.html"
        assert report(results, path, regions=regions) == ""
        page.goto(path.as_uri())
        assert events == [path.as_uri()]
        return page

    yield show
    page.close()


def test_the_page_holds_the_whole_comparison(shown):
    results = study()
    page = shown(results)
    assert page.inner_text(".verdict") == ranking.verdict(results)
    assert "2 classes in species" in page.inner_text("#data")
    first = page.locator("#ranking tbody tr").first
    assert first.inner_text().split() == ["1", "good", "0.750", "±0.125"]
    assert "fitted 0.900" in page.inner_text("#ranking") and "≈0.750" in page.inner_text("#ranking")
    assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 0)") == [True] * 3
    assert page.locator("#curves .chart polyline").count() == page.locator("#shepard .chart").count() == 2
    assert page.locator("#classes tr").nth(1).inner_text().split() == ["oak", "30", "0.750", "0.250"]
    assert "umap failed: it broke" in page.inner_text("#remarks")
    assert page.inner_text("#reproduce pre") == "glyphfold compare"


def test_charts_draw_figures_where_their_axes_say(shown):
    page = shown(study())

    def box(selector):
        return page.eval_on_selector(selector, "element => element.getBoundingClientRect().toJSON()")

    def middle(selector, axis):
        found = box(selector)
        return found[axis] + found["width" if axis == "x" else "height"] / 2

    assert middle("#ranking circle", "x") == pytest.approx(
        middle("#ranking text:text-is('0.8')", "x") * 0.75
        + middle("#ranking text:text-is('0.6')", "x") * 0.25,
        abs=2,
    )
    ticks = [middle(f"#curves text:text-is('{tick}')", "y") for tick in ("0.2", "0.4")]
    assert middle("#curves .chart polyline", "y") == pytest.approx(np.interp(0.25, [0.2, 0.4], ticks), abs=2)
    assert box(".bar rect")["width"] == pytest.approx(2 * box("tr + tr .bar rect")["width"], rel=0.01)


def test_users_text_stays_text_in_the_report_and_the_notebook(shown):
    results = study(lambda plain: plain + MARKUP)
    page = shown(results, regions=None)
    assert page.locator("mark").count() == 0
    for plain in (
        "oak",
        "height",
        "species",
        "good",
        "a note",
        "five",
        "x + y",
        "it broke",
        "Beware",
    ):
        assert plain + MARKUP in page.text_content("body")

    assert "trees.csv" + MARKUP.replace("/", "") in page.inner_text("h1")

    page.set_content(ranking_html(results))
    assert page.locator("mark").count() == 0
    assert page.locator("table").count() == len(ranking_text.ranking_tables(results))
    assert page.inner_text(".verdict") == ranking.verdict(results)


def test_long_names_fit_a_phone(shown):
    page = shown(study(lambda plain: plain + "W" * 150), regions=None)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_it_opens_with_the_best_layout_and_then_the_verdict_and_cautions(shown):
    results = study()
    page = shown(results)
    picture, verdict, cautions = (
        page.locator(s).bounding_box() for s in ("#best img", ".verdict", ".cautions")
    )
    assert picture["y"] < 120 and picture["width"] > 1000 and picture["y"] < verdict["y"] < cautions["y"]
    assert page.inner_text("#best b") == results.best == "good" and page.inner_text(".cautions") == "Beware"
    results.winner = "poor"
    assert shown(results).inner_text("#best b") == "poor"


def test_regions_and_a_classifiers_errors_are_tabled(shown):
    values, blob = blobs()
    predicted = np.where(np.arange(300) < 30, 0, blob)
    results = laid_out(gf.load(values, label=np.array(["ash", "elm", "oak"])[blob]))
    results.data = replace(
        results.data, predictions=replace(results.data.labels, name="guess", codes=predicted)
    )
    page = shown(results, regions=None)
    regions = sorted(
        line.split()[1:2] + line.split()[3:] for line in page.locator(".regions tbody tr").all_inner_texts()
    )
    assert regions == [[name, "100", "100%", name, "(100%)"] for name in ("ash", "elm", "oak")]
    assert "right for 93.3% of the rows (280 of 300)" in page.inner_text("#classifier")
    assert [line.split() for line in page.locator(".confusion tbody tr").all_inner_texts()] == [
        ["ash", "100", "·", "·", "100%"],
        ["elm", "10", "90", "·", "90%"],
        ["oak", "10", "·", "90", "90%"],
    ]


def test_the_best_trade_offs_are_marked_and_no_label_covers_another(shown):
    figures = {"local": (0.9, 0.2), "both": (0.7, 0.7), "global": (0.2, 0.9), "worse": (0.6, 0.6)}
    figures |= {f"crowded-{n}": (0.3, 0.3 + n / 1000) for n in range(3)}
    results = Results(study().data)
    for name, (near, far) in figures.items():
        results.layouts[name] = Layout(name, results.data.values)
        results.scores += [
            Score(name, "recall", near, chance=0, aspect="neighbourhoods"),
            Score(name, "stress", 1 - far, chance=1, aspect="distances", higher_is_better=False),
        ]
    page = shown(results)
    assert set(page.locator("#trade-offs .on-front text").all_text_contents()) == {"local", "both", "global"}
    assert page.text_content("#trade-offs .best text") == "both"
    boxes = [label.bounding_box() for label in page.locator("#trade-offs .mark text").all()]
    for one, two in combinations(boxes, 2):
        apart = [
            max(one[a], two[a]) - min(one[a] + one[s], two[a] + two[s])
            for a, s in (["x", "width"], ["y", "height"])
        ]
        assert max(apart) > -4  # a text's box is taller than its letters


def test_each_searched_option_is_plotted_against_the_score(shown):
    def trial(perplexity, start, value, rows=50, error=""):
        options = {"perplexity": perplexity, "start": start, "steps": 9}
        return Trial("tsne", options, "recall", value, rows, error=error, log_options=("perplexity",))

    tried = [trial(1, None, 0.1), trial(10, "pca", 0.5), trial(100, "pca", 0.3)]
    tried += [trial(10, "pca", 0.9, rows=60), trial(3, "pca", np.nan, error="It broke.")]
    page = shown(replace(study(), trials=tried))
    assert page.locator(".option figcaption").all_inner_texts() == ["tsne perplexity", "tsne start"]
    low, high, best = (dot.bounding_box() for dot in page.locator(".option").first.locator("circle").all())
    assert best["x"] == pytest.approx((low["x"] + high["x"]) / 2, abs=1)
    assert high["y"] == pytest.approx((low["y"] + best["y"]) / 2, abs=1)
    assert "perplexity=10, start=pca" in page.inner_text("#search table") and "It broke." in page.inner_text(
        "#search"
    )


@pytest.fixture(scope="module")
def private(tmp_path_factory, cli):
    """A study of a table with a stray cell, a category and a class of one row each, and a wrong label."""
    folder = tmp_path_factory.mktemp("secret")
    values, blob = blobs(150, 3)
    table = pd.DataFrame(values.round(2), columns=["a", "b", "c"]).astype(object)
    table["job"] = np.where(np.arange(150) % 2, "nurse", "clerk").astype(object)
    table["ward"] = np.array(["north", "south", "east"], object)[blob]
    table["patient"] = [f"person-{row}" for row in range(150)]
    table.loc[3, "c"], table.loc[4, "job"], table.loc[5, "ward"] = "ring 555-0142", "astronaut", "quarantine"
    table.loc[6, "ward"], table.loc[7, "a"] = "south", 987654321
    (folder / "hidden").mkdir()
    table.to_csv(folder / "hidden" / "wards.csv", index=False)
    methods = ["-m", "pca", "-m", "lda", "-m", "linear", "-c", "compactness"]
    done = cli("compare", "hidden/wards.csv", "--label", "ward", *methods, "-o", folder / "s.h5", cwd=folder)
    assert done.returncode == 0, done.stderr
    return gf.open(folder / "s.h5")


def test_no_folder_cell_rare_category_or_row_is_sent_on(private, tmp_path):
    private.report(tmp_path / "a.html")
    text = re.sub(r"base64,[^\"]*", "", (tmp_path / "a.html").read_text())
    for word in ("secret", "hidden/", "555-0142", "astronaut", "quarantine", "person-", "987654321", "row 6"):
        assert word not in text
    assert all(word in text for word in ("compare wards.csv", "job=nurse", "north", "rare category"))
    assert "quarantine" in private.data.labels.names  # the study itself is as it was


def test_rows_are_listed_on_request(private, tmp_path):
    private.report(tmp_path / "a.html", rows=True)
    text = (tmp_path / "a.html").read_text()
    assert "row 6: person-6" in text and "astronaut" in text and "secret" not in text


def test_a_name_that_promises_another_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.html"):
        report(study(), tmp_path / "a.pdf")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("missing", [{"scores": []}, {"layouts": {}}, {"scores": [], "layouts": {}}])
def test_a_study_without_scores_or_layouts_has_a_report(tmp_path, missing):
    report(results := replace(study(), **missing), tmp_path / "a.html")
    assert "No layout could be ranked." in (tmp_path / "a.html").read_text()
    assert "No layout could be ranked." in ranking_html(results)


def test_only_an_earlier_report_is_replaced(tmp_path):
    results, path = Results(study().data), tmp_path / "a.html"
    path.write_text("<p>mine")
    with pytest.raises(InputError, match="--overwrite"):
        report(results, path)
    assert path.read_text() == "<p>mine"
    report(results, path, overwrite=True)
    report(results, path)

    store.save(results, tmp_path / "a.h5")
    (tmp_path / "a.h5").replace(path)
    with pytest.raises(InputError, match="a study"):
        report(results, path, overwrite=True)


def test_without_opengl_the_report_still_has_pictures(tmp_path, cli):
    store.save(study(), tmp_path / "a.h5")
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    bare = {name: value for name, value in os.environ.items() if name not in hidden}
    done = cli("report", tmp_path / "a.h5", env=bare | {"__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path)})
    text = (tmp_path / "a.html").read_text()
    assert done.returncode == 0 and "needs OpenGL" in done.stderr
    assert "without OpenGL" in text and text.count("<img") == 4


@pytest.mark.parametrize(
    "values", [[], [0], [1, 1], [-3, np.nan], [0.2, 0.99], [0, 1e-12], [1e9, 3e9, np.inf]]
)
def test_an_axis_holds_its_values(values):
    axis = Axis.around(values)
    assert axis.low < axis.high and 2 <= len(axis.ticks) <= 7
    assert all(axis.low <= value <= axis.high for value in values if np.isfinite(value))
    assert all(
        axis.at(float(text.replace("−", "-").replace(",", ""))) == pytest.approx(at, abs=0.01)
        for at, text in axis.ticks
    )


@pytest.mark.parametrize("dims", [2, 3])
def test_outlines_are_explained_only_where_they_are_drawn(dims, tmp_path):
    laid_out(blobs(90)[0], dims=dims).report(tmp_path / "a.html")
    assert ("Outlines are islands" in (tmp_path / "a.html").read_text()) == (dims == 2)
