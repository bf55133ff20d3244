import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import glyphfold as gf
from glyphfold.errors import InputError
from glyphfold.inputs import conform, load

X = np.random.default_rng(0).normal(size=(20, 3))


def test_columns_are_matched_by_name_in_any_order_and_case(trees):
    like = load(trees, label="species")
    new = conform(trees.iloc[40:, ::-1].rename(columns=str.upper).assign(extra=1.5), like)
    assert (new.columns, new.metric, new.labels) == (like.columns, "robust", None)
    np.testing.assert_array_equal(new.values, like.values[40:])


def test_a_missing_column_is_named(trees):
    with pytest.raises(InputError, match="lacks the column 'seeds'"):
        conform(trees.drop(columns="seeds"), load(trees))


def test_a_single_row_is_typed_as_the_original_is(trees, written):
    like, row = load(trees, label="species"), trees.iloc[0]
    forms = trees[:1], row, row.to_dict(), list(row)[:4], like.values[0], load(trees[:1], label="species")
    files = written(trees[:1].to_csv(), "a.csv"), written("12.0,40.6,2422,forêt", "b.csv")
    for source in (*forms, *files):
        np.testing.assert_array_equal(conform(source, like).values, like.values[:1])


def test_a_new_category_is_minus_one_and_a_gap_is_a_gap(trees):
    like = load(trees.assign(zip=[10, 20, 30] * 20), label="species", nominal="zip")
    new = conform(trees[:3].assign(région=["Marais", None, " CÔTE"], zip=[30.0, 40.0, None]), like)
    np.testing.assert_array_equal(new.values[:, 3:], [[-1, 2], [np.nan, -1], [0, np.nan]])
    assert "'Marais'" in new.summary()


def test_rows_keep_their_names(inputs, written):
    lines = (inputs / "trees-with-ids.csv").read_text("utf-8").splitlines()
    like = load(inputs / "trees-with-ids.csv", label="species")
    assert list(conform(written([lines[0], lines[8]]), like, label="species").row_names) == ["T-007"]
    assert conform(written(lines), load(inputs / "trees.csv", label="species")).row_names[7] == "T-007"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame, np.ndarray.tolist])
def test_a_bare_array_is_matched_by_position(form):
    for like in (load(X), load(pd.DataFrame(X, columns=[*"abc"])), load(pd.DataFrame(X))):
        assert abs(conform(form(X[:4]), like).values - X[:4]).max() == 0
        with pytest.raises(InputError, match=r"2 columns, and need 3|lacks"):
            conform(form(X[:4, :2]), like)


@pytest.mark.parametrize("label_at", [0, 4])
def test_a_file_without_a_header_may_have_its_label_or_not(trees, written, label_at):
    trees.insert(label_at, "species", trees.pop("species"))
    like = load(written(trees.to_csv(index=False, header=False)), label=label_at + 1)
    for new in (trees, trees.drop(columns="species")):
        path = written(new[:9].to_csv(index=False, header=False))
        np.testing.assert_array_equal(conform(path, like).values, like.values[:9])
    frame = trees.set_axis(pd.RangeIndex(5), axis=1)
    like = load(frame, label=label_at)
    for new in (frame, frame.drop(columns=label_at), frame.drop(columns=label_at).to_numpy()):
        np.testing.assert_array_equal(conform(new, like).values, like.values)


def test_new_rows_of_a_kernel_are_set_against_the_original_rows(written):
    like, new = load(X @ X.T, kind="kernel"), X[:2] @ X.T
    for source in (new, written(pd.DataFrame(new, ["p", "q"]).to_csv())):
        np.testing.assert_array_equal(conform(source, like).values, new)
    with pytest.raises(InputError, match="each of the 20 original rows"):
        conform(new[:, :5], like)


def test_probabilities_beside_features_are_carried(trees):
    voted = trees.assign(p_pine=0.5, p_oak=0.3, p_birch=0.2)
    like = load(voted, label="species", probabilities=["p_oak", "p_pine", "p_birch"])
    np.testing.assert_allclose(conform(voted[:2], like).probabilities, [[0.3, 0.5, 0.2]] * 2)
    assert conform(trees[:2], like).probabilities is None


def test_new_probabilities_are_checked(inputs):
    like = load(inputs / "forest-votes.csv", kind="probabilities", label="truth")
    assert conform([0.1, 0.2, 0.3, 0.4], like).probabilities.shape == (1, 4)
    with pytest.raises(InputError, match="sum to 2"):
        conform([0.5] * 4, like)


def test_numbers_may_come_as_pandas_categories_of_text():
    like = load(pd.DataFrame({"a": [1.5, 2.5, 4.0], "b": [0.5, 7.5, 1.5]}))
    new = pd.DataFrame({"a": pd.Categorical(["1 kg", "2 kg"]), "b": [1.5, 2.5]})
    np.testing.assert_array_equal(conform(new, like).values, [[1, 1.5], [2, 2.5]])


@pytest.mark.parametrize("zero_based", [True, False])
def test_a_libsvm_file_may_lack_its_columns_of_zeros(tmp_path, zero_based):
    new = X * [0, 1, 0]
    for name, rows in ("old", X), ("new", new):
        dump_svmlight_file(rows, np.arange(20) % 2, str(tmp_path / name), zero_based=zero_based)
    np.testing.assert_allclose(conform(tmp_path / "new", load(tmp_path / "old")).values.toarray(), new)
    np.testing.assert_allclose(conform(tmp_path / "old", load(X)).values.toarray(), X)


def test_an_anndata_is_placed_from_the_matrix_that_was_laid_out(tmp_path):
    cells = anndata.AnnData(X, layers={"scaled": 2 * X}, obsm={"X_pca": X[:, ::-1] + 1})
    for key, expected in ("scaled", 2 * X), ("X_pca", X[:, ::-1] + 1):
        gf.compare(cells, ["pca"], key=key, criteria=[]).save(tmp_path / f"{key}.h5")
        np.testing.assert_array_equal(conform(cells, gf.open(tmp_path / f"{key}.h5").data).values, expected)
