import os
import pickle
import subprocess
import sys

import anndata
import cloudpickle
import dask.array
import dask.dataframe
import distributed
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import glyphfold as gf
from glyphfold.dataset import dense
from glyphfold.errors import InputError
from glyphfold.inputs import blocks, load, sampling

X = np.random.default_rng(0).normal(size=(3000, 4))
Y = np.repeat([0, 1, 2], [2397, 600, 3])


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 10_000)


def check(data, whole):
    parts = pickle.loads(pickle.dumps(data.parts))
    assert (len(data), len(data.sample), data.columns) == (3000, 300, whole.columns)
    assert len(parts) > 2
    np.testing.assert_array_equal(dense(data.values), whole.values[data.sample])
    np.testing.assert_array_equal(np.concatenate([dense(part()) for part in parts]), whole.values)
    np.testing.assert_array_equal(np.concatenate([dense(part()) for part in parts[::-1]][::-1]), whole.values)
    np.testing.assert_array_equal(data.labels.codes, Y)
    np.testing.assert_allclose(data.resident().labels.counts, [238, 59, 3], atol=1)


def test_arrays_and_h5ad_are_sampled_by_class_and_read_again_in_blocks(tmp_path):
    np.save(tmp_path / "rows.npy", X)
    np.save(tmp_path / "columns.npy", np.asfortranarray(X))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["X"] = X
    anndata.AnnData(sparse.csr_matrix(X)).write_h5ad(tmp_path / "a.h5ad")
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    for source in (*tmp_path.iterdir(), mapped, X, dask.array.from_array(X, 700)):
        check(
            load(source, label=Y, sample=300),
            load(source, label=Y) if not str(source).endswith(".h5ad") else load(pd.DataFrame(X)),
        )


def test_a_label_may_be_a_column_of_a_large_array(tmp_path):
    np.save(tmp_path / "a.npy", np.column_stack([Y, X]))
    check(load(tmp_path / "a.npy", label=1, sample=300), load(tmp_path / "a.npy", label=1))


def test_mixed_tables_have_the_same_codes_in_every_block(tmp_path):
    frame = pd.DataFrame(X, columns=[*"abcd"]).assign(n=range(3000), soil=np.repeat([*"zyx"], 1000), y=Y)
    frame.loc[5, "a"] = np.inf
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=1100)
    partitioned = dask.dataframe.from_pandas(frame, 4)
    partitioned.to_parquet(tmp_path / "folder")
    for source in (*tmp_path.iterdir(), partitioned):
        check(load(source, label="y", sample=300), load(frame, label="y"))


def test_a_folder_s_files_are_read_in_natural_order(tmp_path):
    dask.dataframe.from_pandas(pd.DataFrame(X, columns=[*"abcd"]), 12).to_parquet(tmp_path)
    np.testing.assert_array_equal(load(tmp_path).values, X)


def test_data_is_sampled_unasked_only_when_memory_is_short(tmp_path, monkeypatch):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.float32, (400_000, 50))
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1 << 24)
    assert load(tmp_path / "a.npy").sample is None
    monkeypatch.setattr(sampling, "available_memory", lambda: 300e6)
    data = load(tmp_path / "a.npy")
    assert (len(data), data.values.shape) == (400_000, (100_000, 50))
    np.testing.assert_array_equal(data.sample, load(tmp_path / "a.npy").sample)


@pytest.mark.skipif(sys.platform != "linux", reason="ulimit -v works only on Linux")
def test_a_file_larger_than_a_memory_cap_is_sampled_and_text_that_large_is_refused(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.float64, (3_000_000, 50))
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(1 << 30)
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (1100 << 20,) * 2);"
        "from glyphfold.inputs import load; data = load('a.npy', label=-1);"
        "print(len(data), len(data.values), data.parts[0]().shape[1]); load('a.csv')"
    )
    threads = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=threads, capture_output=True, text=True
    )
    assert run.stdout.split() == ["3000000", "100000", "49"]
    assert "Save it as Parquet" in run.stderr


def test_a_file_that_is_rewritten_after_sampling_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", X)
    data = load(tmp_path / "a.npy", sample=300)
    np.save(tmp_path / "a.npy", X[::-1])
    with pytest.raises(InputError, match="changed since it was loaded"):
        data.parts[0]()


def test_sampled_rows_get_their_groups_and_metadata_by_name(tmp_path):
    tags = [f"r{row}" for row in range(3000)]
    pd.DataFrame({"tag": tags, "a": X[:, 0], "patient_id": np.arange(3000) // 10}).to_parquet(tmp_path / "a")
    about = pd.DataFrame({"tag": tags, "arm": np.arange(3000) // 10 % 2, "site": np.arange(3000) % 7})[::-1]
    data = load(tmp_path / "a", metadata=about, label="arm", nominal="site", sample=300)
    assert (list(data.labels.codes), len(data.groups.names)) == (list(about.arm[::-1]), 300)
    assert (len(data.columns), len(data.attributes["site"].names)) == (1, 7)


def marked():
    """A Dask frame whose label can be told from its feature."""
    return dask.dataframe.from_pandas(
        pd.DataFrame({"a": X[:600, 0], "b": X[:600, 1], "y": X[:600, 0] > 0}), 3
    )


def check_marked(frame):
    data = load(frame, label="y", sample=100)
    every = np.concatenate([part() for part in pickle.loads(cloudpickle.dumps(data.parts))])
    np.testing.assert_array_equal(data.labels.codes, every[:, 0] > 0)
    np.testing.assert_array_equal(data.values, every[data.sample])


def test_a_dask_frame_that_is_shuffled_anew_each_time_keeps_its_labels():
    frame = marked()
    check_marked(frame.map_partitions(lambda part: part.sample(frac=1)))
    check_marked(frame[["a", "b"]].merge(frame[["b", "y"]].repartition(npartitions=2), on="b"))
    check_marked(frame.set_index("b"))
    with pytest.raises(InputError, match="other rows each time"):
        check_marked(
            frame.map_partitions(lambda part: part.assign(b=np.random.default_rng().random(len(part))))
        )


def test_a_dask_frame_s_first_partition_may_be_empty():
    frame = marked()
    check_marked(frame.map_partitions(lambda part: part[part.index >= 200]))


def test_collections_that_live_on_a_dask_cluster():
    with distributed.Client(n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        check_marked(marked().persist())
        data = load(marked().shuffle("b", shuffle_method="p2p"), label="y", sample=100, metric="euclidean")
        study = gf.compare(data, ["mds"], criteria=[], dims=2, client=client)  # its workers read the parts
        values = np.concatenate([part() for part in data.parts])
        np.testing.assert_array_equal(data.labels.codes, values[:, 0] > 0)
        np.testing.assert_allclose(
            study.layouts["mds"].positions, study.layouts["mds"].transform(values), atol=1e-4
        )
        array = dask.array.from_array(X, (250, 2)).persist()
        check(load(array, label=Y, sample=300), load(array))


@pytest.mark.parametrize("sample", [None, 100])
def test_a_dask_series_is_computed_together_with_its_frame(sample):
    frame = marked()
    merged = frame[["a", "b"]].merge(frame[["b", "y"]].repartition(npartitions=2), on="b")
    for frame in merged, merged.map_partitions(lambda part: part.sample(frac=1)):
        for given in {"label": frame.y}, {"label": "y", "metadata": frame[["y"]]}:
            data = load(frame.drop(columns="y"), sample=sample, **given)
            np.testing.assert_array_equal(data.resident().labels.codes, data.values[:, 0] > 0)


def test_a_sampled_file_has_the_features_and_names_of_the_whole(tmp_path):
    days = pd.date_range("2020", periods=3000)
    frame = pd.DataFrame({"day": days, "a": X[:, 0], "tag": [f"r{row}" for row in range(3000)], "y": Y})
    frame.to_parquet(tmp_path / "a.parquet")
    data = load(tmp_path / "a.parquet", label=frame.y, sample=300)
    assert ([column.name for column in data.columns], list(data.row_names)) == (["day", "a"], list(frame.tag))


def test_arrays_of_a_shuffled_dask_frame_are_not_matched_by_position():
    def arrays(frame):
        return frame[["a"]].to_dask_array(lengths=True), frame.y.to_dask_array(lengths=True)

    shuffled = marked().shuffle("b")
    values, label = arrays(shuffled)
    for source, options in (values, {"label": label}), (shuffled, {"label": label}), (values, {"sample": 99}):
        with pytest.raises(InputError, match="another order each time"):
            load(source, **options)
    for frame in shuffled.persist(), marked():
        data = load(*arrays(frame), sample=100)
        np.testing.assert_array_equal(data.resident().labels.codes, data.values[:, 0] > 0)
