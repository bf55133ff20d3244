import os
import signal
import stat
import subprocess
import sys
from contextlib import nullcontext

import pytest
from tests.store.studies import plain

from glyphfold import store
from glyphfold.errors import InputError, StudyError
from glyphfold.runtime import files
from glyphfold.runtime.files import check_output, replacing, writing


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
    store.save(plain("pca"), tmp_path / "study.h5")
    (tmp_path / "study.h5").rename(tmp_path / "study.png")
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


def output(path, text, **rule):
    with writing(path, **rule) as temporary:
        temporary.write_text(text)


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf", "a.html", "a.csv", "a.h5ad"])
@pytest.mark.parametrize("linked", [False, True])
def test_only_our_own_unchanged_file_is_replaced(tmp_path, name, linked):
    path = real = tmp_path / name
    if linked:
        (path := tmp_path / f"link-{name}").symlink_to(real)
    output(path, "first")
    output(path, "again")
    real.write_text("agaiN")
    with pytest.raises(InputError, match="--overwrite"):
        output(path, "third")
    assert real.read_text() == "agaiN"
    output(path, "third", overwrite=True)
    assert real.read_text() == "third"


def test_our_own_export_is_kept_once_it_is_the_data_of_a_study(tmp_path):
    output(path := tmp_path / "a.csv", "x,y")
    (link := tmp_path / "link.csv").symlink_to(path)
    for target, source in (
        (path, str(path)),
        (link, str(path)),
        (path, "elsewhere/a.csv"),
        (path, str(link)),
    ):
        with pytest.raises(InputError, match="study's data"):
            output(target, "other", source=source)
    with pytest.raises(InputError, match="the data itself"):
        check_output(link, overwrite=True, inputs=[None, 3, "species", path])


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(InputError, match="--overwrite"), writing(path := tmp_path / "a.csv") as temporary:
        temporary.write_text("ours")
        path.write_text("theirs")
    assert path.read_text() == "theirs" and list(tmp_path.iterdir()) == [path]


def test_a_suffix_that_names_another_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"End the name in \.html"):
        output(tmp_path / "r.PDF", "<html>", suffixes=[".html"])
    with pytest.raises(InputError, match=r"End the name in \.h5"):
        store.save(plain("pca"), tmp_path / "r.csv")
    for name in ("r.HTML", "r", "r.v2"):
        output(tmp_path / name, "<html>", suffixes=[".html"])


@pytest.mark.parametrize(("refusals", "kept_as"), [(3, "a.h5"), (999, "a-new.h5")])
def test_a_save_waits_for_a_reader_as_on_windows_and_never_discards_the_study(
    tmp_path, monkeypatch, refusals, kept_as
):
    store.save(plain("pca"), tmp_path / "a.h5")
    attempts, replace = iter(range(refusals, -1, -1)), os.replace

    def blocked(*paths):
        if next(attempts):
            raise PermissionError(13, "Access is denied")
        replace(*paths)

    monkeypatch.setattr(os, "replace", blocked)
    monkeypatch.setattr(files, "_PAUSE", 0)
    with nullcontext() if kept_as == "a.h5" else pytest.raises(StudyError, match=r"kept as .*a-new\.h5"):
        store.save(plain("mds"), tmp_path / "a.h5")
    assert list(store.read(tmp_path / kept_as).layouts) == ["pca", "mds"]
    assert {path.name for path in tmp_path.iterdir()} == {"a.h5", kept_as}


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_writer_leaves_no_file_and_still_dies_of_the_signal(tmp_path, ending):
    script = f"""
import os, signal, time
signal.signal({int(ending)}, signal.SIG_DFL)  # nohup would have it ignored
from glyphfold.runtime.files import writing
with writing("a.csv") as one, writing("b.csv"):
    one.write_text("half")
    os.kill(os.getpid(), {int(ending)})
    time.sleep(60)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -ending
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("lost", ["cache folder", "extended attribute"])
def test_either_receipt_proves_that_a_file_is_ours(tmp_path, monkeypatch, lost):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    output(path := tmp_path / "a.png", "first")
    if not os.listxattr(path):
        pytest.skip("this file system has no extended attributes")
    if lost == "cache folder":
        monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null/unwritable")
    else:
        os.removexattr(path, "user.glyphfold.receipt")
    output(path, "again")
    assert path.read_text() == "again"
