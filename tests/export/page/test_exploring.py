"""The page in Chromium, used as a person would."""

import io
import json
import re
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageFilter
from playwright.sync_api import expect

import glyphfold as gf
from glyphfold.dataset import Categories, Column, Dataset
from glyphfold.render.output import new_renderer
from glyphfold.results import Layout
from glyphfold.scene import palette
from glyphfold.scene.choices import Choices
from glyphfold.scene.figure import Figure

ASH, ELM, OAK = (palette.class_colors(3) * 255).round()
ELMS = range(49, 98)
PLAIN = "#pictures=false&names=none"
MARKUP = "</script><img src=x onerror=alert(1)><!--"


@pytest.fixture(scope="module")
def path(trees, tmp_path_factory):
    return trees.export(tmp_path_factory.mktemp("page") / "map.html", hover=["height", "note"])


@pytest.fixture(scope="module")
def shared(opening, path, trees):
    return opening(path, trees)


@pytest.fixture
def page(shared, open_page):
    """One tab serves most tests, since opening is what takes the time."""
    afresh = """hash => {
        document.activeElement.blur();
        history.replaceState(null, '', hash);
        dispatchEvent(new Event('hashchange'));
    }"""
    shared.tab.evaluate(afresh, PLAIN)
    shared.tab.get_by_role("tab", name="Layouts").click()
    return shared.settled()


def count_of(picture, color):
    return int((np.abs(np.asarray(picture, int) - color).max(axis=2) < 10).sum())


def in_address(page, name):
    page.tab.wait_for_url(lambda url: name in parse_qs(urlsplit(url).fragment))
    return parse_qs(urlsplit(page.tab.url).fragment)[name][0]


def test_it_opens_on_the_best_layout_with_the_verdict_cautions_and_scores_in_words(page, trees):
    expect(page.tab.get_by_role("radio", name=trees.best)).to_be_checked()
    expect(page.tab.locator(".verdict")).to_have_text(trees.verdict)
    expect(page.tab.get_by_label("Cautions")).to_have_text(trees.cautions)
    for name in trees.layouts:
        card = page.tab.locator(".layout").filter(has=page.tab.get_by_role("radio", name=name))
        expect(card).to_contain_text(trees.scores_of(name)["recall"].in_words)


def test_hovering_shows_a_rows_name_columns_and_picture(page, trees):
    page.tab.mouse.move(*page.places([61])[0])
    tooltip = page.tab.get_by_role("tooltip")
    for text in ("tree 61", "row 61", "elm", "ash", str(trees.data.column("height")[61]), "path 61x"):
        expect(tooltip).to_contain_text(text)
    grey = "canvas => canvas.getContext('2d').getImageData(20, 20, 1, 1).data[0]"
    assert tooltip.get_by_role("img").evaluate(grey) == 61


def test_a_click_keeps_a_row_and_lists_its_nearest_with_lines_to_them(page, trees):
    before = page.picture()
    page.tab.mouse.click(*page.places([24])[0])
    page.tab.mouse.move(5, 5)
    distances = np.linalg.norm(trees.data.values - trees.data.values[24], axis=1)
    nearest = np.argsort(distances)[1:11]
    listed = page.tab.get_by_label("The row in focus").get_by_role("listitem")
    expect(listed.locator(".words > span")).to_have_text([f"tree {row}" for row in nearest])
    x, y = page.projection("flat").of_rows(np.array([24, nearest[4]]))[:, :2].mean(axis=0).round().astype(int)
    darkest = [
        np.asarray(picture)[y - 1 : y + 2, x - 1 : x + 2].min() for picture in (before, page.picture())
    ]
    assert darkest[0] > 200 > 120 > darkest[1]
    listed.first.click()
    expect(page.tab.get_by_label("The row in focus").locator("h3")).to_contain_text(f"tree {nearest[0]}")


def test_a_lasso_selects_describes_and_saves_rows_and_outlasts_a_change_of_layout(page, trees):
    page.lasso(ELMS)
    page.expect_selected(49)
    assert count_of(page.picture(), OAK) == 0
    found = page.tab.locator(".apart li")
    for condition in ("species = elm", "height above 20", "note has “ragged”"):
        expect(found.filter(has_text=condition)).to_contain_text("100% of these rows, 0% of the rest")
    assert {"species = elm", "height above 20"} <= {
        finding.condition for finding in trees.analysis.findings(ELMS)
    }
    page.tab.get_by_label("Layout", exact=True).select_option("solid")
    expect(page.map).to_have_attribute("aria-label", re.compile("by solid"))
    expect(page.tab.get_by_label("Selected rows").locator("tbody tr")).to_have_count(49)
    saved = pd.read_csv(page.download("Save as CSV"), float_precision="round_trip")
    assert saved["row"].tolist() == list(ELMS)
    assert saved["name"].tolist() == [f"tree {row}" for row in ELMS]
    assert np.array_equal(saved["height"], trees.data.column("height")[ELMS])


def test_rows_chosen_at_random_are_not_set_apart(page):
    page.tab.get_by_label("Search").fill("7x")
    page.expect_selected(14)
    expect(page.tab.get_by_role("tabpanel", name="Selection")).to_contain_text("Nothing does")


def test_search_finds_text_and_a_whole_name_leads_to_its_row(page):
    search = page.tab.get_by_label("Search")
    search.fill("ACORNS")
    page.expect_selected(49)
    search.fill("tree 12")
    expect(page.tab.get_by_label("The row in focus").locator("h3")).to_have_text("tree 12row 12")
    search.fill("(birch")
    expect(page.tab.get_by_role("search")).to_contain_text("no match")


def test_the_legend_hides_a_class_or_shows_it_alone(page):
    legend, faded = page.tab.get_by_label("Legend"), palette.LIGHT.faded
    legend.get_by_role("button", name="elm: 49").click()
    picture = page.picture()
    assert count_of(picture, ELM) == 0 < count_of(picture, OAK)
    legend.get_by_role("button", name="Show elm alone").click()
    picture = page.picture()
    assert count_of(picture, OAK) == 0 < count_of(picture, ELM) < count_of(picture, faded)
    legend.get_by_role("button", name="Show all").click()
    assert count_of(page.picture(), OAK) > 1000


def test_the_colour_can_be_a_column_or_a_score(page, trees):
    colors = page.tab.get_by_label("Colour")
    expect(colors.locator("option")).to_contain_text(["species", "region", "height", "recall"])
    colors.select_option("height")
    key = Figure(trees, Choices.of(layout="flat", color="height")).panels[0].style
    rows, picture = np.arange(0, 147, 9), np.asarray(page.picture(), int)
    x, y = page.projection("flat").of_rows(rows)[:, :2].astype(int).T
    assert np.abs(picture[y, x] - key.colors(rows)).max() < 4
    colors.select_option("recall")
    page.tab.mouse.move(*page.places([24])[0])
    expect(page.tab.get_by_role("tooltip")).to_contain_text("recall")


def test_a_cell_of_the_confusion_matrix_selects_and_errors_show_alone(page):
    page.tab.get_by_role("tab", name="Errors").click()
    page.tab.get_by_role("button", name="elm predicted as ash: 3 rows").click()
    page.expect_selected(3)
    page.tab.keyboard.press("Escape")
    page.tab.get_by_label("Errors only").check()
    page.settled().lasso(range(147))
    page.expect_selected(5)


def test_a_doubtful_label_leads_to_its_row(page):
    page.tab.get_by_role("tab", name="Doubts").click()
    worst = page.tab.get_by_label("Doubtful labels").get_by_role("button").first
    expect(worst).to_contain_text("labelled oak, perhaps ash")
    worst.click()
    box = page.settled().map.bounding_box()
    page.tab.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.tab.get_by_role("tooltip")).to_contain_text("tree 3")


def test_the_mouse_pans_and_zooms_about_the_pointer(page):
    (x, y), tooltip = page.places([70])[0], page.tab.get_by_role("tooltip")
    page.drag([(x, y), (x - 40, y + 30)])
    page.tab.mouse.wheel(0, -400)
    page.settled().tab.mouse.move(x - 39, y + 30)
    expect(tooltip).to_contain_text("tree 70")
    assert json.loads(in_address(page, "camera"))["zoom"] == pytest.approx(1.25**4)
    page.tab.get_by_label("Reset the view").click()
    page.settled().tab.mouse.move(*page.places([5])[0])
    expect(tooltip).to_contain_text("tree 5row")


def test_the_keyboard_alone_turns_zooms_and_picks_with_visible_focus(page, trees):
    page.tab.keyboard.press("n")
    page.settled().tab.get_by_label("Layout", exact=True).focus()
    page.tab.keyboard.press("Tab")
    expect(page.map).to_be_focused()
    expect(page.map).to_have_css("outline-style", "solid")
    for key in ("ArrowRight", "+", "Enter"):
        page.tab.keyboard.press(key)
    expect(page.tab.get_by_label("The row in focus")).to_be_visible()
    assert json.loads(in_address(page, "camera"))["azimuth"] == page.projection("solid").camera.azimuth - 7
    unnamed = """controls => controls.filter(one =>
        !(one.ariaLabel || one.labels?.[0]?.textContent || one.textContent)).length"""
    assert page.tab.locator("button, select, input").evaluate_all(unnamed) == 0


def test_a_link_restores_the_view_in_a_window_of_another_size(page, open_page, path, trees):
    page.tab.get_by_role("button", name="ash: 48").click()
    page.settled().lasso(range(147))
    page.tab.get_by_label("Layout", exact=True).select_option("solid")
    page.tab.get_by_label("Switch between light and dark").click()
    page.settled().drag([(600, 300), (650, 320)])
    in_address(page, "camera")
    fragment = "#" + urlsplit(page.tab.url).fragment
    again = open_page(path, trees, (900, 700), fragment)
    again.expect_selected(99)
    again.tab.set_viewport_size(page.tab.viewport_size)
    assert count_of(again.picture(), palette.DARK.paper) > 100_000
    assert np.array_equal(again.picture(), page.picture())
    again.tab.evaluate("""location.hash = 'layout=gone&camera={"zoom":&selection={"kind":"lasso"}&row=1e9'""")
    expect(again.tab.get_by_label("Layout", exact=True)).to_have_value("flat")


def test_the_saved_png_has_the_view_and_its_legend(page):
    page.tab.get_by_role("button", name="Show oak alone").click()
    width = 2 * (page.settled().map.bounding_box()["width"] + 20)
    picture = Image.open(page.download("Save the view as PNG")).convert("RGB")
    drawn, legend = picture.crop((0, 0, width, picture.height)), picture.crop((width, 0, *picture.size))
    assert count_of(drawn, ELM) == 0 and count_of(drawn, OAK) > 4000 and count_of(legend, OAK) > 100


def test_on_a_phone_fingers_pick_pinch_and_lasso(open_page, path, trees):
    page = open_page(path, trees, (380, 740), PLAIN, has_touch=True, is_mobile=True, color_scheme="dark")
    assert count_of(page.picture(), palette.DARK.paper) > 100_000
    assert page.tab.locator(".glyphfold").evaluate("root => root.scrollWidth") <= 380
    touch = page.tab.context.new_cdp_session(page.tab)

    def fingers(*steps):
        for kind, points in zip(
            ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"], [*steps, []], strict=True
        ):
            placed = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(points)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": placed})

    page.tab.touchscreen.tap(*page.places([24])[0])
    expect(page.tab.get_by_label("The row in focus")).to_contain_text("tree 24")
    page.tab.get_by_label("Lasso").tap()
    (left, top), (right, bottom) = np.percentile(page.places(ELMS), [0, 100], axis=0) + np.array([[-6], [6]])
    fingers([(left, top)], [(right, top)], [(right, bottom)], [(left, bottom)])
    page.expect_selected(49)
    fingers([(150, 400), (230, 400)], [(110, 400), (270, 400)])
    assert json.loads(in_address(page, "camera"))["zoom"] == pytest.approx(2)


def test_rows_fly_between_layouts_and_pictures_are_drawn(open_page, path, trees):
    page = open_page(path, trees, reduced_motion="no-preference")
    greys = np.asarray(page.picture(), int)
    assert len(np.unique(greys[(np.ptp(greys, axis=2) == 0) & (greys[..., 0] < 147)])) > 20
    page.tab.clock.install()
    page.tab.clock.pause_at("2100-01-01")
    page.tab.get_by_role("radio", name="solid").click()
    expect(page.tab.get_by_label("Layout", exact=True)).to_have_value("solid")
    page.tab.clock.run_for(20)
    page.tab.clock.fast_forward(350)
    midway = Image.open(io.BytesIO(page.tab.screenshot(clip=page.map.bounding_box()))).convert("RGB")
    x, y = ((page.projection("flat").of_rows(ELMS) + page.projection("solid").of_rows(ELMS)) / 2)[:, :2].T
    found = np.argwhere(np.abs(np.asarray(midway, int) - ELM).max(axis=2) < 60)
    assert np.abs(found.mean(axis=0) - (y.mean(), x.mean())).max() < 12


def test_region_names_get_finer_on_zooming_and_select_their_rows(open_page, tmp_path):
    rng = np.random.default_rng(0)
    positions = rng.uniform(0, 100, (4000, 2))
    data = gf.load(positions, label=[f"plot {x}-{y}" for x, y in (positions // 10).astype(int)])
    study = gf.Study(data, {"flat": Layout("flat", positions, centres={"middle": np.array([50.0, 45.0])})})
    coarse, *finer = study.analysis.levels("flat")
    noting = """window.written = new Map();
        const usual = CanvasRenderingContext2D.prototype.fillText;
        CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
            written.set(text, [x, y]);
            usual.call(this, text, x, y);
        }"""
    path = study.export(tmp_path / "a.html", names="regions", axes=False)
    page = open_page(path, study, before=noting).settled()
    first = dict(page.tab.evaluate("[...written]"))
    assert {"middle"} < set(first) <= {"middle", *(region.name for region in coarse.regions)}
    box, largest = page.map.bounding_box(), coarse.regions[0]
    page.tab.mouse.click(box["x"] + first[largest.name][0], box["y"] + first[largest.name][1])
    page.expect_selected(largest.rows)
    page.tab.mouse.wheel(0, -400)
    page.settled().tab.mouse.wheel(0, -320)
    later = set(page.settled().tab.evaluate("[...written.keys()]")) - set(first)
    assert later and later <= {region.name for level in finer for region in level.regions}


def test_a_file_that_was_cut_short_says_so(open_page, path, trees, tmp_path):
    whole = path.read_text()
    (tmp_path / "cut.html").write_text(whole[: whole.index("octet-stream") + 60])
    expect(open_page(tmp_path / "cut.html", trees).tab.get_by_role("alert")).to_contain_text("is missing")


def test_without_webgl_or_after_losing_it_the_page_says_so_and_shows_a_still(open_page, path, trees, page):
    no_webgl = """const usual = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind) {
            return kind == '2d' ? usual.call(this, kind) : null;
        }"""
    without = open_page(path, trees, before=no_webgl).tab
    context = "document.querySelectorAll('.surface canvas')[1].getContext('webgl2')"
    page.tab.evaluate(f"(window.loser = {context}.getExtension('WEBGL_lose_context')).loseContext()")
    for tab, reason in ((without, "no WebGL 2"), (page.tab, "took the graphics away")):
        expect(tab.get_by_role("alert")).to_contain_text(reason)
        assert tab.get_by_alt_text("A still of the map").evaluate("image => image.naturalWidth") == 900
    page.tab.evaluate("loser.restoreContext()")
    expect(page.tab.get_by_role("alert")).to_be_hidden()
    assert count_of(page.picture(), OAK) > 1000


def test_users_text_stays_text_everywhere_and_a_saved_formula_does_not_run(open_page, trees, tmp_path):
    classes = (MARKUP, "=1+1", "-1")
    data = replace(
        trees.data,
        labels=replace(trees.data.labels, name=MARKUP, names=classes),
        predictions=replace(trees.data.predictions, names=classes),
        row_names=np.array([f'@{MARKUP} "{row}"\0\udcff' for row in range(147)], object),
        attributes={"=" + MARKUP: trees.data.attributes["note"]},
    )
    layout = replace(trees.layouts["flat"], name="<b>flat")
    study = gf.Study(data, {"<b>flat": layout}, cautions=[MARKUP])
    page = open_page(study.export(tmp_path / "a.html", hover="=" + MARKUP, title=MARKUP), trees).settled()
    page.tab.mouse.click(*page.places([3])[0])
    page.lasso(range(147))
    page.tab.mouse.move(*page.places([3])[0])
    for part in (".tooltip", ".card", ".legend", ".rows", ".matrix", ".cautions", "h1"):
        expect(page.tab.locator(part)).to_contain_text(MARKUP)
    assert page.tab.title() == MARKUP and page.tab.locator("img, b").count() == 1
    saved = pd.read_csv(page.download("Save as CSV"), dtype=str)
    assert saved.columns[-1] == "'=" + MARKUP and saved["name"][0].startswith(f'\'@{MARKUP} "0"')
    assert set(saved[MARKUP]) == {MARKUP, "'=1+1", "-1"}


def test_the_policy_forbids_any_request(page, opening):
    broken = """new Promise(done => {
        addEventListener('securitypolicyviolation', event => done(event.effectiveDirective), { once: true });
        fetch('data:,').catch(() => {});
    })"""
    assert page.tab.evaluate(broken) == "connect-src"
    page.settled()
    opening.events.clear()  # Chromium logs the refusal


def crowd(rows, dims):
    rng = np.random.default_rng(1)
    codes = rng.integers(4, size=rows)
    positions = 3 * rng.normal(size=(4, dims))[codes] + rng.normal(size=(rows, dims))
    positions[7] = 1e7  # sixteen bits over this range would put all the others in one place
    data = Dataset(positions, (Column("x"),) * dims, labels=Categories("class", codes, tuple("abcd")))
    return gf.Study(data, {"crowd": Layout("crowd", positions)})


@pytest.mark.parametrize("case", ["rings and sizes", "dark and solid", "crowd"])
def test_it_draws_the_picture_that_render_draws(open_page, trees, tmp_path, case):
    study, choices = {
        "rings and sizes": lambda: (trees, {"layout": "flat", "size_by": "height", "glyph": "shape"}),
        "dark and solid": lambda: (
            trees,
            {"layout": "solid", "glyph": "shape", "dark": True, "azimuth": 70, "only": "elm"},
        ),
        "crowd": lambda: (crowd(201_000, 3), {"layout": "crowd"}),
    }[case]()
    choices |= {"axes": False, "names": "none"}
    page = open_page(study.export(tmp_path / "a.html", **choices), study, (800, 620))
    drawn, projection = page.picture(), page.projection(**choices)
    panel = Figure(study, Choices.of(**choices)).panels[0]
    panel.size, panel.scale = projection.size, 1.0
    panel.camera = replace(panel.camera, zoom=projection.fit / panel.fit(panel.camera))
    wanted = new_renderer().rows(panel.scene())
    ours, theirs = (
        np.asarray(one.filter(ImageFilter.BoxBlur(1)), float)[: drawn.height - 2, : drawn.width - 50]
        for one in (drawn, wanted)
    )
    ink = np.abs(theirs - panel.style.theme.paper).sum()
    assert np.abs(ours - theirs).sum() < 0.07 * ink
