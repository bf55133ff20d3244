"""Each format version has studies here, made by the commands that they record. Never make one again."""

import json
import re
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from tests.store.studies import assert_same, full, plain

import glyphfold as gf
from glyphfold import store

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
EXAMPLE = runpy.run_path(ROOT / "examples" / "read_with_h5py.py")


def test_every_format_version_has_a_study():
    for version in range(1, store.FORMAT_VERSION + 1):
        with h5py.File(HERE / f"format-{version}.h5") as file:
            assert file.attrs["format_version"] == version


def test_a_study_of_format_1_opens_as_it_was_saved(inputs):
    study = gf.open(HERE / "format-1.h5")
    assert [column.name for column in study.data.columns] == ["height m", "girth cm/2", "seeds", "région"]
    assert study.data.labels.names == ("birch", "oak", "pine") and study.data.row_names[0] == "T-000"
    assert study.data.values[0, :3].tolist() == [12.0, 40.6, 2422]
    assert study.layouts["pca"].positions[0] == pytest.approx([-2.30684083, -0.1495815])
    assert study.layouts["linear"].supervised and "seeds" in study.layouts["linear"].explanation.weights
    assert study.scores_of("original")["compactness"].fitted == pytest.approx(0.558333, abs=1e-6)
    assert study.scores_of("pca")["trustworthiness"].per_point.mean() == pytest.approx(0.9939548)
    assert study.commands[0].startswith("glyphfold compare trees-with-ids.csv --label species")
    for layout in study.layouts.values():
        assert layout.transform(inputs / "trees.csv") == pytest.approx(layout.positions)


def test_layouts_of_format_1_place_new_rows_where_the_release_that_saved_them_did():
    expected = json.loads((HERE / "format-1-methods.json").read_text(encoding="utf-8"))
    for name, layout in gf.open(HERE / "format-1-methods.h5").layouts.items():
        placed = layout.transform(pd.DataFrame(expected["new rows"]))
        assert placed == pytest.approx(np.array(expected["positions"][name]), rel=1e-5), name


def test_a_study_of_format_2_opens_as_it_was_saved(inputs):
    study = gf.open(HERE / "format-2.h5")
    data = study.data
    assert data.metric == "robust" and data.values[0, :3].tolist() == [12.0, 40.6, 2422]
    assert data.groups.texts()[[0, 59]].tolist() == ["P0", "P14"] and data.where(0) == "line 2"
    assert data.attributes["soil"].texts()[:2].tolist() == ["clay", "sand"]
    assert study.winner.startswith("isomap") and [trial.method for trial in study.trials] == ["isomap"] * 3
    assert study.scores_of(study.winner)["recall"].value == max(trial.value for trial in study.trials)
    assert study.layouts["pca"].axes[0].startswith("PC1") and study.layouts["tsne"].stochastic
    assert {layout.method for layout in study.layouts.values()} > {"tsne", "umap", "fold", "metric-mds"}
    nearly_the_same = pd.read_csv(inputs / "trees.csv").eval("seeds = seeds + 1")
    for layout in study.layouts.values():
        gaps = np.linalg.norm(layout.transform(nearly_the_same) - layout.positions, axis=1)
        assert np.median(gaps) < 0.1 * layout.positions.std(axis=0).max(), layout.name


def test_the_example_prints_a_study(capsys):
    EXAMPLE["main"](HERE / "format-1.h5")
    printed = capsys.readouterr().out
    assert "{'birch': 20, 'oak': 20, 'pine': 20}" in printed and "'pca' 'trustworthiness': 0.99395" in printed


def test_the_example_reads_every_form_of_array(tmp_path):
    results = plain("pca", rows=100_000)
    values, names = scipy.sparse.csr_array(results.data.values), np.arange(100_000).astype(str)
    texts, few = np.full(100_000, "é", object), np.where(names == "7", 1.0, np.nan)
    texts[0] = "long" * 99
    results.data = replace(results.data, values=values, row_names=names, attributes={"text": texts})
    results.scores = [replace(results.scores[0], per_point=few)]
    store.save(results, tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5") as file:
        manifest = json.loads(file["manifest"][()])
        data = manifest["data"]
        entries = (
            data["values"],
            data["row_names"],
            data["attributes"]["text"],
            manifest["scores"][0]["per_point"],
        )
        found = {entry["form"]: EXAMPLE["array"](file, entry) for entry in entries}
    assert (found["csr"] != values).nnz == 0
    assert np.array_equal(found["letters"], names) and np.array_equal(found["text"], texts)
    assert np.array_equal(found["scattered"], few, equal_nan=True)


def test_the_docs_describe_every_key_of_the_manifest(tmp_path):
    store.save(full(), tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5") as file:
        manifest = json.loads(file["manifest"][()])
    (layout,) = manifest["layouts"].values()
    data = manifest["data"]
    keys = {*manifest, *data, *data["columns"][0], *data["labels"], *layout, *manifest["scores"][0]}
    described = re.findall(r"`(\w+)`", (ROOT / "docs" / "file-format.md").read_text(encoding="utf-8"))
    assert keys - set(described) == set()


def test_a_study_of_format_1_is_added_to_and_loses_nothing(cli, inputs, tmp_path):
    shutil.copy(HERE / "format-1.h5", path := tmp_path / "a.h5")
    old = gf.open(path)
    arguments = ["--label", "species", "-m", "isomap", "-c", "trustworthiness", "-o", path]
    run = cli("compare", inputs / "trees-with-ids.csv", *arguments)
    assert run.returncode == 0, run.stderr
    study = gf.open(path)
    assert study.data.metric == study.layouts["isomap"].metric == "zhuravlev"
    assert {score.criterion for score in study.scores} == {"trustworthiness", "compactness"}
    for name, layout in old.layouts.items():
        assert_same(layout, study.layouts[name])
        assert_same(
            old.scores_of(name)["trustworthiness"].value, study.scores_of(name)["trustworthiness"].value
        )
    for layout in study.layouts.values():
        assert layout.transform(inputs / "trees.csv") == pytest.approx(layout.positions, abs=1e-5)
