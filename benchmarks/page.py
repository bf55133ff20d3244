"""The HTML page beside plotly's, in headless Chromium with software rendering.

python -m benchmarks.page [million] [texts] [--no-peer]

plotly takes most of a minute to show a million points.
"""

from __future__ import annotations

import io
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import plotly.graph_objects as go
from PIL import Image
from playwright.sync_api import Browser, sync_playwright
from playwright.sync_api import Page as Tab
from playwright.sync_api import TimeoutError as TimedOut

import glyphfold as gf
from benchmarks.timing import Timed, show, timed
from glyphfold.dataset import Categories, Dataset
from glyphfold.export.page import findings
from glyphfold.export.page.manifest import Page
from glyphfold.results import Layout
from glyphfold.scene.channels import Channels

_WINDOW = {"width": 1280, "height": 800}
_MIDDLE = (680, 440)
_NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_APPEARS = """async selector => {
    const frame = () => new Promise(requestAnimationFrame);
    while (!document.querySelector(selector)) await frame();
    await frame();
}"""
_WATCH = f"""selector => {{
    let acted;
    const note = event => acted = event.timeStamp;
    for (const kind of ['pointermove', 'pointerup']) addEventListener(kind, note, true);
    window.answered = ({_APPEARS})(selector).then(() => performance.now() - acted);
}}"""
_DRAG = """frames => void setTimeout(async () => {
    const canvas = document.querySelector('canvas');
    for (let step = 0; step <= frames; step++) {
        const place = { clientX: 600 + 8 * step, clientY: 400, buttons: 1, bubbles: true };
        canvas.dispatchEvent(new MouseEvent('mousemove', place));
        await new Promise(requestAnimationFrame);
    }
    await new Promise(requestAnimationFrame);
    document.body.dataset.turned = 'yes';
})"""
_PATIENCE = 6
_PLOTTED = "document.body.dataset.drawn = 'all'"


def clumps(rows: int, dims: int) -> tuple[Dataset, Layout]:
    rng = np.random.default_rng(0)
    codes = rng.integers(8, size=rows)
    positions = (rng.normal(size=(8, dims))[codes] * 3 + rng.normal(size=(rows, dims))).astype(np.float32)
    labels = Categories("class", codes, tuple(f"class {n}" for n in range(8)))
    return Dataset(positions, gf.load(positions[:9]).columns, labels=labels), Layout("clumps", positions)


def sentences(rows: int) -> np.ndarray:
    """About twelve invented words each, used as unevenly as a language's are."""
    rng = np.random.default_rng(1)
    letters = np.array(list("etaoinshrdlcumwfgypbvk"))
    words = np.array(["".join(rng.choice(letters, rng.integers(2, 10))) for _ in range(20_000)], object)
    shares = 1 / np.arange(1, len(words) + 1)
    return np.array([" ".join(row) for row in rng.choice(words, (rows, 12), p=shares / shares.sum())], object)


def write_ours(study: gf.Study, path: Path, **options: Any) -> tuple[Timed, Timed]:
    """In all; and again without the regions, doubts, neighbours and still."""
    whole = timed(partial(study.export, path, overwrite=True, **options), repeats=1)
    with (
        mock.patch.object(Page, "still", return_value=Image.new("RGB", (1, 1))),
        mock.patch.object(Channels, "regions_unasked", return_value=None),
        mock.patch.multiple(findings, listed_doubts=lambda *_: None, packed_neighbors=lambda *_: None),
    ):
        return whole, timed(partial(study.export, path.with_name("again.html"), overwrite=True, **options))


def write_theirs(traces: list[Any], path: Path) -> Timed:
    """Only `write_html` is timed, not making the figure."""
    figure = go.Figure(traces)
    return timed(partial(figure.write_html, path, post_script=_PLOTTED))


def first_picture(browser: Browser, path: Path) -> tuple[Timed, Tab]:
    """From opening the file to a screenshot that has the points."""
    tab = browser.new_page(viewport=_WINDOW, offline=True)  # type: ignore[arg-type]
    tab.set_default_timeout(600_000)
    start = time.perf_counter()
    tab.goto(path.as_uri(), wait_until="commit")
    tab.evaluate(_APPEARS, "[data-drawn]")
    for _ in range(10):
        file, seconds = tab.screenshot(), time.perf_counter() - start
        middle = np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))[150:-100, 350:-280]
        if np.mean(np.ptp(middle, axis=2) > 60) > 0.01:
            return Timed(seconds, 0), tab
    raise RuntimeError(f"{path.name} shows no points.")


def turning(tab: Tab, frames: int) -> Timed:
    """The mean time from a move of the mouse to the frame that shows it."""
    tab.mouse.move(*_MIDDLE)
    tab.mouse.down()
    tab.evaluate(_NEXT_FRAME)
    start = time.perf_counter()
    for frame in range(frames):
        tab.mouse.move(_MIDDLE[0] + 8 * (frame + 1), _MIDDLE[1])
        tab.evaluate(_NEXT_FRAME)
    return Timed((time.perf_counter() - start) / frames, 0)


def turning_theirs(tab: Tab, frames: int = 3) -> Timed:
    """As `turning`, but from within the page, so that the wait can be cut short. That favours plotly."""
    start = time.perf_counter()
    tab.evaluate(_DRAG, frames)
    with suppress(TimedOut):
        tab.wait_for_selector("[data-turned]", timeout=1000 * _PATIENCE)
    return Timed((time.perf_counter() - start) / (frames + 2), 0)


def answers(tab: Tab) -> tuple[Timed, Timed]:
    """The worst of several hovers and lassos, from the event until the answer has been drawn."""

    def until(act: Callable[[], None], shown: str) -> float:
        tab.wait_for_selector("[data-drawn=all]")
        tab.evaluate(_WATCH, shown)
        act()
        return float(tab.evaluate("answered")) / 1000

    tab.wait_for_selector("[data-drawn=all]")
    picture = np.asarray(Image.open(io.BytesIO(tab.screenshot())).convert("RGB"))
    inked = np.argwhere(np.ptp(picture[200:600, 450:900], axis=2) > 60) + np.array([200, 450])
    hovers, lassos = [], []
    for y, x in inked[:: len(inked) // 5].tolist():
        tab.mouse.move(5, 5)
        hovers.append(until(partial(tab.mouse.move, x, y), ".tooltip:not([hidden])"))
    for radius in (60, 150, 280):
        tab.keyboard.press("Escape")
        tab.mouse.move(x + radius / 2, y - radius / 2)
        tab.keyboard.down("Shift")
        tab.mouse.down()
        for turn in np.linspace(0, 2 * np.pi, 20):
            tab.mouse.move(x + radius * np.cos(turn) / 2, y + radius * (np.sin(turn) - 0.5))
        lassos.append(until(tab.mouse.up, ".chip:not([hidden])"))
        tab.keyboard.up("Shift")
    return Timed(max(hovers), 0), Timed(max(lassos), 0)


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6


def million(browser: Browser, folder: Path, peer: bool) -> None:
    data, layout = clumps(1_000_000, 3)
    ours, theirs = folder / "million.html", folder / "plotly-million.html"
    whole, written = write_ours(gf.Study(data, {layout.name: layout}), ours)
    classes = [np.ascontiguousarray(layout.positions[data.labels.codes == code].T) for code in range(8)]  # type: ignore[union-attr]
    traces = [go.Scatter3d(x=x, y=y, z=z, mode="markers", marker={"size": 1}) for x, y, z in classes]
    their_writing = write_theirs(traces, theirs)
    show(
        "1,000,000 in 3D: writing",
        written,
        "plotly",
        their_writing,
        1,
        f"({whole.seconds:.1f} s with the still)",
    )
    print(f"1,000,000 in 3D: {megabytes(ours):.1f} MB (goal: under 14) | plotly {megabytes(theirs):.1f} MB")
    opened, tab = first_picture(browser, ours)
    hover, lasso = answers(tab)
    tab.keyboard.press("Escape")
    tab.wait_for_selector("[data-drawn=all]")
    frame = turning(tab, 30)
    tab.close()
    show("1,000,000 in 3D: hover", hover, note="(goal: under 0.1 s)")
    show("1,000,000 in 3D: lasso", lasso, note="(goal: under 0.1 s)")
    their_opening, tab = first_picture(browser, theirs) if peer else (None, tab)
    show("1,000,000 in 3D: first picture", opened, "Scatter3d", their_opening, 15)
    their_frame = turning_theirs(tab) if peer else None
    note = f"(plotly is given {_PATIENCE} s for five frames, so it may be slower still)" * peer
    show("1,000,000 in 3D: a frame while turning", frame, "Scatter3d", their_frame, 5, note)


def texts(browser: Browser, folder: Path, peer: bool) -> None:
    (data, layout), text = clumps(100_000, 2), sentences(100_000)
    study = gf.Study(
        Dataset(data.values, data.columns, labels=data.labels, attributes={"text": text}),
        {layout.name: layout},
    )
    ours, theirs = folder / "texts.html", folder / "plotly-texts.html"
    whole, written = write_ours(study, ours, hover="text")
    x, y = np.ascontiguousarray(layout.positions.T)
    marker = {"size": 3, "color": data.labels.codes.astype(np.uint8)}  # type: ignore[union-attr]
    their_writing = write_theirs([go.Scattergl(x=x, y=y, text=text, mode="markers", marker=marker)], theirs)
    note = f"({whole.seconds:.1f} s with the regions, doubts, neighbours and still)"
    show("100,000 with text: writing", written, "plotly", their_writing, 1, note)
    share = megabytes(ours) / megabytes(theirs)
    print(f"100,000 with text: {megabytes(ours):.1f} MB, {share:.2f} of plotly's (goal: at most 0.5)")
    openings: dict[Path, list[Timed]] = {ours: [], theirs: []}
    for path in [ours, theirs][: 1 + peer] * 3:
        opened, tab = first_picture(browser, path)
        openings[path].append(opened)
        tab.close()
    best = [min(times, key=lambda one: one.seconds, default=None) for times in openings.values()]
    assert best[0] is not None
    show("100,000 with text: first picture", best[0], "Scattergl", best[1], 3)


def main() -> None:
    cases = [case for case in (texts, million) if case.__name__ in sys.argv] or [texts, million]
    flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-gpu-watchdog"]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        browser.new_page().evaluate(
            "!!document.createElement('canvas').getContext('webgl2')"
        )  # starts the GPU process
        for case in cases:
            case(browser, Path(folder), "--no-peer" not in sys.argv)


if __name__ == "__main__":
    main()
