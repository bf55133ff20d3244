import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import glyphfold as gf
from glyphfold.space.wild import wild_cells

COLUMN_READERS = ["pca", "lda", "linear", "nonlinear"]


def normal(rows=300, columns=6):
    return np.random.default_rng(0).standard_normal((rows, columns)) * np.linspace(3, 1, columns)


def three_groups(rows=300):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % 3
    table = pd.DataFrame(rng.standard_normal((rows, 4)), columns=list("abcd"))
    return table.assign(a=table["a"] + 6 * labels, c=table["c"] + 2 * labels), labels


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(300, 6), (60, 400)])
@pytest.mark.parametrize(
    ("cells", "factor"), [(np.s_[0, 0], 1e9), (np.s_[0, -1], 1e12), (np.s_[:, -1], 1e12), (np.s_[7], 1e9)]
)
def test_pca_agrees_with_the_svd_beside_huge_values(form, shape, cells, factor):
    values = normal(*shape)
    values[cells] *= factor
    # The SVD is itself accurate only with the large columns first.
    centred = (values - values.mean(axis=0))[:, np.argsort(-values.std(axis=0))]
    left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    positions = gf.embed(form(values), "pca").positions
    assert np.abs(positions / sizes[:3]) == pytest.approx(np.abs(left[:, :3]), abs=1e-4)


@pytest.mark.parametrize(
    ("method", "metric"), [("mds", "euclidean"), ("mds", "manhattan"), ("isomap", "euclidean")]
)
@pytest.mark.parametrize("rows", [300, 3100])
def test_one_huge_cell_leaves_the_other_rows_their_axes(method, metric, rows):
    values = normal(rows)
    values[0, 0] = 1e9
    layout = gf.embed(values, method, metric=metric)
    assert (layout.positions[1:, 1:].std(axis=0) > 1).all()
    kept = gf.score(values[1:], layout.positions[1:], ["trustworthiness"])["trustworthiness"].value
    assert kept > 0.75
    assert layout.transform(values[1:6]) == pytest.approx(layout.positions[1:6], abs=1e-3)


def test_a_wild_cell_lies_twenty_central_ranges_out():
    table, _ = three_groups(3000)
    low, high = table["b"].quantile([0.05, 0.95])
    table.loc[[5, 6, 7], "b"] = high + 21 * (high - low), high + 19 * (high - low), low - 21 * (high - low)
    table.loc[100:200, "b"] = np.nan
    table["rare"] = np.where(np.arange(3000) < 9, 1e6, 0)
    assert np.array_equal(wild_cells(gf.load(table)), [[5, 7], [1, 1]])
    assert not len(wild_cells(gf.load(table.to_numpy()))[0])


@pytest.mark.parametrize("method", COLUMN_READERS)
@pytest.mark.parametrize("rows", [60, 300])
def test_a_mistyped_cell_changes_only_its_own_row(method, rows, tmp_path):
    table, labels = three_groups(rows)
    clean = gf.embed(gf.load(table[1:], label=labels[1:]), method, dims=2)
    table.loc[0, "a"] = 1e6
    study = gf.compare(gf.load(table, label=labels), [method], criteria=["knn-accuracy"], dims=2)
    layout = gf.open(study.save(tmp_path / "study.h5").path).layouts[method]
    assert layout.positions[1:] == pytest.approx(clean.positions, abs=1e-8)
    assert layout.transform(table[:5]) == pytest.approx(layout.positions[:5])
    assert (list(layout.set_aside), layout.collapsed) == ([0], False)
    assert study.scores_of(method)["knn-accuracy"].value > 0.8


def test_a_class_that_is_marked_by_extreme_values_is_not_set_aside():
    table, _ = three_groups(500)
    table.loc[:3, "b"] += 1e4
    layout = gf.embed(gf.load(table, label=np.arange(500) < 4), "lda")
    assert layout.set_aside is None
    assert np.abs(layout.positions[:4, 0]).min() > np.abs(layout.positions[4:, 0]).max()
