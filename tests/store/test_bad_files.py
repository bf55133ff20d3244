import json
import zlib

import h5py
import numpy as np
import pytest
from tests.store.studies import assert_same, plain

from glyphfold import store
from glyphfold.errors import StudyError

POSITIONS = "layouts/0/positions"


@pytest.fixture
def study(tmp_path):
    store.save(plain("pca"), tmp_path / "a.h5")
    return tmp_path / "a.h5"


def test_what_is_not_a_study_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n")
    (tmp_path / "empty.h5").touch()
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file.attrs["format"] = [1, 2]
    expected = {
        "a.csv": "not a Glyphfold study",
        "empty.h5": "not a Glyphfold study",
        "other.h5": "HDF5 file but not",
        "absent.h5": "does not exist",
        ".": "not a file",
    }
    for name, message in expected.items():
        with pytest.raises(StudyError, match=message):
            store.read(tmp_path / name)


def test_a_newer_format_asks_for_an_upgrade(study):
    with h5py.File(study, "r+") as file:
        file.attrs["format_version"] = store.FORMAT_VERSION + 1
    with pytest.raises(StudyError, match=r"newer Glyphfold.*Upgrade"):
        store.read(study)


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9999])
def test_a_truncated_study_says_so(study, share):
    whole = study.read_bytes()
    study.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(StudyError, match="cut short"):
        store.read(study)


def test_a_flipped_bit_gives_a_message_or_the_right_study(study):
    whole, refused = study.read_bytes(), 0
    for place in range(0, len(whole), 23):
        study.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :])
        try:
            assert_same(plain("pca"), store.read(study))
        except StudyError:
            refused += 1
    assert refused > len(whole) / 23 / 2


def external_link(file, other):
    file[POSITIONS] = h5py.ExternalLink(other, POSITIONS)


def soft_link(file, other):
    file[POSITIONS] = h5py.SoftLink("/data/values")


def external_storage(file, other):
    with h5py.File(other) as source:
        offset = source[POSITIONS].id.get_offset()
    file.create_dataset(POSITIONS, (50, 3), "f8", external=[(other, offset, 1200)])


def virtual_dataset(file, other):
    layout = h5py.VirtualLayout((50, 3), "f8")
    layout[:] = h5py.VirtualSource(other, POSITIONS, (50, 3))
    file.create_virtual_dataset(POSITIONS, layout)


def absurd_size(file, other):
    file.create_dataset(POSITIONS, (10**13, 3), "f8")


def absurd_chunked_size(file, other):
    file.create_dataset(POSITIONS, (10**13, 3), "f8", chunks=(8, 3))[0] = 1


@pytest.mark.parametrize(
    "change", [external_link, soft_link, external_storage, virtual_dataset, absurd_size, absurd_chunked_size]
)
def test_data_that_is_not_in_the_file_is_refused(study, change):
    other = study.with_name("other.h5")
    other.write_bytes(study.read_bytes())
    with h5py.File(study, "r+") as file:
        del file[POSITIONS]
        change(file, str(other))
    with pytest.raises(StudyError, match=r"another file|not stored plainly"):
        store.read(study)


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m["data"]["labels"].update(names=["a"]),
        lambda m: m["data"]["columns"].pop(),
        lambda m: m["layouts"]["pca"].update(positions=m["data"]["labels"]["codes"]),
        lambda m: m["layouts"]["pca"].update(name=3),
        lambda m: m["scores"][0].update(aspect="taste"),
        lambda m: m.pop("data"),
    ],
)
def test_a_manifest_that_contradicts_itself_is_refused(study, change):
    with h5py.File(study, "r+") as file:
        manifest = json.loads(file.pop("manifest")[()])
        change(manifest)
        file["manifest"] = text = np.bytes_(json.dumps(manifest))
        file.attrs["manifest_crc32"] = zlib.crc32(text)
    with pytest.raises(StudyError, match="damaged"):
        store.read(study)
