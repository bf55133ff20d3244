"""Writing files. Every picture, page and table goes through `writing`, which keeps one rule for them all."""

from __future__ import annotations

import errno
import os
import shutil
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from glyphfold.errors import GlyphfoldError, InputError, StudyError
from glyphfold.runtime import receipts
from glyphfold.runtime.termination import unwinding_on_termination

PathLike: TypeAlias = str | os.PathLike[str]

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
OVERWRITE = "Choose another name, or replace it with --overwrite (in Python, overwrite=True)."
_NO_ROOM = "Free some space, or write elsewhere."
_REMEDIES = {errno.ENOSPC: _NO_ROOM, errno.EDQUOT: _NO_ROOM}
_ATTEMPTS, _PAUSE = 50, 0.1  # seconds
_FORMAT_SUFFIXES = frozenset(
    """.arrow .avif .bmp .bz2 .cf .csv .doc .docx .eps .feather .gif .gz .h5 .h5ad .hdf .hdf5 .htm .html
    .ipynb .jpeg .jpg .js .json .jsonl .loom .mat .md .mp4 .mtx .nc .ndjson .npy .npz .ods .orc .parq .parquet
    .pdf .pickle .pkl .png .pptx .pq .ps .py .rds .rtf .speck .sqlite .svg .tab .tar .tex .tif .tiff .toml
    .tsv .txt .webp .xls .xlsx .xml .xz .yaml .yml .zarr .zip .zst""".split()  # noqa: SIM905
)


@contextmanager
def writing(
    path: PathLike, *, overwrite: bool = False, source: str = "", suffixes: Collection[str] = ()
) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` if the block ends well.

    Only a file that Glyphfold wrote, and that nobody has changed, is replaced, unless `overwrite`. A study
    never is. The arguments are those of `check_output`.
    """
    target = check_output(path, overwrite=overwrite, source=source, suffixes=suffixes)
    before = status(target)
    with replacing(path) as temporary:
        yield temporary
        if temporary.is_file():
            if status(target) != before:  # someone saved there meanwhile
                check_output(path, overwrite=overwrite, source=source)
            receipts.record(temporary)


@contextmanager
def writing_folder(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """A temporary folder, whose files go into `path` if the block ends well. The rule is that of `writing`.

    With `overwrite`, files there of other names stay.
    """
    target = Path(os.path.realpath(path))
    with reporting_failure(path), unwinding_on_termination():
        ours = target.is_dir() and receipts.is_recorded(target)
        if target.exists() and not (ours or (target.is_dir() and (overwrite or not any(target.iterdir())))):
            raise _not_ours(path)
        (temporary := beside(target, f"{os.urandom(6).hex()}.tmp")).mkdir()
        try:
            yield temporary
            target.mkdir(exist_ok=True)
            for stale in list(target.iterdir()) if ours else ():
                stale.unlink()
            alone = not any(target.iterdir())
            for file in list(temporary.iterdir()):
                file.replace(target / file.name)
            if alone:
                receipts.record(target)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)


def check_output(
    path: PathLike,
    *,
    overwrite: bool = False,
    source: str = "",
    suffixes: Collection[str] = (),
    inputs: Iterable[object] = (),
) -> Path:
    """Refuse, before the work, what `writing` would refuse after it. Returns the file that `path` leads to.

    `source` is the study's `data.source`, which is the user's data even if Glyphfold once exported it.
    `suffixes` are those that suit what will be written. `inputs` are whatever the running command reads:
    those of them that are files are never replaced.
    """
    check_not_input(path, inputs)
    target = check_writable(path)
    if suffixes:
        check_suffix(path, suffixes)
    if overwrite or not (target.is_file() and target.stat().st_size):
        return target
    # By name too, since the study may have been made in another folder.
    if _same_file(source, target) or PureWindowsPath(source).name in (target.name, Path(path).name):
        raise InputError(f"{path} exists and is named as the study's data, which would be lost. {OVERWRITE}")
    if not receipts.is_recorded(target):
        raise _not_ours(path)
    return target


def check_suffix(path: PathLike, suffixes: Collection[str]) -> None:
    """Refuse a name whose suffix promises another format. No suffix, or an unknown one, promises nothing."""
    suffix = Path(path).suffix.lower()
    if suffix in _FORMAT_SUFFIXES and suffix not in suffixes:
        raise InputError(
            f"Cannot write {path}: this is not written as {suffix}. End the name in {' or '.join(suffixes)}."
        )


def check_not_input(path: PathLike, inputs: Iterable[object]) -> None:
    """Refuse to write over any of the files that are being read."""
    if as_path(path).is_file() and any(_same_file(given, path) for given in inputs):
        raise InputError(f"{path} is the data itself, which would be lost. Choose another name.")


def status(file: Path) -> tuple[int, ...] | None:
    """What changes when a file is written or replaced; None if there is no such file."""
    with suppress(FileNotFoundError):
        found = file.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return None


@contextmanager
def replacing(path: PathLike, *, study: bool = False) -> Iterator[Path]:
    """A temporary path with the same suffix, which takes the place of `path` if the block ends well.

    So the path holds the old contents or the new, whole, whatever happens. Only with `study` may a study be
    replaced. A pipe or a device is written to directly.
    """
    target = check_writable(path, study=study)
    with reporting_failure(path, study=study):
        if target.exists() and not target.is_file():
            yield target
            return
        temporary = beside(target, f"{os.urandom(6).hex()}.tmp{Path(path).suffix[:16]}")
        with unwinding_on_termination():
            try:
                temporary.touch(0o600 if target.exists() else 0o666, exist_ok=False)
                yield temporary
                _flush(temporary, os.O_RDWR)
                if target.exists():
                    _inherit_permissions(target, temporary)
                if (instead := _move(temporary, target)) != target:
                    problem = (
                        f"another program is using it, or it is protected. The new file is kept as {instead}."
                    )
                    raise _failure(path, f"{problem} Rename it when the old one is free.", study)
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
        elif not study and _may_be_study(target):
            problem = "it is a study or another HDF5 file, which would be lost. Choose another name."
        elif not all(os.access(part, os.W_OK) for part in (target, target.parent) if part.exists()):
            problem = "it or its folder is read-only. Change the permissions, or write elsewhere."
        else:
            return target
    raise _failure(path, problem, study)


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
        cause = os.strerror(error.errno) if error.errno else str(error).rstrip(".")
        remedy = _REMEDIES.get(error.errno or 0, "Write elsewhere.")
        raise _failure(path, f"{cause}. Nothing there was changed. {remedy}", study) from error


def _may_be_study(file: Path) -> bool:
    if head(file, len(HDF5_SIGNATURE)) != HDF5_SIGNATURE:
        return False
    return file.suffix.lower() != ".h5ad" and not receipts.is_recorded(file)  # a study has no receipt


def _move(temporary: Path, target: Path) -> Path:
    """Windows cannot replace a file that is being read. If waiting does not help, a free name is taken."""
    for _ in range(_ATTEMPTS):
        with suppress(PermissionError):
            return temporary.replace(target)
        time.sleep(_PAUSE)
    names = (target.with_stem(f"{target.stem[:200]}-new{number or ''}") for number in count())
    return temporary.rename(next(name for name in names if not os.path.lexists(name)))


def _not_ours(path: PathLike) -> InputError:
    return InputError(
        f"{path} exists and would be lost: it was not written by Glyphfold here, or has been changed since. "
        + OVERWRITE
    )


def _same_file(one: object, other: PathLike) -> bool:
    with suppress(OSError, ValueError):
        return isinstance(one, str | os.PathLike) and as_path(one).samefile(as_path(other))
    return False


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
