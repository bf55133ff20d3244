import subprocess
import sys
from dataclasses import replace

import anndata
import numpy as np
import pytest
import scipy.sparse

from glyphfold.dataset import Categories
from glyphfold.errors import InputError
from glyphfold.export.h5ad import to_h5ad


def exported(results, path, layout=None):
    return anndata.read_h5ad(to_h5ad(results, path, layout, False))


def test_layouts_scores_metadata_and_the_ranking_are_where_scanpy_looks(results, tmp_path):
    batch = Categories("a/b", np.array([1, 0, -1, 0, 1, 1]), ("late", "early\udcff"), ("#102030", "#405060"))
    results.data = replace(results.data, attributes={**results.data.attributes, "a/b": batch})
    cells = exported(results, tmp_path / "a.h5ad")
    assert list(cells.obs_names) == list(results.data.row_names) and list(cells.var_names) == ["height"]
    assert np.array_equal(cells.X, results.data.values)
    for name, layout in results.layouts.items():
        assert np.array_equal(cells.obsm[f"X_{name}"], layout.positions)
    np.testing.assert_array_equal(cells.obs["iso:k=5_lcmc"], results.scores[1].per_point)
    assert cells.obs["species"].cat.codes.tolist() == [0, 0, 1, 1, 1, -1]
    assert list(cells.obs["a_b"].cat.categories) == ["late", "early\\udcff"]
    assert list(cells.uns["a_b_colors"]) == ["#102030", "#405060"]
    ranking = cells.uns["glyphfold"]["ranking"]
    assert ranking[["basis", "criterion", "value"]].iloc[0].tolist() == ["iso:k=5", "compactness", 0.9]
    assert cells.uns["glyphfold"]["best"] == results.best


def test_the_genes_are_x_when_the_features_were_not(results, tmp_path):
    genes = scipy.sparse.random_array((6, 2), density=0.5, format="csr", rng=0)
    results.data = replace(results.data, extra_values=genes, extra_names=("CD4", "CD8"))
    cells = exported(results, tmp_path / "a.h5ad", results.layouts["flat"])
    assert np.array_equal(cells.X.toarray(), genes.toarray()) and list(cells.var_names) == ["CD4", "CD8"]
    assert list(cells.obsm) == ["X_flat"]


def test_a_sampled_study_with_no_scores_has_positions_for_every_row_and_no_x(results, tmp_path):
    data = replace(results.data, values=results.data.values[:2], sample=np.arange(2), total_rows=6)
    cells = exported(replace(results, data=data, scores=[]), tmp_path / "a.h5ad")
    assert cells.X is None and cells.obsm["X_flat"].shape == (6, 2)


def test_a_file_that_scanpy_has_added_to_is_kept(results, tmp_path):
    exported(results, path := tmp_path / "a.h5ad")
    cells = exported(results, path)
    cells.obs["leiden"] = 1
    cells.write_h5ad(path)
    with pytest.raises(InputError, match="--overwrite"):
        exported(results, path)
    assert "leiden" in anndata.read_h5ad(path).obs


def test_running_out_of_room_at_any_point_is_a_message_and_leaves_no_file(tmp_path):
    script = """
import resource, sys, numpy as np, glyphfold as gf, anndata
from glyphfold.results import Results
from glyphfold.export import export
rows = np.random.default_rng(0).random((5000, 2))
results = Results(gf.load(rows), {"flat": gf.Layout("flat", rows)})
for room in range(0, 300_000, 37_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        export(results, "a.h5ad")
    except gf.GlyphfoldError as error:
        print(error)
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr, run.stdout.count("File too large")) == (0, "", 9)
    assert not list(tmp_path.iterdir())
