import json
import pickle
import tempfile
import tracemalloc
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from tests.store.studies import assert_same, full, plain

from glyphfold import store
from glyphfold.dataset import Categories, Column, Dataset
from glyphfold.results import Layout, Results, Score


def again(results, path):
    store.save(results, path)
    return store.read(path)


def test_every_field_comes_back(tmp_path):
    opened = again(full(), tmp_path / "a.h5")
    assert_same(full(), opened)
    assert_same(full(), again(opened, tmp_path / "b.h5"))
    assert_same(full(), pickle.loads(pickle.dumps(opened)))


def test_sparse_values_stay_sparse(tmp_path):
    values = scipy.sparse.random_array((30, 3), density=0.3, format="csr", rng=0)
    values.data[0] = np.nan
    results = Results(replace(plain(rows=30).data, values=values))
    store.save(results, tmp_path / "a.h5")
    assert_same(results, again(results, tmp_path / "a.h5"))


def test_data_larger_than_memory_keeps_its_sample(tmp_path):
    results = plain("pca")
    rows = np.arange(0, 50, 5)
    results.data = replace(results.data, values=results.data.values[rows], sample=rows, total_rows=50)
    assert_same(results, again(results, tmp_path / "a.h5"))


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    names=st.lists(st.text(st.characters()), min_size=3, max_size=3, unique=True),
    values=arrays(st.sampled_from([np.float32, np.float64]), (3, 3)),
    figure=st.floats(),
)
def test_any_names_and_numbers_come_back(names, values, figure):
    strings = np.array(names, dtype=object)
    data = Dataset(
        values,
        tuple(Column(name, tuple(names)) for name in names),
        labels=Categories(names[0], np.arange(3), tuple(names)),
        row_names=strings,
        attributes=dict.fromkeys(names, strings),
    )
    layouts = {name: Layout(name, values.T, model=dict.fromkeys(names, values[0])) for name in names}
    scores = [Score(n, n, figure, per_class={n: figure}, per_point=values[:, 0]) for n in names]
    with tempfile.TemporaryDirectory() as folder:
        results = Results(data, layouts, scores)
        assert_same(results, again(results, Path(folder, "a.h5")))


def test_the_manifest_is_strict_json_with_versions(tmp_path):
    store.save(full(), tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5") as file:
        manifest = json.loads(file["manifest"][()], parse_constant=pytest.fail)
        assert file.attrs["format_version"] == store.FORMAT_VERSION
    assert manifest["versions"]["numpy"] == np.__version__


def test_scores_of_sampled_rows_fill_neither_the_file_nor_memory(tmp_path):
    rows = 200_000
    few = np.full(rows, np.nan)
    few[::400] = 0.25
    data = Dataset(np.zeros((rows, 1), np.float32), (Column("x"),))
    scores = [Score("original", str(i), per_point=few + i) for i in range(20)]
    store.save(Results(data, scores=scores), tmp_path / "a.h5")
    assert (tmp_path / "a.h5").stat().st_size < few.nbytes

    tracemalloc.start()
    opened = store.read(tmp_path / "a.h5")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < few.nbytes
    assert_same(scores, opened.scores)
    assert_same(few, replace(opened.scores[0], note="changed").per_point)


@pytest.mark.parametrize(("last", "kind"), [("木🌲", "U"), ("ends\0", "O"), ("long" * 99, "O")])
def test_many_short_names_come_back_as_letters_and_others_as_strings(tmp_path, last, kind):
    results = plain(rows=100_000)
    results.data = replace(results.data, row_names=np.array([*map(str, range(99_999)), last], dtype=object))
    opened = again(results, tmp_path / "a.h5")
    assert opened.data.row_names.dtype.kind == kind
    assert_same(results, again(opened, tmp_path / "b.h5"))
