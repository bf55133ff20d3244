"""Saving a study without ever losing one: merge under a lock, write beside it, then replace."""

from __future__ import annotations

import json
import platform
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from threading import Event
from typing import Any, BinaryIO

import h5py
import numpy as np

from glyphfold.dataset import Dataset
from glyphfold.errors import StudyError, listed
from glyphfold.results import Results
from glyphfold.results.merging import difference, merged, sharing_values
from glyphfold.runtime.files import (
    HDF5_SIGNATURE,
    OVERWRITE,
    PathLike,
    as_path,
    beside,
    check_suffix,
    head,
    replacing,
    status,
)
from glyphfold.store import manifest
from glyphfold.store.array_writer import ArrayWriter
from glyphfold.store.locking import locked
from glyphfold.store.reading import (
    FORMAT,
    FORMAT_VERSION,
    UnreadableError,
    additions,
    manifest_checksum,
    misfit,
    read,
)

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
    return Target(path, overwrite=overwrite).save(results)


class Target:
    """Where a study will be saved. A study there is read once, unless it changes between check and save."""

    def __init__(self, path: PathLike, *, overwrite: bool = False) -> None:
        if head(path, len(HDF5_SIGNATURE)) != HDF5_SIGNATURE or as_path(path).suffix.lower() == ".h5ad":
            check_suffix(path, (".h5", ".hdf5", ".hdf"))  # a study that has another name may be added to
        self.path, self._overwrite = path, overwrite
        self._read: tuple[object, Results] | None = None

    def check(self, data: Dataset) -> Results | None:
        """Raise now what saving a study of `data` would raise later. Returns any study to add to."""
        with locked(self.path) as file:  # some network file systems have no locks
            return self._stored(file, data)

    def save(self, results: Results) -> Results:
        """Write the study, merged with the one that is there now, and return what was written."""
        if problem := misfit(results):  # it could not be opened again
            raise StudyError(
                f"Cannot save the study: {problem}. Give each layout and score a value for every row."
            )
        with locked(self.path) as file:
            for leftover in file.parent.glob(beside(file, "*.tmp*").name):  # of a writer that was killed
                with suppress(OSError):
                    leftover.unlink()
            if (stored := self._stored(file, results.data)) is not None:
                results, self._read = merged(stored, results), None  # its memory is wanted for drawing
            # HDF5's own file driver crashes when the disk fills; a buffered stream raises an error.
            with replacing(self.path, study=True) as temporary, temporary.open("r+b") as stream:
                write_hdf5(stream, partial(_write, results))
        return results

    def _stored(self, file: Path, data: Dataset) -> Results | None:
        """The study of the same data in `file`; None if there is nothing to keep."""
        known, self._read = self._read, None
        if not file.exists() or not file.stat().st_size:
            return None
        stamp = status(file), manifest_checksum(file)  # inodes are reused, and clocks may be coarse
        try:
            # Verified now, so that damage is found before the work and not in the save.
            stored = known[1] if known and known[0] == stamp else read(self.path, verify=True)
        except UnreadableError as error:
            if self._overwrite:
                return None
            raise StudyError(f"{error.args[0]} It was left as it is. {OVERWRITE}") from error
        if not (unlike := difference(stored.data, data)):
            if not self._overwrite and (added := additions(file)):
                raise StudyError(
                    f"{self.path} holds what another program added ({listed(added)}), which would be lost. "
                    + OVERWRITE
                )
            stored = sharing_values(stored, data)
            self._read = stamp, stored
            return stored
        if self._overwrite:
            return None
        source = f" ({stored.data.source})" if stored.data.source else ""
        raise StudyError(f"{self.path} holds a study of other data{source}: {unlike}. {OVERWRITE}")


def write_hdf5(stream: BinaryIO, fill: Callable[[h5py.File, Event], None]) -> None:
    """Call `fill` with a new HDF5 file in `stream`, and an event that is set if it should give up.

    It runs on a thread of its own, since Ctrl-C inside one of HDF5's calls leaves the library in disarray.
    """

    def write() -> None:
        # The 1.8 format has checksums on its own structures, and every HDF5 tool in use can read it.
        with h5py.File(stream, "w", libver=("v108", "v108")) as file:
            fill(file, stop)

    stop = Event()
    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(write).result()
        finally:
            stop.set()


def _write(results: Results, file: h5py.File, stop: Event) -> None:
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
