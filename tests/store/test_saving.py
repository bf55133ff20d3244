import multiprocessing
import os
import resource
import signal
import time
from dataclasses import replace

import h5py
import numpy as np
import pytest
import scipy.sparse
from tests.store.studies import assert_same, full, plain
from tests.store.writers import add_layouts, save_within

from glyphfold import store
from glyphfold.dataset import Column
from glyphfold.errors import StudyError
from glyphfold.results import Results

# A fresh server, since the test process may hold threads and OpenGL; then each writer starts in milliseconds.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["glyphfold.store", "tests.store.writers"])


@pytest.fixture
def study(tmp_path):
    store.save(plain("pca"), tmp_path / "a.h5")
    return tmp_path / "a.h5"


def test_saving_the_same_data_adds_to_the_study(study):
    second = plain("isomap")
    second.data = replace(second.data, metric="cosine", source="copy.csv")
    written = store.save(second, study)
    assert list(written.layouts) == ["pca", "isomap"]
    assert_same(written, store.read(study))
    assert list(study.parent.iterdir()) == [study]


def test_a_study_with_every_field_can_be_saved_over_itself(tmp_path):
    for _ in range(2):
        assert_same(full(), store.save(full(), tmp_path / "a.h5"))


def test_sparse_and_dense_forms_of_one_table_are_the_same_data(study):
    data = plain().data
    store.Target(study).check(replace(data, values=scipy.sparse.csr_array(data.values)))
    with pytest.raises(StudyError, match="values"):
        store.Target(study).check(replace(data, values=scipy.sparse.csr_array(2 * data.values)))


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        (lambda d: replace(d, kind="positions"), "kind"),
        (lambda d: d.take(slice(9)), "50 rows, not 9"),
        (lambda d: d.take(np.roll(np.arange(50), 2)), "order"),
        (lambda d: replace(d, columns=(Column("w"), *d.columns[1:])), "columns"),
        (lambda d: replace(d, labels=None), "labels"),
        (lambda d: replace(d, labels=replace(d.labels, codes=1 - d.labels.codes)), "labels"),
    ],
)
def test_a_study_of_other_data_is_kept_unless_overwritten(study, change, difference):
    before, other = study.read_bytes(), Results(change(plain().data))
    for attempt in (lambda: store.Target(study).check(other.data), lambda: store.save(other, study)):
        with pytest.raises(StudyError, match=f"other data.*{difference}.*--overwrite"):
            attempt()
    assert study.read_bytes() == before

    store.Target(study, overwrite=True).check(other.data)
    store.save(other, study, overwrite=True)
    assert_same(other, store.read(study))


@pytest.mark.parametrize("spoil", [lambda whole: b"a,b\n1,2\n", lambda whole: whole[:-9]])
def test_a_file_that_is_not_a_sound_study_is_kept_unless_overwritten(study, spoil):
    study.write_bytes(before := spoil(study.read_bytes()))
    with pytest.raises(StudyError, match="--overwrite"):
        store.save(plain("pca"), study)
    assert study.read_bytes() == before
    store.save(plain("pca"), study, overwrite=True)
    assert_same(plain("pca"), store.read(study))


def test_an_empty_file_has_nothing_to_lose(study):
    study.write_bytes(b"")
    assert list(store.save(plain("isomap"), study).layouts) == ["isomap"]


def test_a_missing_folder_is_found_before_the_work(tmp_path):
    with pytest.raises(StudyError, match="no folder"):
        store.Target(tmp_path / "absent" / "a.h5", overwrite=True).check(plain().data)


def test_a_study_that_was_checked_is_not_read_again_to_save(study, monkeypatch):
    (target := store.Target(study)).check(plain().data)
    monkeypatch.delattr(store.saving, "read")
    assert list(target.save(plain("isomap")).layouts) == ["pca", "isomap"]


def test_what_is_saved_between_the_check_and_the_save_is_kept(study):
    (target := store.Target(study)).check(plain().data)
    store.save(plain("mds"), study)
    assert list(target.save(plain("isomap")).layouts) == ["pca", "mds", "isomap"]


def test_a_reader_with_the_file_open_blocks_no_writer(study):
    with h5py.File(study) as held:
        store.save(plain("isomap"), study)
        assert list(held["layouts"]) == ["0"]
    assert list(store.read(study).layouts) == ["pca", "isomap"]


def test_writers_at_once_lose_nothing_and_readers_see_whole_studies(tmp_path):
    path, gate = tmp_path / "a.h5", processes.Barrier(4)
    batches = [[f"{writer}{turn}" for turn in range(5)] for writer in "abcd"]
    writers = [processes.Process(target=add_layouts, args=(path, names, 50, gate)) for names in batches]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        if path.exists():
            seen = store.read(path)
            assert {score.layout for score in seen.scores} == set(seen.layouts)
    assert [writer.exitcode for writer in writers] == [0] * 4
    assert sorted(store.read(path).layouts) == sorted(name for names in batches for name in names)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_or_ctrl_c_at_any_moment_leaves_a_whole_study(tmp_path, ending):
    path, rows, mid_write = tmp_path / "a.h5", 50_000, 0
    store.save(plain("first", rows=rows), path)
    for delay in np.linspace(0, 0.03, 12):
        before = set(tmp_path.glob(".*.tmp*"))
        writer = processes.Process(target=add_layouts, args=(path, ["a", "bb", "ccc"] * 999, rows))
        writer.start()
        while writer.is_alive() and not set(tmp_path.glob(".*.tmp*")) - before:
            time.sleep(0.0005)
        time.sleep(delay)
        os.kill(writer.pid, ending)
        writer.join(1)
        writer.kill()  # Python drops a Ctrl-C that lands in a finaliser
        writer.join()
        mid_write += any(tmp_path.glob(".*.tmp*"))
        seen = store.read(path)
        assert "first" in seen.layouts
        assert_same(plain(*seen.layouts, rows=rows).layouts, seen.layouts)
    assert mid_write or ending == signal.SIGINT

    store.save(plain("last", rows=rows), path)
    assert list(tmp_path.iterdir()) == [path]


def test_running_out_of_room_at_any_point_keeps_the_old_study(study):
    before = study.read_bytes()
    with processes.Pool(1) as pool:
        for room in range(0, len(before) + 1200, 500):
            message = pool.apply_async(save_within, (study, room)).get(60)
            assert "File too large. Nothing there was changed." in message
            assert study.read_bytes() == before and list(study.parent.iterdir()) == [study]
        assert pool.apply_async(save_within, (study, resource.RLIM_INFINITY)).get(60) == "saved"


def test_results_that_could_not_be_opened_again_are_not_saved(study):
    results = plain()
    results.layouts = plain("short", rows=9).layouts
    with pytest.raises(StudyError, match="positions do not fit"):
        store.save(results, study)
    assert list(store.read(study).layouts) == ["pca"]


@pytest.mark.parametrize(
    "add",
    [
        lambda file: file.create_dataset("layouts/0/mine", data=[1]),
        lambda file: file.attrs.create("mine", 1),
        lambda file: file["data/values"].attrs.create("units", "cm"),
    ],
)
def test_what_another_program_added_to_a_study_is_kept_unless_overwritten(study, add):
    with h5py.File(study, "r+") as file:
        add(file)
    before = study.read_bytes()
    with pytest.raises(StudyError, match=r"another program added \((.*mine|data/values)\).*--overwrite"):
        store.save(plain("mds"), study)
    assert study.read_bytes() == before
    assert list(store.save(plain("mds"), study, overwrite=True).layouts) == ["pca", "mds"]
