"""A column of vectors, in each form that tools write one."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import glyphfold as gf
from glyphfold.dataset import Categories, Column, Dataset
from glyphfold.errors import InputError
from glyphfold.inputs import conform, load

V = np.random.default_rng(0).normal(size=(12, 6)).round(3)
WHOLE = (V * 20).round()
TOPICS = ["a", "b", "c"] * 4


def frame(vectors, **more):
    return pd.DataFrame({"topic": TOPICS, "stars": np.arange(12) % 5, "vec": list(vectors), **more})


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i8"])
@pytest.mark.parametrize("form", ["list", "large", "fixed", "tensor", "nested"])
def test_arrow_lists_and_tensors_of_any_number_type(tmp_path, dtype, form):
    values, item = WHOLE.astype(dtype), pa.from_numpy_dtype(dtype)
    fixed = pa.FixedSizeListArray.from_arrays(values.ravel(), 6)
    column = {
        "list": lambda: fixed.cast(pa.list_(item)),
        "large": lambda: fixed.cast(pa.large_list(item)),
        "fixed": lambda: fixed,
        "tensor": lambda: pa.FixedShapeTensorArray.from_numpy_ndarray(values.reshape(12, 2, 3)),
        "nested": lambda: pa.FixedSizeListArray.from_arrays(fixed, 1),
    }[form]()
    table = pa.table({"topic": TOPICS, "vec": column})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=5)
    for source, rows in (table, WHOLE), (table[3:], WHOLE[3:]), (tmp_path / "a.parquet", WHOLE):
        data = load(source, label="topic")
        np.testing.assert_array_equal(data.values, rows)
        assert data.values.dtype == (np.float64 if dtype.endswith("8") else np.float32)


@pytest.mark.parametrize(
    "write",
    [
        str,
        repr,
        lambda v: str(v.tolist()),
        lambda v: json.dumps(v.tolist(), separators=(",", ":")),
        lambda v: str(list(v.astype("f4"))),
        lambda v: repr(v.astype("f4")),
        lambda v: str(tuple(v.tolist())),
        lambda v: str(v[None]),
        lambda v: f"tensor({v.tolist()}, device='cuda:0')",
        lambda v: "{" + ",".join(map(str, v)) + "}",
    ],
)
@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_vectors_as_text_in_a_cell(written, write, separator):
    cells = [None, *map(write, V[1:])]
    data = load(written(frame(cells).to_csv(sep=separator, index=False)), label="topic")
    np.testing.assert_allclose(data.values, [[np.nan] * 6, *V[1:]], atol=1e-6)
    assert (data.metric, list(data.attributes)) == ("cosine", ["stars"])
    assert "a row of gaps: line 2." in data.summary()


def test_a_vector_that_numpy_printed_over_hundreds_of_lines(written):
    wide = np.random.default_rng(0).normal(size=(12, 1000))
    data = load(written(frame(wide).to_csv()), label="topic")
    np.testing.assert_allclose(data.values, wide, atol=1e-7)


@pytest.mark.parametrize("first", [0, 7])
def test_a_vector_that_numpy_shortened_is_refused_with_its_row(written, first):
    cells = [str(v.tolist() if row < first else v) for row, v in enumerate(np.ones((12, 1001)) / 3)]
    with pytest.raises(InputError, match=rf"row {first} \(line {first + 2}\).*'\.\.\.'"):
        load(written(frame(cells).to_csv(index=False).replace("\n ", " ")))


@pytest.mark.parametrize("row", [0, 7])
@pytest.mark.parametrize("length", [0, 5])
def test_a_vector_of_another_length_is_refused_with_its_row(written, row, length):
    vectors = frame(v[: length if at == row else 6].tolist() for at, v in enumerate(V))
    lines = written(vectors.to_json(orient="records", lines=True), "a.jsonl")
    for source in (vectors, written(vectors.to_csv(index=False)), lines):
        with pytest.raises(InputError, match=f"row {row} .*(has {length} numbers|'\\[\\]')"):
            load(source)


def test_frames_series_and_lines_of_vectors(written):
    mixed = [v.astype("f4" if row % 2 else "f8")[None] for row, v in enumerate(V)]
    arrays = written([json.dumps(v.tolist()) for v in V], "a.jsonl")
    for source in (
        frame(V),
        frame(V).vec,
        frame(mixed),
        pl.DataFrame({"vec": V}),
        frame(V.astype(str).tolist()),
        arrays,
    ):
        np.testing.assert_allclose(load(source).values, V, atol=1e-6)


def test_key_picks_among_several_and_tokens_are_no_vectors():
    tokens = [list(range(2 + row % 4)) for row in range(12)]
    assert load(frame(V, tokens=tokens)).values.shape == (12, 6)
    both = frame(V, small=list(V[:, :2]))
    with pytest.raises(InputError, match=r"vec, small.*--key"):
        load(both)
    assert [load(both, **how).values.shape[1] for how in ({"key": "small"}, {"ignore": "small"})] == [2, 6]
    for key, message in ("vecs", "Did you mean 'vec'"), ("stars", "holds none"):
        with pytest.raises(InputError, match=message):
            load(both, key=key)


@pytest.mark.parametrize("cells", [["[0, 5]", "[5, 9]"], ["(1,234,567)", "(2,000)"], ["[1] a", "[2] b"]])
def test_intervals_and_amounts_in_brackets_are_no_vectors(cells):
    assert load(frame(cells * 6)).metric == "robust"


def test_a_column_of_probabilities_is_not_taken_for_the_features():
    data = load(frame(V, p=list(np.eye(3)[np.arange(12) % 3])), label="topic", probabilities="p")
    assert (data.values.shape, list(data.predictions.texts())) == ((12, 6), TOPICS)


def test_other_columns_are_kept_as_written(written):
    more = {"zip": ["007", "010"] * 6, "version": ["1.1", "1.10"] * 6, "case": ["a", "A"] * 6}
    data = load(written(frame(V, **more).to_csv(index=False)))
    assert all(isinstance(data.attributes[name], Categories) for name in more)
    assert {name: list(data.attributes[name].texts()) for name in more} == more


def test_new_rows_may_hold_their_vectors_under_any_name():
    layout = gf.embed(load(frame(V), label="topic"), "pca")
    for new in frame(V), frame(V).rename(columns={"vec": "other"}), V:
        np.testing.assert_allclose(layout.transform(new), layout.positions, atol=1e-6)


def test_a_study_that_has_vectors_among_other_features_still_reads_new_rows():
    columns = (Column("stars"), *(Column(f"vec {at}") for at in range(1, 7)))
    values = np.column_stack([np.arange(12) % 5, V])
    np.testing.assert_array_equal(conform(frame(V), Dataset(values, columns, named=True)).values, values)


def test_sampled_vectors_keep_the_metadata_of_every_row(tmp_path):
    frame(V, text=[f"note {row}" for row in range(12)]).to_parquet(tmp_path / "a.parquet", row_group_size=5)
    data = load(tmp_path / "a.parquet", label="topic", sample=6)
    np.testing.assert_array_equal(data.values, V[data.sample])
    np.testing.assert_array_equal(np.concatenate([part() for part in data.parts]), V)
    assert (data.metric, data.attributes["text"][11], len(data.attributes["stars"])) == (
        "cosine",
        "note 11",
        12,
    )


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1)])
def test_a_csv_file_whose_only_numbers_are_its_index(written, rows):
    data = load(written(frame(V.tolist()).drop(columns="stars")[rows].to_csv()), label="topic")
    np.testing.assert_array_equal(data.values, V[rows])


def test_one_new_row_as_a_dict_or_a_line_of_json(written):
    like, row = load(frame(V)), {"topic": "a", "vec": V[0].tolist()}
    for source in row, written([json.dumps(row)], "new.jsonl"):
        np.testing.assert_array_equal(conform(source, like).values, V[:1])
