import re
import shlex
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from glyphfold.dataset import Categories
from glyphfold.errors import InputError
from glyphfold.export import export
from glyphfold.results import Layout
from glyphfold.scene.palette import class_colors

# From the manual's sections on view, group and particle display commands.
CONTROLS = """alpha center clip cmap color fov jump labels labelsize laxes lum off on points polygons
polylumvar polymin polysides polysize texture"""


def parse(path, found=None):
    """What the manual's data commands in a file amount to. Any other line fails."""
    found = defaultdict(list) if found is None else found
    lines = iter(path.read_text().split("\n"))
    for line in lines:
        assert "$" not in line and len(line.encode()) < 2046
        match shlex.split(line, comments=True):
            case []:
                pass
            case ["include", name]:
                parse(path.parent / name, found)
            case ["object", group]:
                assert re.fullmatch(r"g\d(=\w+)?", group)
            case ["eval", control, *arguments]:
                assert control in CONTROLS.split()
                found[control].append(arguments)
            case ["datavar", index, name]:
                assert int(index) == len(found["fields"]) < 29 and len(name) < 20
                found["fields"].append(name)
            case ["texturevar", index]:
                found["texturevar"] = found["fields"][int(index)]
            case ["texture", "-M" | "-D", "-O", number, name]:
                found["textures"].append((int(number), np.asarray(Image.open(path.parent / name))))
            case ["mesh", "-s", "wire", "-c", _, "{"]:
                assert next(lines) == "1 2"
                found["links"].append(np.array([next(lines).split() for _ in range(2)], float))
                assert next(lines).strip() == "}"
            case [_, _, _, "text", "-size", "1", *words]:
                found["texts"].append(" ".join(words))
            case numbers:
                assert len(numbers) == 3 + len(found["fields"])
                found["points"].append([float(number) for number in numbers])
    return found


def points(found):
    table = np.array([point for point in found["points"] if point != ["off"]])
    assert np.isfinite(table).all()
    return table[:, :3], dict(zip(found["fields"], table[:, 3:].T.tolist(), strict=True))


def test_the_best_layout_is_written_with_classes_errors_and_links(results, tmp_path):
    found = parse(export(results, tmp_path / "out", to="partiview"))
    positions, fields = points(found)
    expected = results.layouts["iso:k=5"].positions
    np.testing.assert_allclose(positions, expected, rtol=1e-6)
    np.testing.assert_allclose(found["links"], expected[[[0, 1], [2, 4]]], rtol=1e-6)
    assert fields["class"] == [1, 1, 2, 2, 2, 0] and fields["error"] == [0, 1, 0, 0, 1, 0]

    count, *colours = np.genfromtxt(tmp_path / "out" / found["cmap"][0][0], delimiter="\n", dtype=str)
    assert int(count) == len(colours) == 3 and found["color"] == [["class", "exact", "0", "2"]]
    np.testing.assert_allclose(np.loadtxt(colours)[1:, :3], class_colors(2)[:, :3], atol=1e-4)


def test_names_stay_text(results, tmp_path):
    texts = parse(export(results, tmp_path / "a.cf"))["texts"]
    assert texts == ["=1+1", "oak #2", "a_eval bgcolor 1", "_HOME", 'say "é"', "-size 9", "back\\", ""]


@pytest.mark.parametrize("colour", [False, True])
def test_each_row_gets_its_own_picture_unstretched(results, tmp_path, colour):
    if colour:
        results.data = replace(results.data, pictures=results.data.pictures[..., None] // np.uint8([1, 2, 3]))
    found = parse(export(results, tmp_path / "a.cf"))
    textures = dict(found["textures"])
    for number, picture in zip(points(found)[1][found["texturevar"]], results.data.pictures, strict=True):
        assert textures[number].shape[:2] == (8, 8)
        assert np.array_equal(textures[number][1:7, 3:5], picture)


def test_a_flat_distant_layout_keeps_its_shape(results, tmp_path):
    flat = results.layouts["flat"].positions
    results.layouts["far"] = Layout("far", flat + 1.7e9)
    positions, _ = points(parse(export(results, tmp_path / "a.speck", layout="far")))
    np.testing.assert_allclose(positions[:, :2] - positions[0, :2], flat - flat[0], atol=1e-5)
    assert not positions[:, 2].any()


def test_measurements_colour_by_a_scale(results, tmp_path):
    results.data = replace(results.data, labels=None, predictions=None, color_scale="row")
    found = parse(export(results, tmp_path / "a.cf"))
    assert found["color"] == [["scale", "-3.0", "6.0"]]
    assert points(found)[1]["scale"][1] < -3


def test_only_an_earlier_export_is_replaced(results, tmp_path):
    export(results, tmp_path / "a.cf")
    export(results, tmp_path / "a.cf", layout="flat")
    (tmp_path / "a.cmap").write_text("mine")
    before = (tmp_path / "a.speck").read_text()
    with pytest.raises(InputError, match="--overwrite"):
        export(results, tmp_path / "a.cf")
    assert (tmp_path / "a.cmap").read_text() == "mine" and (tmp_path / "a.speck").read_text() == before


def test_a_picture_that_was_retouched_is_kept_and_so_is_the_rest(results, tmp_path):
    export(results, tmp_path / "a.cf")
    (tmp_path / "a-pictures" / "2.pgm").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(InputError, match=r"a-pictures.*--overwrite"):
        export(results, tmp_path / "a.cf", layout="flat")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_metadata_becomes_fields(results, tmp_path):
    batch = Categories("batch", np.array([1, 0, -1, 0, 1, 1]), ("late", "$early"))
    results.data = replace(results.data, attributes={"batch": batch, "age in years": np.arange(6.0)})
    fields = points(parse(export(results, tmp_path / "a.cf")))[1]
    assert fields["batch"] == [2, 1, 0, 1, 2, 2] and fields["age_in_years"] == [0, 1, 2, 3, 4, 5]
