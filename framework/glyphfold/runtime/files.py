"""Writing a file so that its path holds the old contents or the new, whole, whatever happens."""

from __future__ import annotations

import errno
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from glyphfold.errors import GlyphfoldError, InputError, StudyError

PathLike: TypeAlias = str | os.PathLike[str]

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
OVERWRITE = "Choose another name, or replace it with --overwrite (in Python, overwrite=True)."
_NO_ROOM = "Free some space, or write elsewhere."
_REMEDIES = {errno.ENOSPC: _NO_ROOM, errno.EDQUOT: _NO_ROOM}


@contextmanager
def replacing(path: PathLike, *, study: bool = False) -> Iterator[Path]:
    """A temporary path with the same suffix, which takes the place of `path` if the block ends well.

    Only with `study` may that replace a study. A pipe or a device is written to directly.
    """
    target = check_writable(path, study=study)
    with reporting_failure(path, study=study):
        if target.exists() and not target.is_file():
            yield target
            return
        temporary = beside(target, f"{os.urandom(6).hex()}.tmp{Path(path).suffix[:16]}")
        try:
            temporary.touch(0o600 if target.exists() else 0o666, exist_ok=False)
            yield temporary
            _flush(temporary, os.O_RDWR)
            if target.exists():
                _inherit_permissions(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
        with suppress(OSError):  # not every system can flush a folder
            _flush(target.parent, os.O_RDONLY)


def as_path(path: PathLike) -> Path:
    """A path with "~" spelt out. `Path.expanduser` fails on a name such as "~old.csv"."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_writable(path: PathLike, *, study: bool = False) -> Path:
    """The file that `path` leads to, through any links. Refuses what `replacing` would refuse."""
    target = as_path(path)
    with reporting_failure(path, study=study):
        if not study and (target.is_fifo() or target.is_char_device()):
            return target
        target = Path(os.path.realpath(target))
        if target.exists() and not target.is_file():
            problem = f"it is a {'folder' if target.is_dir() else 'device'}. Give a file's name."
        elif not target.parent.is_dir():
            problem = f"there is no folder {target.parent}. Create it, or write elsewhere."
        elif not study and head(target, len(HDF5_SIGNATURE)) == HDF5_SIGNATURE:
            problem = "it is a study or another HDF5 file, which would be lost. Choose another name."
        elif not all(os.access(part, os.W_OK) for part in (target, target.parent) if part.exists()):
            problem = "it or its folder is read-only. Change the permissions, or write elsewhere."
        else:
            return target
    raise _failure(path, problem, study)


def check_replaceable(path: PathLike, is_ours: Callable[[Path], bool], *, overwrite: bool) -> None:
    """Refuse to replace anything but an earlier output of the same kind: it may be the user's data."""
    target = check_writable(path)
    if not overwrite and head(target, 1) and not is_ours(target):
        raise InputError(f"{path} exists and holds something else, which would be lost. {OVERWRITE}")


def head(path: PathLike, size: int) -> bytes:
    """The first bytes of a regular file; none if there is no such file."""
    file = as_path(path)
    if not file.is_file():
        return b""
    with file.open("rb") as stream:
        return stream.read(size)


def beside(target: Path, ending: str) -> Path:
    """A hidden working file of `target`'s, whose name is short however long the target's is."""
    return target.with_name(f".glyphfold-{zlib.crc32(os.fsencode(target.name.casefold())):08x}-{ending}")


@contextmanager
def reporting_failure(path: PathLike, *, study: bool = False) -> Iterator[None]:
    """Turn the system's refusal to write `path` into a message."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        remedy = _REMEDIES.get(error.errno or 0, "Write elsewhere.")
        raise _failure(path, f"{cause}. Nothing there was changed. {remedy}", study) from error


def _failure(path: PathLike, problem: str, study: bool) -> GlyphfoldError:
    return (StudyError if study else InputError)(f"Cannot write {path}: {problem}")


def _inherit_permissions(old: Path, new: Path) -> None:
    if hasattr(os, "chown"):
        for owner in ((-1, old.stat().st_gid), (old.stat().st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(new, *owner)
    with suppress(OSError):  # some file systems have no permissions
        shutil.copymode(old, new)


def _flush(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
