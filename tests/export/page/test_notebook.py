"""The page as a widget: in a real JupyterLab, and its two-way traffic without one."""

import json
import os
import re
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from glyphfold.export.page.view import selected_bits

CELLS = (
    "import sys, glyphfold\nwidget = glyphfold.open('trees.h5').view(glyph='shape')\nwidget",
    "s = widget.session\nprint(s.selected.tolist(), s.choices.hide, 'vispy' in sys.modules)",
    "s.choose(layout='solid', size_by='height', hide=[])\ns.select_cell('elm', 'ash')",
)


@pytest.fixture
def lab(trees, tmp_path):
    """The address of a notebook in a JupyterLab of its own, which listens on this machine only."""
    trees.save(tmp_path / "trees.h5")
    cells = [
        {
            "cell_type": "code",
            "id": f"c{n}",
            "metadata": {},
            "outputs": [],
            "execution_count": None,
            "source": code,
        }
        for n, code in enumerate(CELLS)
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook))
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    flags = (
        "--no-browser --allow-root --ip=127.0.0.1 --port=0 --LabApp.news_url=None "
        "--LabApp.extension_manager=readonly --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    )
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *flags.split()],
        cwd=tmp_path,
        env=os.environ | dict.fromkeys(folders, str(tmp_path / "jupyter")),
        stderr=subprocess.DEVNULL,
    )
    try:
        record = tmp_path / "jupyter" / f"jpserver-{server.pid}.json"
        while not (record.exists() and record.stat().st_size):
            assert server.poll() is None
            time.sleep(0.1)
        found = json.loads(record.read_text())
        yield f"{found['url']}doc/tree/a.ipynb?token={found['token']}"
    finally:
        server.terminate()
        server.wait()


def test_in_jupyterlab_the_selection_and_choices_go_both_ways_with_no_opengl_in_the_kernel(
    browser, explorer_of, lab, trees
):
    tab = browser.new_page(viewport={"width": 1200, "height": 1000}, reduced_motion="reduce")
    tab.set_default_timeout(120_000)
    tab.goto(lab)

    def run(cell):
        tab.locator(".jp-Cell .cm-content").nth(cell).click()
        tab.keyboard.press("Control+Enter")

    tab.get_by_text("| Idle").wait_for()
    run(0)
    page = explorer_of(tab, trees)
    page.map.wait_for()
    page.settled().tab.get_by_role("button", name="ash: 48").click()
    page.settled().lasso(range(98))
    page.expect_selected(50)
    run(1)
    expect(tab.locator(".jp-OutputArea-output").nth(1)).to_have_text(f"{[3, *range(49, 98)]} ('ash',) False")
    run(2)
    page.expect_selected(3)
    expect(page.map).to_have_attribute("aria-label", re.compile("by solid"))
    expect(tab.locator(".legend h2")).to_have_text(["species", "height"])
    tab.context.close()


@pytest.fixture
def in_notebook(monkeypatch):
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=None, active_eventloop=None))


@pytest.fixture
def widget(in_notebook, trees):
    return trees.view(hover=[])


def from_browser(widget, bits=None, **changes):
    widget.set_state({"_view": {"view": widget._view["view"] | changes, "bits": bits}})


def test_the_released_calls_reach_the_browser(widget, tmp_path):
    session, page = widget.session, widget._page
    session.choose(layout="solid", color="recall", zoom=2)
    session.search("tree 14")
    view = widget._view["view"]
    assert (view["layout"], view["color"], view["camera"]["zoom"], view["row"]) == ("solid", "recall", 2, 14)
    session.select_cell("elm", "ash")
    assert widget._view["view"]["selection"] == {"kind": "cell", "truth": "elm", "guess": "ash"}
    session.save_selection(tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text().count("\n") == 4
    assert widget._page is page
    assert widget._repr_mimebundle_()[0]["image/png"].startswith("iVBORw")


def test_the_browsers_changes_reach_the_session_and_a_new_colour_brings_its_column(widget):
    camera = {"azimuth": 10, "elevation": 20, "zoom": 3, "target": [0, 0, 0]}
    chosen = np.arange(147) % 50 == 0
    selection = {"kind": "search", "text": "anything"}
    from_browser(
        widget, selected_bits(chosen, widget._held), layout="solid", camera=camera, selection=selection
    )
    assert widget.session.selected.tolist() == [0, 50, 100]
    assert all(
        part in widget.session.command() for part in ("--layout=solid", "--azimuth=10", "--select=0,50,100")
    )
    assert "height" in json.loads(widget._page["manifest"])["moreColors"]
    from_browser(widget, color="height")
    assert "height" in [coloring["name"] for coloring in json.loads(widget._page["manifest"])["colorings"]]
    widget.session.choose(errors_only=True)
    assert widget._view["view"]["selection"] == selection


def test_the_kernel_finds_one_rows_neighbours_on_request(widget, trees, monkeypatch):
    monkeypatch.setattr(widget, "send", (sent := []).append)
    widget._handle_custom_msg({"row": 24}, [])
    assert sent == [{"row": 24, "near": trees.analysis.neighbors[24, :10].tolist()}]


def test_without_anywidget_a_notebook_gets_a_still(in_notebook, trees, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    assert np.asarray(trees.view()).std() > 5
    assert "[notebook]" in capsys.readouterr().err
