import datetime

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from glyphfold.errors import InputError
from glyphfold.inputs import load, read_positions, stored_layouts

X = np.random.default_rng(0).normal(size=(30, 4))
Y = np.arange(30) % 3


def test_every_kind_of_frame_and_file_gives_the_same_data(trees, tmp_path, assert_same):
    trees["planted"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(trees.index * 7, "D")
    trees["alive"] = trees.index % 3 > 0
    trees.to_csv(tmp_path / "a.csv")
    trees.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    trees.to_feather(tmp_path / "a.feather")
    trees.set_index(trees.index * 3 + 0 * trees.seeds).to_parquet(tmp_path / "a.parquet")
    polars = pl.from_pandas(trees).with_columns(pl.col("species").cast(pl.Categorical))
    others = polars, pa.table(trees), trees.to_dict("records"), trees.to_dict("list"), trees.convert_dtypes()
    for source in (*tmp_path.iterdir(), *others):
        assert_same(load(source, label="species"), load(trees, label="species"))


def test_a_list_of_mixed_rows_is_typed_by_column(trees):
    data = load(trees.to_numpy().tolist(), label=5)
    np.testing.assert_array_equal(data.values, load(trees, label=5).values)


def test_a_column_of_vectors_is_spread_out():
    np.testing.assert_array_equal(load(pd.DataFrame({"vector": list(X), "y": Y}), label="y").values, X)


def test_a_loaded_data_set_is_returned_as_it_is():
    data = load(X)
    assert load(data) is data
    assert load(data, metric="cosine").metric == "cosine"
    with pytest.raises(InputError, match="already loaded"):
        load(data, label=Y)


def test_a_workbook_s_sheet_is_asked_for_only_if_several_hold_tables(trees, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["A survey"]}).to_excel(book, sheet_name="Notes", index=False)
        trees.to_excel(book, sheet_name="Trees", index=False)
    assert len(load(path)) == 60
    with pd.ExcelWriter(path, mode="a") as book:
        trees[:20].to_excel(book, sheet_name="Last year", index=False)
    with pytest.raises(InputError, match=r"Trees, Last year.*--key"):
        load(path)
    assert len(load(path, key="last year")) == 20


def test_a_workbook_s_columns_may_mix_numbers_dates_and_text(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["size", "day"],
        [1.234, datetime.date(1970, 1, 3)],
        ["2,5", "1970-01-04"],
        ["#N/A", datetime.datetime(1970, 1, 5, 12)],
        ["3,5", None],
    ):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    np.testing.assert_array_equal(
        load(tmp_path / "a.xlsx").values, [[1.234, 2], [2.5, 3], [np.nan, 4.5], [3.5, np.nan]]
    )


def test_a_class_in_merged_cells_holds_for_all_their_rows(trees, tmp_path, assert_same):
    trees.set_index(["species", trees.index]).to_excel(tmp_path / "a.xlsx")
    assert_same(load(tmp_path / "a.xlsx", label="species"), load(trees, label="species"))


def test_arrays_are_read_from_numpy_s_and_hdf5_files(tmp_path):
    np.save(tmp_path / "y.npy", Y)
    np.save(tmp_path / "x.npy", np.asfortranarray(X).astype(">f8"))
    np.savez(tmp_path / "a.npz", features=X, y=Y)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["run/features"], file["run/y"] = X, [str(label) for label in Y]
    for name, label in ("x.npy", tmp_path / "y.npy"), ("a.npz", "y"), ("a.h5", "y"):
        data = load(tmp_path / name, label=label)
        np.testing.assert_array_equal(data.values, X)
        assert (list(data.labels.codes), data.metric) == (list(Y), "euclidean")


def test_one_of_several_arrays_must_be_chosen(tmp_path):
    np.savez(tmp_path / "a.npz", train=X, test=X[:5])
    with pytest.raises(InputError, match=r"train, test.*--key"):
        load(tmp_path / "a.npz")
    assert len(load(tmp_path / "a.npz", key="test")) == 5


def test_sparse_input_stays_sparse(tmp_path):
    matrix = sparse.random(30, 5000, 0.01, "csc", random_state=0)
    sparse.save_npz(tmp_path / "a.npz", matrix)
    for source in (matrix, tmp_path / "a.npz", pd.DataFrame.sparse.from_spmatrix(matrix)):
        values = load(source, label=Y).values
        assert isinstance(values, sparse.csr_array)
        assert (values != matrix).nnz == 0


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata_is_the_same_in_memory_and_from_its_file(tmp_path, assert_same, form):
    obs = pd.DataFrame(
        {"type": pd.Categorical(["T", "B", None] * 10), "depth": pd.array(Y, "Int64")},
        [f"c{n}" for n in range(30)],
    )
    cells = anndata.AnnData(
        form(X), obs, pd.DataFrame(index=[*"abcd"]), obsm={"X_umap": X[:, :2], "X_pca": X}
    )
    cells.write_h5ad(tmp_path / "a.h5ad")
    for source in (cells, tmp_path / "a.h5ad"):
        data = load(source, label="type")
        assert_same(data, load(pd.DataFrame(X, columns=[*"abcd"]), label=["T", "B", None] * 10))
        assert (data.row_names[1], list(data.attributes["depth"]), data.metric) == (
            "c1",
            list(Y),
            "euclidean",
        )
        assert load(source, key="X_umap").values.shape == (30, 2)
        assert list(stored_layouts(source)) == ["X_umap"]
        np.testing.assert_array_equal(stored_layouts(source, ["X_pca"])["X_pca"], X[:, :3])
    assert stored_layouts(X) == {}


def test_a_file_is_never_made_to_run_code_or_read_another(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="Python objects"):
        load(tmp_path / "a.npy")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("X", (4, 4), "u1", external=[(tmp_path / "a.npy", 0, 16)])
    with pytest.raises(InputError, match="other files"):
        load(tmp_path / "a.h5")


def test_a_study_is_not_taken_for_data(inputs):
    with pytest.raises(InputError, match="is a study"):
        load(inputs.parent / "store" / "format-1.h5")


def test_a_damaged_or_absent_file_gets_a_message(trees, tmp_path):
    trees.to_parquet(tmp_path / "a.parquet")
    trees.to_excel(tmp_path / "a.xlsx")
    trees.to_csv(tmp_path / "a.csv.gz")
    np.save(tmp_path / "a.npy", X)
    np.savez(tmp_path / "a.npz", X)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["X"] = X
    for path in list(tmp_path.iterdir()):
        path.write_bytes(path.read_bytes()[:-200])
    for path in (*tmp_path.iterdir(), tmp_path / "absent.csv"):
        with pytest.raises(InputError, match=path.name):
            load(path)


@pytest.mark.parametrize(
    "source",
    [None, 3, object(), [], [[1, 2], [3]], np.ones((3, 0)), X + 1j, pd.DataFrame(), {"a": [1], "b": [1, 2]}],
)
def test_what_is_not_data_is_refused(source):
    with pytest.raises(InputError):
        load(source)


@pytest.mark.parametrize(
    "style", [{}, {"index": False}, {"header": False}, {"index": False, "header": False}]
)
@pytest.mark.parametrize("columns", [[0, 1], ["x", "y"], ["PC1", "PC2", "PC3"]])
def test_positions_are_read_with_or_without_header_and_index(written, style, columns):
    frame = pd.DataFrame(X[:, : len(columns)], columns=columns)
    np.testing.assert_array_equal(read_positions(written(frame.to_csv(**style)))[0], frame)


def test_positions_called_x_and_y_are_told_from_other_numbers():
    frame = pd.DataFrame({"cluster": Y, "x": X[:, 0], "y": X[:, 1]})
    np.testing.assert_array_equal(read_positions(frame)[0], X[:, :2])


def test_an_array_named_by_a_number_does_not_displace_that_column(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, **{"1": Y})
    np.testing.assert_array_equal(load(tmp_path / "a.npz").values, X)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_the_first_infinity_is_found_behind_gaps_and_sums_that_overflow(form):
    values = np.zeros((100_000, 4))
    values[:2, 0], values[5, 1] = 1e308, np.nan
    assert not load(form(values)).notes
    values[90_000, 0], values[80_000, 3] = np.inf, -np.inf
    data = load(form(values))
    assert data.notes == ("Infinite values are taken as gaps, the first in row 80000.",)
    assert list(data.gaps) == [1, 1, 0, 1]


@pytest.mark.filterwarnings("ignore:Stored array in format 3")
def test_a_structured_arrays_fields_keep_their_names_in_any_script(tmp_path):
    np.save(
        tmp_path / "a.npy", np.array([(1.5, 2.5), (3.5, 0.5), (0.1, 7)], [("длина", float), ("é", float)])
    )
    assert [column.name for column in load(tmp_path / "a.npy").columns] == ["длина", "é"]
