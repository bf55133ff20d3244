import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from tests.analysis.studies import laid_out, texts
from typer.testing import CliRunner

import glyphfold as gf
from glyphfold.cli import app
from glyphfold.errors import InputError

HOSTILE = "=SUM(A1) [bold]\x1b[2J is a game"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Texts, of which row 4 has the wrong label, row 9 repeats row 0, and row 20 lies far out."""
    data, topic = texts()
    labels, values = np.array(["fonts", "games", "mail"])[topic], data.values.copy()
    labels[4], values[9], values[20, 5], data.attributes["text"][4] = "mail", values[0], 25, HOSTILE
    study = laid_out(replace(gf.load(values, label=labels), attributes=data.attributes))
    return study.save(tmp_path_factory.mktemp("study") / "texts.h5")


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_describe_lists_the_regions_in_every_format(saved):
    table = saved.regions().table
    shown = run("describe", saved.path)
    assert all(name in shown.stdout for name in table["name"]) and "each an island" in shown.stderr
    as_csv = pd.read_csv(io.StringIO(run("describe", saved.path, "--format", "csv").stdout))
    as_json = pd.DataFrame(json.loads(run("describe", saved.path, "--format", "json").stdout))
    assert (
        as_csv.iloc[:, :5].values.tolist()
        == as_json.iloc[:, :5].values.tolist()
        == table.iloc[:, :5].values.tolist()
    )
    assert as_json["shares"].tolist() == table["shares"].tolist()


def test_describe_takes_rows_counted_from_zero_or_a_region(saved):
    rows = np.flatnonzero(saved.regions().of_rows == 1)
    for choice in (["--select", ",".join(map(str, rows))], ["--region", 1]):
        found = json.loads(run("describe", saved.path, *choice, "--format", "json").stdout)
        assert found == saved.describe(rows).to_dict("records") != []
    assert "Nothing sets these rows apart" in run("describe", saved.path, "--select", "0-29").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--select", "290-99999999999"], "no row 300"),
        (["--select", "x"], "select"),
        (["--region", 3], "from 0 to 2"),
        (["--region", 1, "--select", 1], "not both"),
    ],
)
def test_describe_refuses_rows_that_are_not_there(saved, words, message):
    with pytest.raises(InputError, match=message):
        run("describe", saved.path, *words)


@pytest.mark.parametrize(("kind", "row"), [("label", 4), ("twin", 9), ("outlier", 20)])
def test_doubts_are_listed_and_drawn(saved, tmp_path, kind, row):
    done = run("doubts", saved.path, "--kind", kind, "--format", "json", "--picture", tmp_path / "a.png")
    assert json.loads(done.stdout)[0]["row"] == row
    assert np.asarray(Image.open(tmp_path / "a.png").convert("L")).min() < 100


def test_a_text_stays_text_in_the_terminal_and_in_a_spreadsheet(saved):
    assert r"[bold]\x1b[2J" in run("doubts", saved.path).stdout
    assert "\"'=SUM(A1)" in run("doubts", saved.path, "--format", "csv").stdout


def test_the_contact_sheet_replaces_no_other_picture(saved, tmp_path):
    (path := tmp_path / "mine.png").write_bytes(b"mine")
    with pytest.raises(InputError, match="--overwrite"):
        run("doubts", saved.path, "--picture", path)
    assert path.read_bytes() == b"mine"


def test_the_contact_sheet_shows_each_rows_text(saved, tmp_path):
    run("doubts", saved.path, "--picture", tmp_path / "a.svg")
    assert "=SUM(A1)" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize("rows", ["20-10", "abc", "", "-3", "1,,2"])
def test_rows_that_cannot_be_read_are_refused_with_an_example(saved, rows):
    with pytest.raises(InputError, match="from low to high, such as 3,10-20"):
        run("describe", saved.path, f"--select={rows}")


def test_a_wrong_layout_is_refused(saved):
    with pytest.raises(InputError, match="no layout 'nope'"):
        run("describe", saved.path, "--select", "1-9", "--layout", "nope")
    with pytest.raises(InputError, match="by its name"):
        saved.regions(1)
