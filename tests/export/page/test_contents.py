"""What a page holds, what it leaves out, and when it is refused. No browser is needed."""

import base64
import json
import re
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import glyphfold as gf
from glyphfold.cli import app
from glyphfold.dataset import Column, Dataset
from glyphfold.errors import InputError
from glyphfold.export.page import document, rows
from glyphfold.export.page.manifest import Page
from glyphfold.results import Layout
from glyphfold.scene.choices import Choices


@pytest.fixture(autouse=True)
def quick_still(monkeypatch):
    monkeypatch.setattr(Page, "still", lambda page: Image.new("RGB", (1, 1)))


def unpacked(path):
    """The manifest, and the file's text followed by every array's bytes."""
    text = path.read_text()
    manifest = json.loads(re.search(r'id="manifest">(.*?)</script>', text)[1])
    parts = [text.encode()]
    for name, packed in re.findall(r'octet-stream" id="([^"]+)">([^<]*)', text):
        contents = base64.b64decode(packed)
        parts.append(zlib.decompress(contents, -15) if name.endswith("z") else contents)
    return manifest, b"".join(parts)


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    """Two clumps, which the private columns would name."""
    rng, ill = np.random.default_rng(0), np.arange(200) < 100
    folder = tmp_path_factory.mktemp("secretproject")
    table = pd.DataFrame(
        {
            "income": rng.normal(1000, 10, 200).round(1) + 76_000 * ill,
            "age": rng.normal(50, 5, 200),
            "diagnosis": np.where(ill, "secretillness", "secrethealth"),
            "remark": [
                f"the {'secretword' if one else 'other'} was said {n} times" for n, one in enumerate(ill)
            ],
            "ward": np.where(rng.random(200) < 0.5, "north", "south"),
        }
    )
    table.to_csv(folder / "patients.csv", index=False)
    positions = rng.normal(size=(200, 2)) + 20 * ill[:, None]
    layouts = {str(folder / "made.npy"): positions}
    return gf.compare(
        folder / "patients.csv",
        [],
        layouts=layouts,
        criteria=["recall"],
        label="ward",
        names=[f"patient {n}" for n in range(200)],
    )


def test_by_default_it_holds_no_feature_value_and_no_path(patients, tmp_path):
    manifest, everything = unpacked(patients.export(tmp_path / "a.html"))
    assert [column["name"] for column in manifest["columns"]] == ["name", "ward"]
    assert len(manifest["layouts"][0]["regions"][0]["regions"]) > 1
    assert b"secret" not in everything
    assert not re.search(r"\d\d", "".join(r["name"] for r in manifest["layouts"][0]["regions"][0]["regions"]))
    assert "income" not in [coloring["name"] for coloring in manifest["colorings"]]


@pytest.mark.parametrize(
    "asked", [{"hover": "diagnosis"}, {"color": "diagnosis"}, {"only": "diagnosis=secretillness"}]
)
def test_a_column_goes_in_only_when_asked_for_and_is_then_reported(patients, tmp_path, asked):
    told = []
    _, everything = unpacked(patients.export(tmp_path / "a.html", tell=told.append, **asked))
    assert b"secretillness" in everything and b"secretword" not in everything
    assert "the values of diagnosis\n" in told[0]


def test_the_command_says_what_went_in_and_the_size(trees, tmp_path):
    trees.save(tmp_path / "s.h5")
    command = ["export", str(tmp_path / "s.h5"), "--to", "html", "-o", str(tmp_path / "a.html")]
    said = (
        CliRunner()
        .invoke(app, [*command, "--hover", "height", "--hover", "note"], catch_exceptions=False)
        .output
    )
    size = f"{(tmp_path / 'a.html').stat().st_size / 1e6:.1f} MB"
    for part in (size, "147 rows in flat, solid", "names", "species", "pictures", "height, note"):
        assert part in said


def test_names_and_pictures_can_be_left_out(trees, tmp_path):
    manifest, everything = unpacked(trees.export(tmp_path / "a.html", row_names=False, pictures=False))
    assert manifest["pictures"] is None and not re.search(rb"tree \d", everything)
    assert trees.data.row_names is not None


def test_a_sample_holds_the_first_rows_in_the_order_of_drawing(trees, tmp_path):
    manifest, everything = unpacked(trees.export(tmp_path / "a.html", sample=20, layout="solid"))
    held = [place * manifest["stride"] % 147 for place in range(20)]
    assert re.findall(rb"tree (\d+)", everything) == [str(row).encode() for row in held]
    assert "a sample of 20 of 147 rows" in manifest["title"] + manifest["subtitle"]
    assert [layout["name"] for layout in manifest["layouts"]] == ["solid"]


def test_past_its_limits_it_is_refused_before_any_work_and_names_the_sample(trees, tmp_path, monkeypatch):
    positions = np.broadcast_to(np.float32(0), (rows.MOST_ROWS + 1, 2))
    huge = gf.Study(Dataset(positions, (Column("x"), Column("y"))), {"a": Layout("a", positions)})
    monkeypatch.setattr("glyphfold.export.page.manifest.Figure", None)
    with pytest.raises(InputError, match=r"at most 5,000,000 rows.*--sample 5000000 "):
        huge.export(tmp_path / "a.html")
    monkeypatch.setattr(rows, "MOST_BYTES", 2000)
    with pytest.raises(InputError, match=r"at most 0 MB.*--sample \d+ "):
        trees.export(tmp_path / "a.html", hover="note")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.html", {"hover": "hieght"}, "height"),
        ("a.html", {"sample": 0}, "cannot be the sample"),
        ("a.html", {"colour": "height"}, "color"),
        ("a.csv", {"hover": "height"}, "Only a page takes hover"),
        ("a.pdf", {"to": "html"}, "End the name in .html"),
        ("mine.html", {}, "would be lost"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_lost(trees, tmp_path, name, options, message):
    (tmp_path / "mine.html").write_text("precious")
    with pytest.raises(InputError, match=message):
        trees.export(tmp_path / name, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


def test_large_pictures_are_shrunk(trees):
    pictures = np.zeros((147, 100, 200, 3), np.uint8)
    study = gf.Study(replace(trees.data, pictures=pictures), trees.layouts)
    assert Page(study, ["flat"], Choices()).manifest["pictures"]["tile"] == (96, 48)


@pytest.mark.parametrize("entry", ["page.js", "widget.js"])
def test_the_linked_script_has_no_import_left_and_cannot_end_its_element(entry):
    assert not re.search(
        r"^\s*(import|export)\b|</script|<!--", document.script(entry), re.MULTILINE | re.IGNORECASE
    )
