import os
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import glyphfold as gf
from glyphfold.api import Embedder


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    from distributed import Client

    address, folder = free_address(), tmp_path_factory.mktemp("dask")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [
        ["scheduler", "--port", address.rpartition(":")[2]],
        *[["worker", address, "--no-nanny", "--nthreads", "1"]] * 2,
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": folder}
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *c, *local], **quiet) for c in commands]
    try:
        with Client(address, timeout=90, set_as_default=False) as connected:
            connected.wait_for_workers(2, timeout=90)
            yield connected
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results(client, trees, own_registry):
    gf.metric(lambda data: lambda a, b: cdist(a, b, "canberra"), name="canberra")
    settings = {"methods": ["pca", "nonlinear", "isomap:metric=canberra"], "dims": 2}
    local, remote = gf.compare(trees, **settings), gf.compare(trees, client=client, **settings)
    pd.testing.assert_frame_equal(local.table, remote.table)
    assert remote.layouts["pca"].plugin == local.layouts["pca"].plugin


def test_blocks_of_rows_are_placed_and_scored_on_the_workers(client, tmp_path):
    np.save(tmp_path / "rows.npy", np.random.default_rng(0).standard_normal((9000, 6)))
    data = gf.load(tmp_path / "rows.npy", sample=3000)
    local, remote = (gf.compare(data, ["pca"], criteria=["lcmc", "stress"], client=c) for c in (None, client))
    assert np.array_equal(local.layouts["pca"].positions, remote.layouts["pca"].positions)
    pd.testing.assert_frame_equal(local.table, remote.table)


@pytest.mark.parametrize("criterion", ["compactness", "silhouette", "knn-accuracy"])
def test_exact_criteria_of_the_data_itself_run_in_blocks_on_the_workers(
    client, criterion, tmp_path, own_registry
):
    ours = os.getpid()

    def between(a, b):
        if len(a) * len(b) > 100_000:
            (tmp_path / ("client" if os.getpid() == ours else "worker")).touch()
        return cdist(a, b)

    gf.metric(lambda data: between, name="watched")
    values = np.random.default_rng(0).standard_normal((10_500, 4))
    data = gf.load(values, label=values[:, 0] + values[:, 1] ** 2 > 1, metric="watched")
    settings = {"criteria": [criterion], "layouts": {"first": values[:, :2]}, "exact": True}
    remote = gf.compare(data, [], client=client, **settings)
    assert [path.name for path in tmp_path.iterdir()] == ["worker"]
    pd.testing.assert_frame_equal(gf.compare(data, [], **settings).table, remote.table)


def test_the_command_line_takes_a_schedulers_address(client, cli, inputs):
    command = [
        "compare",
        inputs / "trees.csv",
        "--label",
        "species",
        "-m",
        "pca",
        "-c",
        "stress",
        "--format",
        "csv",
    ]
    remote = cli(*command, "--scheduler", client.scheduler.address)
    assert (remote.returncode, remote.stdout) == (0, cli(*command).stdout)


def test_a_worker_that_lacks_a_plugin_is_named(client, trees, own_registry):
    own_registry._load(
        "glyphfold-absent 1.0", lambda: gf.embedder(lambda space, dims, seed: None, name="absent")
    )
    with pytest.raises(
        gf.GlyphfoldError, match=r"worker tcp://127.0.0.1:\d+ lacks glyphfold-absent, for absent"
    ):
        gf.compare(trees, ["absent"], client=client)


def test_an_unreachable_scheduler_gets_a_message(trees, monkeypatch):
    monkeypatch.setattr("glyphfold.pipeline.cluster._CONNECT_SECONDS", 0.3)
    with pytest.raises(gf.GlyphfoldError, match="No Dask scheduler answers"):
        gf.compare(trees, ["pca"], client=free_address())


def test_a_worker_killed_mid_run_changes_no_result(client, trees, tmp_path):
    """It comes last, since it leaves one worker."""
    killed, ours = tmp_path / "killed", os.getpid()

    def fatal(space, dims, seed):
        if os.getpid() != ours and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), 9)
        return space.coordinates[:, :dims]

    methods = ["isomap", Embedder("fatal", fatal), "linear"]
    pd.testing.assert_frame_equal(
        gf.compare(trees, methods).table, gf.compare(trees, methods, client=client).table
    )
    assert killed.exists()
    assert len(client.nthreads()) == 1


def test_a_new_workers_threads_all_find_the_plugins(trees):
    """Its first tasks start at once, and each looks a metric up while the registry is being filled."""
    from distributed import Client

    study = gf.compare(trees, ["lda"], criteria=[], dims=2)
    local = gf.compare(trees, ["lda"], criteria=["compactness"], dims=2).scores_of("lda")["compactness"]
    with Client(
        n_workers=1, threads_per_worker=4, dashboard_address="127.0.0.1:0", set_as_default=False
    ) as fresh:
        study.score(["compactness"], client=fresh)
    remote = study.scores_of("lda")["compactness"]
    assert (remote.held_out, remote.ranked, remote.value) == (True, True, local.value)
