import os
import stat

import pytest
from tests.store.studies import plain

from glyphfold import store
from glyphfold.errors import InputError
from glyphfold.runtime.files import replacing


def write(path, text):
    with replacing(path) as temporary:
        assert temporary.suffix == path.suffix
        temporary.write_text(text)


def test_a_link_is_written_through_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    write(link, "new")
    assert link.is_symlink() and real.read_text() == "new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


def test_a_new_file_has_ordinary_permissions_and_may_have_a_long_name(tmp_path):
    (tmp_path / "ordinary").touch()
    write(path := tmp_path / ("n" * 250 + ".txt"), "new")
    assert path.stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_ctrl_c_leaves_the_old_file_and_no_other(tmp_path):
    write(path := tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_study_a_folder_and_a_missing_folder_are_refused(tmp_path):
    store.save(plain("pca"), tmp_path / "study.png")
    for name, message in {"study.png": "a study", ".": "a folder", "absent/a.txt": "no folder"}.items():
        with pytest.raises(InputError, match=message):
            write(tmp_path / name, "new")
    assert list(store.read(tmp_path / "study.png").layouts) == ["pca"]


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    end = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write(pipe, "through")
    assert os.read(end, 99) == b"through" and pipe.is_fifo()
    os.close(end)
