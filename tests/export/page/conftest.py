import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import glyphfold as gf
from glyphfold.scene.choices import Choices
from glyphfold.scene.figure import Figure
from glyphfold.scene.projection import Projection

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def trees():
    """Three lattices of 49 rows in `flat`. Five rows are predicted wrongly, and row 3 is mislabelled."""
    rng = np.random.default_rng(0)
    rows = np.arange(147)
    kind = rows // 49
    flat = np.column_stack([rows % 7 + 10.0 * kind, rows % 49 // 7 + 9.0 * (kind == 1)])
    flat += rng.uniform(-0.1, 0.1, flat.shape)
    names = np.array(["ash", "elm", "oak"])
    words = np.array(
        ["a tall straight trunk by the", "some ragged leaves near the", "many acorns fell on the"]
    )
    table = pd.DataFrame(
        {
            "name": [f"tree {row}" for row in rows],
            "species": names[np.where(rows == 3, 2, kind)],
            "height": rng.normal(10, 1, 147).round(2) + 20 * (kind == 1),
            "note": [f"{words[k]} path {row}x" for row, k in zip(rows, kind, strict=True)],
        }
    )
    predicted = table["species"].where(~np.isin(rows, [60, 61, 62, 100, 101]), "ash")
    pictures = np.broadcast_to(rows.astype(np.uint8)[:, None, None], (147, 6, 6))
    data = gf.load(
        flat, metadata=table, label="species", names="name", predictions=predicted, pictures=pictures
    )
    layouts = {"flat": flat, "solid": rng.normal(size=(147, 3))}
    study = gf.compare(data, [], layouts=layouts, criteria=["recall", "pearson"], dims=None)
    study.cautions = ["These trees are invented."]
    return study


class Explorer:
    """A tab that shows a page or a widget, and what a person does with it."""

    def __init__(self, tab, study):
        self.tab, self.study = tab, study
        self.map = tab.get_by_role("application")

    def settled(self):
        self.tab.evaluate("new Promise(done => setTimeout(() => requestAnimationFrame(done), 30))")
        expect(self.map).to_have_attribute("data-drawn", "all")
        return self

    def picture(self):
        self.settled()
        return Image.open(io.BytesIO(self.tab.screenshot(clip=self.map.bounding_box()))).convert("RGB")

    def projection(self, layout, **choices):
        """The scene's own first view of a layout, with the page's margin."""
        panel = Figure(self.study, Choices.of(layout=layout, **choices)).panels[0]
        size = tuple(round(self.map.bounding_box()[side]) for side in ("width", "height"))
        space = 0.49 * np.array(size) - (36 if panel.gridded else 20)
        fit = (space / panel.frame.extent(panel.camera, panel.gridded)).min()
        return Projection(panel.frame, panel.camera, size, fit)

    def places(self, rows, layout="flat"):
        box = self.map.bounding_box()
        return (self.projection(layout).of_rows(np.asarray(rows))[:, :2] + (box["x"], box["y"])).tolist()

    def drag(self, path, button="left"):
        self.tab.mouse.move(*path[0])
        self.tab.mouse.down(button=button)
        for point in path[1:]:
            self.tab.mouse.move(*point)
        self.tab.mouse.up(button=button)

    def lasso(self, rows):
        """Round the box of these rows of `flat`."""
        places = np.array(self.places(rows))
        (left, top), (right, bottom) = places.min(axis=0) - 6, places.max(axis=0) + 6
        self.tab.keyboard.down("Shift")
        self.drag([(left, top), (right, top), (right, bottom), (left, bottom)])
        self.tab.keyboard.up("Shift")

    def expect_selected(self, count):
        expect(self.tab.locator(".chip")).to_have_text(re.compile(rf"^{count} rows? selected"))

    def download(self, label):
        with self.tab.expect_download() as saved:
            self.tab.get_by_role("button", name=label).click()
        return saved.value.path()


@pytest.fixture(scope="session")
def explorer_of():
    return Explorer


@pytest.fixture(scope="module")
def opening(browser):
    """Opens a file in a tab that is offline. The tab may ask for nothing else, and log no error."""
    events = []

    def open_page(path, study, size=(1120, 560), fragment="", before="", **settings):
        viewport = dict(zip(("width", "height"), size, strict=True))
        tab = browser.new_page(viewport=viewport, offline=True, **{"reduced_motion": "reduce"} | settings)
        own = (path.as_uri(), "data:", "blob:")
        tab.on("request", lambda request: request.url.startswith(own) or events.append(request.url))
        tab.on("console", lambda message: message.type == "error" and events.append(message.text))
        tab.on("pageerror", lambda error: events.append(str(error)))
        tab.on("dialog", lambda dialog: events.append("a dialog"))
        tab.add_init_script(before)
        tab.goto(path.as_uri() + fragment)
        return Explorer(tab, study)

    open_page.events = events
    return open_page


@pytest.fixture
def open_page(opening):
    opened = []
    yield lambda *args, **settings: opened.append(opening(*args, **settings)) or opened[-1]
    for page in opened:
        page.tab.context.close()
    events, opening.events[:] = list(opening.events), []
    assert events == []
