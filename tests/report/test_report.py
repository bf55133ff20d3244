import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from glyphfold import store
from glyphfold.dataset import Categories, Column, Dataset
from glyphfold.errors import InputError
from glyphfold.report import ranking_html, report
from glyphfold.report.charts import Axis
from glyphfold.results import Explanation, Layout, Results, Score, ranking, ranking_text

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
        source=name("trees.csv"),
        notes=(name("a note"),),
    )
    results = Results(data, commands=[name("glyphfold compare")], failures={name("umap"): name("it broke")})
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


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def shown(browser, tmp_path):
    """The report of a study, in a browser that is offline. It may ask for nothing and log no error."""
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def show(results):
        path = tmp_path / "a.html"
        assert report(results, path) == ""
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
    assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 0)") == [True] * 2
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
        middle("#ranking text:text-is('0.75')", "x"), abs=2
    )
    ticks = [middle(f"#curves text:text-is('{tick}')", "y") for tick in ("0.2", "0.4")]
    assert middle("#curves .chart polyline", "y") == pytest.approx(np.interp(0.25, [0.2, 0.4], ticks), abs=2)
    assert box(".bar rect")["width"] == pytest.approx(2 * box("tr + tr .bar rect")["width"], rel=0.01)


def test_users_text_stays_text_in_the_report_and_the_notebook(shown):
    results = study(lambda plain: plain + MARKUP)
    page = shown(results)
    assert page.locator("mark").count() == 0
    for plain in ("oak", "height", "species", "good", "trees.csv", "a note", "five", "x + y", "it broke"):
        assert plain + MARKUP in page.text_content("body")

    page.set_content(ranking_html(results))
    assert page.locator("mark").count() == 0
    assert page.locator("table").count() == len(ranking_text.ranking_tables(results))
    assert page.inner_text(".verdict") == ranking.verdict(results)


def test_long_names_fit_a_phone(shown):
    page = shown(study(lambda plain: plain + "W" * 150))
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_no_row_and_no_folder_is_sent_on(tmp_path):
    results = study()
    results.data = replace(
        results.data, source="/home/secret/trees.csv", notes=(r"From C:\secret\y.csv in km/h",)
    )
    results.failures["umap"] = "Cannot open '/home/top secret/cache.bin'"
    results.layouts["good"] = replace(results.layouts["good"], options={"start": "~/secret/start.npy"})
    report(results, tmp_path / "a.html")
    text = (tmp_path / "a.html").read_text()
    assert "secret" not in text and "patient-" not in text
    assert all(kept in text for kept in ("trees.csv", "From y.csv in km/h", "cache.bin", "start=start.npy"))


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

    store.save(results, path, overwrite=True)
    with pytest.raises(InputError, match="a study"):
        report(results, path, overwrite=True)


def test_without_opengl_the_report_says_why_it_has_no_pictures(tmp_path, cli):
    store.save(study(), tmp_path / "a.h5")
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    bare = {name: value for name, value in os.environ.items() if name not in hidden}
    done = cli("report", tmp_path / "a.h5", env=bare | {"__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path)})
    text = (tmp_path / "a.html").read_text()
    assert done.returncode == 0 and "needs OpenGL" in done.stderr
    assert "needs OpenGL" in text and "<img" not in text and "<polyline" in text


@pytest.mark.parametrize(
    "values", [[], [0], [1, 1], [-3, np.nan], [0.2, 0.99], [0, 1e-12], [1e9, 3e9, np.inf]]
)
def test_an_axis_holds_its_values(values):
    axis = Axis.around(values)
    assert axis.low < axis.high and 2 <= len(axis.ticks) <= 7
    assert all(axis.low <= value <= axis.high for value in values if np.isfinite(value))
    assert all(axis.at(float(text)) == pytest.approx(at, abs=0.01) for at, text in axis.ticks)
