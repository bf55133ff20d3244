import os
import pickle
import subprocess
import sys

import anndata
import dask.array
import dask.dataframe
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from glyphfold.dataset import dense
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
