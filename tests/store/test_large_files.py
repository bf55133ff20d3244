"""In a large study, arrays are read on first use. Here every study and every array counts as large."""

import json
import pickle
import shutil
import tracemalloc
import zlib
from dataclasses import replace

import h5py
import numpy as np
import pytest
from tests.store.studies import assert_same, full, plain

import glyphfold as gf
from glyphfold import store
from glyphfold.errors import StudyError
from glyphfold.store import array_reader


@pytest.fixture(autouse=True)
def all_is_large(monkeypatch):
    monkeypatch.setattr(array_reader, "LARGE_FILE", 0)
    monkeypatch.setattr(array_reader, "LARGE_ARRAY", 0)


@pytest.fixture
def path(tmp_path):
    store.save(plain("pca", "mds"), tmp_path / "a.h5")
    return tmp_path / "a.h5"


def test_every_field_comes_back(tmp_path):
    store.save(full(), tmp_path / "a.h5")
    assert_same(full(), store.read(tmp_path / "a.h5"))
    assert_same(full(), pickle.loads(pickle.dumps(store.read(tmp_path / "a.h5"))))
    store.save(store.read(tmp_path / "a.h5"), tmp_path / "b.h5")
    assert_same(full(), store.read(tmp_path / "b.h5", verify=True))


def test_opening_and_ranking_read_no_array(tmp_path):
    results = plain("pca", rows=200_000)
    results.layouts["pca"] = replace(results.layouts["pca"], method="pca")
    store.save(results, tmp_path / "a.h5")
    repr(gf.open(tmp_path / "a.h5"))
    tracemalloc.start()
    study = gf.open(tmp_path / "a.h5")
    assert (len(study.data), study.layouts["pca"].dims, study.best) == (200_000, 3, "pca")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < results.data.labels.codes.nbytes


def test_damage_is_found_by_whatever_reads_it_and_is_never_saved_as_sound(path, tmp_path):
    with h5py.File(path, "r+") as file:
        file["layouts/0/positions"][7] = 0
    for use in (
        lambda: gf.open(path).layouts["pca"].positions,
        lambda: gf.open(path).export(tmp_path / "a.csv"),
        lambda: gf.open(path).save(tmp_path / "copy.h5"),
        lambda: store.save(plain("lda"), path),
        lambda: store.read(path, verify=True),
    ):
        with pytest.raises(StudyError, match=r"a\.h5 is damaged.*checksum"):
            use()
    assert list(tmp_path.iterdir()) == [path]
    assert_same(plain("mds").layouts["mds"], store.read(path).layouts["mds"])


def test_classes_that_do_not_exist_are_refused_when_they_are_read(path):
    with h5py.File(path, "r+") as file:
        manifest = json.loads(file.pop("manifest")[()])
        manifest["data"]["labels"]["names"].pop()
        file["manifest"] = text = np.bytes_(json.dumps(manifest))
        file.attrs["manifest_crc32"] = zlib.crc32(text)
    with pytest.raises(StudyError, match="does not fit"):
        _ = store.read(path).data.labels.codes


def test_an_open_study_outlives_a_save_over_its_file(path):
    opened = store.read(path)
    store.save(plain("other", seed=1), path, overwrite=True)
    assert_same(plain("pca", "mds"), opened)


def test_copying_over_an_open_study_gives_a_message_and_spoils_nothing_that_was_read(path, tmp_path):
    opened = store.read(path)
    positions = opened.layouts["pca"].positions
    store.save(plain(rows=4), tmp_path / "small.h5")
    shutil.copyfile(tmp_path / "small.h5", path)
    assert np.array_equal(positions, plain("pca").layouts["pca"].positions)
    with pytest.raises(StudyError, match="written over after it was opened"):
        _ = opened.layouts["mds"].positions


def test_an_array_too_large_for_memory_is_mapped_from_a_private_copy(path, monkeypatch):
    monkeypatch.setattr(array_reader, "available_memory", lambda: 0)
    positions = store.read(path).layouts["pca"].positions
    path.write_bytes(b"")
    assert not positions.flags.owndata
    assert np.array_equal(positions, plain("pca").layouts["pca"].positions)
