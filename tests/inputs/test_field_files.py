"""Small files in the shapes that other tools write, each with its right result."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import glyphfold as gf
from glyphfold.cli import app
from glyphfold.dataset import dense
from glyphfold.errors import InputError

TEXT_ORDER = sorted(map(str, range(12)))


@pytest.fixture(autouse=True)
def in_the_folder(inputs, monkeypatch):
    monkeypatch.chdir(inputs / "field")


@pytest.fixture(params=["python", "command line"])
def load(request, tmp_path):
    """Read a file by `gf.load`, or by a command that saves a study of it."""

    def by_command(source, **options):
        flags = [f"--{name}" + f"={value}" * (value is not True) for name, value in options.items()]
        study = tmp_path / f"{len(list(tmp_path.iterdir()))}.h5"
        method = "mds" if options.get("kind") == "distances" else "pca"
        result = CliRunner().invoke(app, ["embed", source, "-m", method, "-o", str(study), *flags])
        if result.exception:
            raise result.exception
        return gf.open(study).data

    return gf.load if request.param == "python" else by_command


def test_labels_and_a_layout_are_matched_by_barcode():
    data = gf.load("cells_by_genes.csv", label="cell_types_sorted.csv")
    assert gf.score(data, "barcode_xy.csv", "knn-accuracy")["knn-accuracy"].value == 1
    with pytest.raises(InputError, match=r"'GCGGCCGCAT-1'.*'GCGGCCGCAT'"):
        gf.score(data, "seurat_umap.csv", "knn-accuracy")


def test_qiime_s_metadata_labels_its_distances(load):
    data = load("qiime_dm.tsv", kind="distances", label="qiime_meta.tsv")
    assert list(data.labels.texts()) == list(np.loadtxt("qiime_truth.txt", str))
    with pytest.raises(InputError, match=r"'S05'.*'S05_b'"):
        load("qiime_dm.tsv", kind="distances", label="qiime_meta_oneoff.tsv")


def test_genes_by_cells_are_transposed_on_request(load, assert_same):
    with pytest.raises(InputError, match="--transpose"):
        load("genes_by_cells.csv", label="cell_types_sorted.csv")
    data = load("genes_by_cells.csv", label="cell_types_sorted.csv", transpose=True)
    expected = gf.load("cells_by_genes.csv", label="cell_types_sorted.csv")
    assert_same(data, expected)
    assert (data.values.shape, data.metric) == ((30, 80), expected.metric)
    assert list(data.row_names) == list(expected.row_names)


def test_the_projector_s_vocabulary_is_read_as_typed(load, inputs):
    words = (inputs / "field" / "projector_vocab.tsv").read_text().splitlines()
    assert {'"', ",", "#", "null"} <= set(words)
    assert list(load("projector_vectors.tsv", names="projector_vocab.tsv").row_names) == words


def test_the_projector_s_metadata_holds_no_feature(load):
    data = load("projector_vectors.tsv", metadata="projector_meta_multi.tsv", label="tree")
    assert (data.values.shape, len(data.labels.names), data.row_names[1]) == ((60, 8), 3, "w1")
    assert list(data.attributes["count"][:3]) == [0, 1, 2]


def test_probabilities_in_another_order_are_refused_until_their_classes_are_named(load):
    options = {"kind": "probabilities", "label": "classes_numbers.txt"}
    with pytest.raises(InputError, match=f"another order.*{','.join(TEXT_ORDER)}.*--classes"):
        load("proba_text_order.npy", **options)
    data = load("proba_text_order.npy", classes=",".join(TEXT_ORDER), **options)
    np.testing.assert_array_equal(data.predictions.codes, data.labels.codes)


@pytest.mark.parametrize("name", ["vector.parquet", "vector_string.csv", "vector.jsonl"])
def test_a_column_of_vectors_is_the_features(load, name):
    data = load(name, label="topic")
    directions = data.values / np.linalg.norm(data.values, axis=1, keepdims=True)
    np.testing.assert_allclose(directions, np.stack(pd.read_parquet("vector.parquet").embedding), atol=1e-4)
    assert (data.metric, data.named, len(data.labels.names)) == ("cosine", False, 3)
    assert {"text", "stars", "n_tokens"} <= set(data.attributes)


def test_a_null_vector_is_a_row_of_gaps(load):
    data = load("vector_null.parquet", label="topic")
    (row,) = np.flatnonzero(np.isnan(data.values).any(axis=1))
    assert (data.values.shape, list(data.gaps)) == ((60, 8), [1] * 8)
    assert f"a row of gaps: row {row}." in data.summary()


def test_word_vectors_are_named_by_their_words(load):
    word2vec, glove = load("word2vec.vec"), load("glove.txt")
    np.testing.assert_array_equal(word2vec.values, glove.values)
    assert (glove.values.shape, glove.gaps.sum(), glove.metric) == ((60, 8), 0, "cosine")
    assert (word2vec.row_names[0], glove.row_names[8]) == ("bal", '"')


@pytest.mark.parametrize("name", ["tenx", "tenx/matrix.mtx"])
def test_a_10x_folder_is_cells_by_genes(load, name):
    data, expected = load(name), gf.load("cells_by_genes.csv")
    assert (data.values.nnz, data.columns) == (889, expected.columns)
    np.testing.assert_array_equal(dense(data.values), expected.values)
    assert list(data.row_names) == list(expected.row_names)


def test_libsvm_and_orange_declare_their_labels(load):
    data = load("sparse.libsvm")
    assert (len(data), data.values.nnz, data.labels.names) == (60, 300, ("0", "1", "2"))
    for data in (load("orange.tab", label="tree"), load("orange.tab")):
        assert (data.values.shape, data.labels.names) == ((60, 4), ("ash", "elm", "oak"))


@pytest.mark.parametrize("name", ["phylip_square.dist", "molten.tsv", "lower.csv"])
def test_distances_in_any_form_need_their_kind(load, name):
    data = load(name, kind="distances")
    np.testing.assert_allclose(data.values, np.load("distances_truth.npy"), atol=1e-4)
    assert list(data.row_names) == [f"S{number:02}" for number in range(1, 25)]
    with pytest.raises(InputError, match="--kind distances"):
        load(name)


def test_a_wild_cell_can_be_found_by_its_line(load):
    data = load("outlier.csv", label="tree")
    assert (data.metric, data.where(data.column("marker").argmax())) == ("robust", "line 19")


def test_a_patient_s_identifier_groups_the_visits(load):
    data = load("visits.csv", label="arm")
    assert (data.groups.name, list(data.groups.counts), len(data.columns)) == ("patient_id", [10] * 40, 6)
    assert load("visits.csv", label="arm", group="none").groups is None
