"""Saving a study without ever losing one: merge under a lock, write beside it, then replace."""

from __future__ import annotations

import json
import os
import platform
import sys
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from threading import Event
from typing import Any

import h5py
import numpy as np

from glyphfold.dataset import Dataset, Matrix, dense, is_sparse
from glyphfold.errors import StudyError
from glyphfold.files import OVERWRITE, PathLike, beside, check_writable, replacing, reporting_failure
from glyphfold.merging import merged
from glyphfold.parallel import blocks
from glyphfold.results import Results
from glyphfold.store import manifest
from glyphfold.store.arrays import LARGE_ARRAY, ArrayWriter
from glyphfold.store.reading import FORMAT, FORMAT_VERSION, UnreadableError, misfit, read

_LIBRARIES = (
    "glyphfold",
    "numpy",
    "scipy",
    "scikit-learn",
    "numba",
    "pandas",
    "h5py",
    "openTSNE",
    "umap-learn",
)


def save(results: Results, path: PathLike, *, overwrite: bool = False) -> Results:
    """Write a study, merged with any study of the same data at `path`, and return what was written.

    Anything else at `path` is refused, unless `overwrite`.
    """
    if problem := misfit(results):  # it could not be opened again
        raise StudyError(
            f"Cannot save the study: {problem}. Give each layout and score a value for every row."
        )
    with _locked(path) as target:
        for leftover in target.parent.glob(beside(target, "*.tmp*").name):  # of a writer that was killed
            with suppress(OSError):
                leftover.unlink()
        if (stored := _stored(path, results.data, overwrite)) is not None:
            results = merged(stored, results)
        # On a thread of its own, since Ctrl-C inside one of HDF5's calls leaves the library in disarray.
        with replacing(path, study=True) as temporary, ThreadPoolExecutor(1) as thread:
            stop = Event()
            try:
                thread.submit(_write, results, temporary, stop).result()
            finally:
                stop.set()
    return results


def check_target(path: PathLike, data: Dataset, *, overwrite: bool = False) -> Results | None:
    """Raise now what saving a study of `data` at `path` would raise later. Returns any study to add to."""
    with _locked(path):  # some network file systems have no locks
        return _stored(path, data, overwrite)


def _stored(path: PathLike, data: Dataset, overwrite: bool) -> Results | None:
    """The study of the same data at `path`; None if there is nothing to keep."""
    file = Path(path).expanduser()
    if not file.exists() or not file.stat().st_size:
        return None
    try:
        stored = read(path, verify=True)  # or damage would be copied under fresh checksums
    except UnreadableError as error:
        if overwrite:
            return None
        raise StudyError(f"{error.args[0]} It was left as it is. {OVERWRITE}") from error
    if not (difference := _difference(stored.data, data)):
        return stored
    if overwrite:
        return None
    source = f" ({stored.data.source})" if stored.data.source else ""
    raise StudyError(f"{path} holds a study of other data{source}: {difference}. {OVERWRITE}")


def _difference(old: Dataset, new: Dataset) -> str:
    if old.kind != new.kind:
        return f"its kind is {old.kind}, not {new.kind}"
    if len(old) != len(new):
        return f"it has {len(old):,} rows, not {len(new):,}"
    if old.columns != new.columns:
        return "the columns differ"
    if not _same_values(old.values, new.values) or not np.array_equal(old.sample, new.sample):  # type: ignore[arg-type]
        return "the values or their order differ"
    a, b = old.labels, new.labels
    same = a is b if a is None or b is None else a.names == b.names and np.array_equal(a.codes, b.codes)
    return "" if same else "the labels differ"


def _same_values(a: Matrix, b: Matrix) -> bool:
    if a.shape != b.shape:
        return False
    if is_sparse(a) and is_sparse(b):
        unequal = (a != b).nonzero()
        return not len(unequal[0]) or bool(np.isnan(a[unequal]).all() and np.isnan(b[unequal]).all())
    pairs = ((dense(a[rows]), dense(b[rows])) for rows in blocks(a.shape[0], (1 << 18) // a.shape[1]))
    return all(np.array_equal(x, y) or np.array_equal(x, y, equal_nan=True) for x, y in pairs)


def _write(results: Results, path: Path, stop: Event) -> None:
    # The 1.8 format has checksums on its own structures, and every HDF5 tool in use can read it.
    settings = {"libver": ("v108", "v108"), "alignment_threshold": LARGE_ARRAY, "alignment_interval": 4096}
    # HDF5's own file driver crashes the process when the disk fills; a buffered stream raises an error.
    with path.open("r+b") as stream, h5py.File(stream, "w", **settings) as file:
        contents = {"versions": _versions(), **manifest.encode(results, ArrayWriter(file, stop))}
        text = json.dumps(contents, separators=(",", ":"), default=_plain).encode()
        file["manifest"] = np.bytes_(text)
        file.attrs.update(
            format=np.bytes_(FORMAT), format_version=FORMAT_VERSION, manifest_crc32=zlib.crc32(text)
        )


def _plain(option: Any) -> Any:
    return option.tolist() if isinstance(option, np.generic | np.ndarray) else repr(option)


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "hdf5": h5py.version.hdf5_version}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


@contextmanager
def _locked(path: PathLike) -> Iterator[Path]:
    target = check_writable(path, study=True)
    with reporting_failure(path, study=True), _holding(beside(target, "lock")):
        yield target


@contextmanager
def _holding(lock: Path) -> Iterator[None]:
    """Wait for the lock. The system releases it if the process dies, and its file is removed after use."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(lock):
            yield
        return
    import fcntl  # filelock would leave its file behind here

    while True:
        with lock.open("a" if os.access(lock, os.W_OK) or not lock.exists() else "r") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX)
            try:
                current = os.path.samestat(os.fstat(stream.fileno()), lock.stat())
            except FileNotFoundError:
                current = False
            if current:  # else its last holder removed it while we waited
                try:
                    yield
                finally:
                    with suppress(OSError):
                        lock.unlink()
                return
