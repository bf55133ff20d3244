"""Formats of other tools, written as those tools write them."""

import gzip
import json
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

from glyphfold.dataset import dense
from glyphfold.errors import InputError
from glyphfold.inputs import load

X = np.random.default_rng(0).normal(size=(12, 6)).round(3)
FRAME = pd.DataFrame(X, columns=[*"abcdef"]).assign(kind=["x", "y"] * 6)


def test_json_lines_may_be_packed_nested_and_uneven(tmp_path):
    records = [{"vec": v.tolist(), "meta": {"kind": "xé"[row % 2]}} for row, v in enumerate(X)]
    del records[3]["meta"]
    text = "\ufeff" + "\r\n".join(map(json.dumps, records)).replace("\n", "\n\r\n", 1)
    (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode()))
    data = load(tmp_path / "a.gz", label="meta.kind")
    np.testing.assert_array_equal(data.values, X)
    assert (list(data.labels.texts()[:4]), data.where(1)) == (["x", "é", "x", ""], "line 3")


def test_json_lines_whose_field_changes_type_are_refused(written):
    with pytest.raises(InputError, match="one type"):
        load(written(['{"a": 1}', '{"a": "x"}']))


def test_hugging_face_s_class_labels_keep_their_names(tmp_path):
    features = {"label": {"names": ["world", "sports", "art"], "_type": "ClassLabel"}}
    pictures = [{"bytes": b"\x89PNG", "path": None}] * 12
    table = pa.table({"vec": list(X), "label": [0, 1, 2, -1] * 3, "image": pictures})
    table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    pq.write_table(table, tmp_path / "a.parquet")
    (tmp_path / "saved").mkdir()
    with pa.ipc.new_stream(
        stream := tmp_path / "saved" / "data-00000-of-00001.arrow", table.schema
    ) as writer:
        writer.write_table(table, 5)
    for source, sample in (
        (tmp_path / "a.parquet", None),
        (tmp_path / "a.parquet", 6),
        (stream, None),
        (stream.parent, None),
    ):
        data = load(source, label="label", sample=sample)
        assert (data.labels.names, list(data.labels.codes)) == (("world", "sports", "art"), [0, 1, 2, -1] * 3)
        assert "image.bytes" not in data.attributes


def test_a_parquet_folder_gives_the_rows_that_pyarrow_gives(tmp_path):
    for name, rows in {
        "a.parquet": FRAME[:4],
        "b.parq": FRAME[4:8],
        "c": FRAME[8:],
        "_temporary/0/a.parquet": FRAME,
        ".a.crc": FRAME,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        rows.to_parquet(tmp_path / name, index=False)
    (tmp_path / "_SUCCESS").touch()
    np.testing.assert_array_equal(
        load(tmp_path, "kind").values, pq.read_table(tmp_path).to_pandas().iloc[:, :6]
    )
    (tmp_path / "README.md").write_text("About the data")
    assert len(load(tmp_path)) == 12
    (tmp_path / "d.parquet").write_text("cut short")
    with pytest.raises(InputError, match="cannot be read"):
        load(tmp_path)


@pytest.mark.parametrize("sample", [None, 6])
def test_a_column_in_the_names_of_folders_is_read(tmp_path, sample):
    FRAME.assign(kind=["x/1", "y"] * 6).to_parquet(tmp_path, partition_cols=["kind"])
    data = load(tmp_path, label="kind", sample=sample)
    assert list(data.labels.texts()) == ["x/1"] * 6 + ["y"] * 6


@pytest.mark.parametrize("lacking", ["a", "kind"])
@pytest.mark.parametrize("part", [0, 1])
def test_a_part_that_lacks_a_column_has_gaps_there(tmp_path, lacking, part):
    for at, rows in enumerate((FRAME[:6], FRAME[6:])):
        rows.drop(columns=[lacking] * (at == part)).to_parquet(tmp_path / f"{at}.parquet", index=False)
    whole, sampled = load(tmp_path, "kind"), load(tmp_path, "kind", sample=8)
    assert whole.gaps.sum() + (whole.labels.codes < 0).sum() == 6
    np.testing.assert_array_equal(np.concatenate([read() for read in sampled.parts]), whole.values)
    np.testing.assert_array_equal(sampled.labels.codes, whole.labels.codes)


def test_some_columns_of_a_table_whose_index_was_stored(tmp_path):
    FRAME.set_index(FRAME.index.map("r{}".format)).to_parquet(tmp_path / "a.parquet")
    np.testing.assert_array_equal(
        load(pq.read_table(tmp_path / "a.parquet", columns=["a", "b"])).values, X[:, :2]
    )


@pytest.mark.parametrize("matrix", [X, sparse.coo_array(X * (X > 0)), sparse.coo_array((X > 0).astype(int))])
def test_a_lone_matrix_market_file_is_read_as_it_stands(tmp_path, matrix):
    io.mmwrite(tmp_path / "a.mtx", matrix, comment="12 rows")
    np.testing.assert_array_equal(dense(load(tmp_path / "a.mtx").values), dense(matrix))
    np.testing.assert_array_equal(dense(load(tmp_path / "a.mtx", transpose=True).values), dense(matrix).T)


@pytest.mark.parametrize(
    "style", [{}, {"zero_based": False, "comment": "made here"}, {"query_id": np.arange(12)}]
)
def test_libsvm_as_scikit_learn_writes_it(tmp_path, style):
    values = X * (X > 0) * (np.arange(12) > 0)[:, None]
    values[1] = 1
    dump_svmlight_file(values, [1, -1] * 6, str(tmp_path / "a"), **style)
    data = load(tmp_path / "a")
    np.testing.assert_allclose(dense(data.values), values)
    assert list(data.labels.texts()) == ["1", "-1"] * 6


@pytest.mark.parametrize("size", [[], ["12 6"]])
@pytest.mark.parametrize("end", ["", " ", "\r", "\n "])
def test_a_word_is_any_text_before_its_numbers(written, size, end):
    words = [
        ",",
        '"',
        "#",
        "null",
        "1990",
        "-",
        ". . .",
        "at name@x.org",
        "é\u00a0\u2028",
        "3.5",
        "a,b",
        "</s>",
    ]
    data = load(
        written([*size, *(f"{word} {' '.join(map(str, v))}{end}" for word, v in zip(words, X, strict=True))])
    )
    np.testing.assert_allclose(data.values, X, atol=1e-6)
    assert [name[:1] if "é" in name else name for name in data.row_names] == [
        w[:1] if "é" in w else w for w in words
    ]


def test_a_word_vector_that_is_cut_short_is_refused(written):
    lines = [f"w{row} {' '.join(map(str, v))}" for row, v in enumerate(X)]
    for content, message in (["12 6", *lines[:-1]], "declares 12"), ([*lines, "last 0.5"], "line 13"):
        with pytest.raises(InputError, match=message):
            load(written(content))


def test_a_table_of_spaces_with_its_class_first_is_no_list_of_words(written):
    data = load(written(FRAME[["kind", *"abcdef"]].to_csv(sep=" ", header=False, index=False)), label=1)
    assert (data.labels.names, data.metric) == (("x", "y"), "robust")


@pytest.mark.parametrize("separator", ["\t", ","])
def test_orange_s_types_and_roles_are_followed(written, separator):
    lines = ["size|legs|kind|name|cost", "continuous|0 2 4|discrete|string|c", "||class|meta|ignore"]
    lines += [f"{row / 7:.2f}|{row % 3 * 2}|{'xy'[row % 2]}|beast {row}|{row % 4}" for row in range(12)]
    data = load(written([line.replace("|", separator) for line in lines]))
    assert [(column.name, column.nominal) for column in data.columns] == [("size", False), ("legs", True)]
    assert (data.labels.names, set(data.attributes), data.where(0)) == (
        ("x", "y"),
        {"name", "cost"},
        "line 4",
    )


@pytest.mark.parametrize("title", ["#SampleID", "sample-id", "id", "sample name"])
def test_qiime_s_comments_and_types(written, title):
    lines = [
        "# about the study",
        f"{title}\tsubject\tph",
        "#q2:types\tcategorical\tnumeric",
        "#q2:missing\t\tblank",
    ]
    lines += [f"s{row}\t{row % 3}\t{row / 2}" for row in range(12)][::-1]
    lines.insert(7, "#s99\t1\t7")
    data = load(FRAME.set_axis(FRAME.index.map("s{}".format)), metadata=written(lines))
    assert (data.attributes["subject"].names, list(data.attributes["ph"][:2])) == (("0", "1", "2"), [0, 0.5])


def test_a_feature_table_that_biom_wrote(written):
    lines = ["# Constructed from biom file", "#OTU ID\tS1\tS2\tS3\ttaxonomy"]
    lines += [f"{row + 100}\t{row}.0\t1.0\t{row % 2}.0\tk__Bacteria; g__{row}" for row in range(9)]
    data = load(written(lines), transpose=True)
    assert (list(data.row_names), data.values.shape, data.columns[0].name) == (
        ["S1", "S2", "S3"],
        (3, 9),
        "100",
    )


def test_a_transposed_table_may_hold_categories(trees, written, assert_same):
    trees.index = trees.index.map("t{}".format)
    for source in trees.T, written(trees.T.to_csv()):
        assert_same(load(source, label="species", transpose=True), load(trees, label="species"))


@pytest.mark.parametrize(
    "content",
    [
        "%%MatrixMarket matrix coordinate real general\n9000000 9000000 1\n1 1 1\n",
        "%%MatrixMarket matrix coordinate real general\n5 5 900000000000\n1 1 1\n",
        "%%MatrixMarket matrix array real general\n900000 900000\n1\n",
        "%%MatrixMarket matrix coordinate real general\n5 5 3\n1 1 1\n",
        "%%MatrixMarket matrix  sideways real general\n5 5 1\n1 1 1\n",
        '{"a": 1}\n{"a": "%s"}\n' % ("x" * 1_000_000),
        "1 1:1 900000000:1\n0 2:1\n",
        "1 1:1 90000000000000:1\n0 2:1\n",
        "900000000 2\na 1 2\nb 3 4\n",
    ],
    ids=range(9),
)
def test_a_size_past_the_limits_or_the_contents_is_refused(written, content):
    with pytest.raises(InputError, match=r"limit|memory|at most|declares|whole"):
        load(written(content))


def test_an_hdf5_file_that_is_locked_or_needs_a_filter_says_so(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        dataset = file.create_dataset(
            "X", (4, 4), "f4", chunks=(4, 4), compression=32015, allow_unknown_filter=True
        )
        dataset.id.write_direct_chunk((0, 0), b"packed")
    with pytest.raises(InputError, match="filter that is not installed"):
        load(tmp_path / "a.h5")
    script = "import h5py, sys; file = h5py.File(sys.argv[1], 'a'); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "a.h5"], stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        with pytest.raises(InputError, match="locked"):
            load(tmp_path / "a.h5")


def test_libsvm_may_give_several_labels_and_a_time_is_no_entry(written):
    assert load(written(["1,2 1:1 3:1", "0 2:1", "1,2 1:2"])).labels.names == ("0", "1,2")
    assert load(written(["7.5 12:30", "2.5 13:45", "3.1 09:10"])).values.shape == (3, 2)


def test_json_lines_may_hold_nan_as_python_writes_it(written):
    records = [{"vec": [np.nan, -np.inf, *v], "text": 'a "NaN" \\'} for v in X.tolist()]
    data = load(written(map(json.dumps, records)), label="text")
    assert (list(data.gaps), data.labels.names) == ([12, 12, *[0] * 6], ('a "NaN" \\',))


def test_an_arrow_stream_in_memory(assert_same):
    assert_same(load(pa.table(FRAME).to_reader(), label="kind"), load(FRAME, label="kind"))


@pytest.mark.parametrize(
    "top", ["Iris\n\na\tb\tkind\nc\tc\td\n\t\tclass\n", "a\tb\tkind\n\t\t\n\t\tclass\n", "C#a\tb\tcD#kind\n"]
)
def test_orange_s_other_headers(written, assert_same, top):
    rows = FRAME[["a", "b", "kind"]]
    assert_same(
        load(written(top + rows.to_csv(sep="\t", header=False, index=False))), load(rows, label="kind")
    )


@pytest.mark.parametrize("types", ["c\tcontinous\td", "c\tc"])
def test_a_damaged_line_of_orange_s_types_is_refused(written, types):
    with pytest.raises(InputError, match=r"Line 2 .* Orange's types"):
        load(written(["a\tb\tkind", types, "\t\tclass", "1.5\t2.5\tx", "2.5\t0.5\ty"]))


def test_a_loom_file_whose_values_were_never_written_is_refused(tmp_path):
    with h5py.File(tmp_path / "a.loom", "w") as file:
        file.create_dataset("matrix", (30_000, 50_000_000), "f4", chunks=(64, 64))
        file.create_group("row_attrs"), file.create_group("col_attrs")
    with pytest.raises(InputError, match="never written"):
        load(tmp_path / "a.loom")


def test_a_hugging_face_data_set_in_memory():
    datasets = pytest.importorskip("datasets")
    rows = datasets.Dataset.from_dict({"vec": X.tolist(), "kind": [-1, 0, 1] * 4})
    rows = rows.cast_column("kind", datasets.ClassLabel(names=["no", "yes"])).select(range(11, -1, -1))
    for data in load(rows, label="kind"), load(rows["vec"], label=rows["kind"]):
        np.testing.assert_array_equal(data.values, X[::-1])
        assert list(data.labels.texts()) == ["yes", "no", ""] * 4
    for source in datasets.DatasetDict(train=rows), rows.to_iterable_dataset():
        with pytest.raises(InputError, match="one split"):
            load(source)


def test_a_table_with_a_class_called_c_is_not_orange_s(written):
    rows = FRAME.assign(kind=["c", "d"] * 6, text="a long text " * 12_000)
    assert load(written(rows.to_csv(index=False)), label="kind").values.shape == (12, 6)
