"""Opening a study, which may have come from anyone: it runs no code and reads no other file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import h5py
import numpy as np

from glyphfold.dataset import Categories
from glyphfold.errors import StudyError
from glyphfold.results import Results
from glyphfold.runtime.files import HDF5_SIGNATURE, PathLike, as_path
from glyphfold.store import manifest
from glyphfold.store.array_reader import REMEDY, SYMPTOMS, ArrayReader, DamageError, within
from glyphfold.store.deferred import Deferred, unread

FORMAT = "glyphfold"
FORMAT_VERSION = 2

_MAKE_ONE = "Make one with: glyphfold compare DATA -o STUDY.h5"


class UnreadableError(StudyError):
    """Its two arguments are the cause and the remedy; a writer offers another remedy than a reader."""

    def __str__(self) -> str:
        return " ".join(self.args)


def read(path: PathLike, *, verify: bool = False) -> Results:
    """The study at `path`. Every array is tested against its checksum as it is read, and no writer waits.

    In a file over 128 MiB, arrays over 1 MiB are read when they are first used. `verify` tests them all now.
    """
    file = as_path(path)
    try:
        if file.exists() and not file.is_file():
            raise UnreadableError(f"{path} is not a file, so it is not a study.", _MAKE_ONE)
        stream = file.open("rb")
    except FileNotFoundError:
        raise UnreadableError(f"The study {path} does not exist.", _MAKE_ONE) from None
    except OSError as error:
        raise UnreadableError(f"Cannot read {path}: {error.strerror}.", "Check its permissions.") from error
    with stream:
        try:
            return _read(stream, path, verify)
        except SYMPTOMS as error:
            cause = str(error) if isinstance(error, DamageError) else "its structure cannot be read"
            cause = "it is cut short (truncated)" if "truncated file" in str(error) else cause
            raise UnreadableError(f"{path} is damaged: {cause}.", REMEDY) from error


def manifest_checksum(file: Path) -> int | None:
    """It stands for the whole study, since the manifest holds each array's checksum. None for no study."""
    with suppress(*SYMPTOMS), file.open("rb") as stream, h5py.File(stream, "r") as opened:
        return int(opened.attrs["manifest_crc32"])
    return None


def additions(file: Path) -> list[str]:
    """The datasets, groups and attributes that another program put in a study, which a save would lose."""
    with file.open("rb") as stream, h5py.File(stream, "r") as opened:
        arrays = re.findall(r'"path":"/([^"]*)"', opened["manifest"][()].decode())
        ours = {
            "manifest",
            *arrays,
            *(str(group) for path in arrays for group in PurePosixPath(path).parents),
        }
        found = [name for name in opened.attrs if name not in ("format", "format_version", "manifest_crc32")]

        def note(name: bytes, info: Any) -> None:
            if (path := name.decode(errors="replace")) not in ours or info.num_attrs:
                found.append(path)

        h5py.h5o.visit(opened.id, note, info=True)
    return found


def _read(stream: BinaryIO, path: PathLike, verify: bool) -> Results:
    if stream.read(len(HDF5_SIGNATURE)) != HDF5_SIGNATURE:
        raise UnreadableError(f"{path} is not a Glyphfold study.", _MAKE_ONE)
    with h5py.File(stream, "r") as file:  # one descriptor, so a save meanwhile cannot mix two versions
        if not np.array_equal(file.attrs.get("format"), FORMAT.encode()):
            raise UnreadableError(f"{path} is an HDF5 file but not a Glyphfold study.", _MAKE_ONE)
        if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
            raise UnreadableError(
                f"{path} was written by a newer Glyphfold, in format version {version}, "
                f"and this one reads up to version {FORMAT_VERSION}.",
                "Upgrade Glyphfold.",
            )
        arrays = ArrayReader(file, stream, str(path), verify=verify)
        text = arrays.manifest(int(file.attrs["manifest_crc32"]))
        results = manifest.decode(json.loads(text), arrays)
    if problem := misfit(results):
        raise DamageError(problem)
    return results


def misfit(results: Results) -> str:
    """Which lengths or indices disagree with the data, if any. Compiled code takes them on trust."""
    return next((f"{what} do not fit its data" for what, fits in _fits(results) if not fits), "")


def _fits(results: Results) -> Iterator[tuple[str, bool]]:
    """It looks at the fields through `vars`, so that deferred arrays stay unread."""
    data, rows = results.data, len(results.data)
    held, metadata = vars(data), unread(data.attributes).values()
    in_memory = rows if held["sample"] is None else held["sample"].shape[0]
    yield "the columns", held["values"].shape == (in_memory, len(data.columns))
    yield "the sampled rows", _indexes(held["sample"], 0, rows)
    extra = held["extra_values"]
    yield "the extra columns", extra is None or extra.shape == (rows, len(data.extra_names))
    details = [held[name] for name in ("row_names", "lines", "probabilities", "pictures")]
    for column in (data.labels, data.predictions, data.groups, *details, *metadata):
        if isinstance(column, Categories):
            codes = vars(column)["codes"]
            yield "the classes", codes.shape == (rows,) and _indexes(codes, -1, len(column.names))
        elif column is not None:
            yield "the row details", column.shape[:1] == (rows,)
    for layout in results.layouts.values():
        shape = vars(layout)["positions"].shape
        yield "the positions", len(shape) == 2 and shape[0] == rows and shape[1] > 0
        for name in ("fitted_rows", "set_aside"):
            yield "the fitted rows", _indexes(vars(layout)[name], 0, rows)
    for score in results.scores:
        per_row = vars(score)["per_point"]
        yield "the scores", per_row is None or per_row.shape[:1] == (rows,)


def _indexes(indices: Any, least: int, stop: int) -> bool:
    """Whether the indices lie in the range. Deferred ones are tested when they are read."""
    if isinstance(indices, Deferred):
        known = indices.index_range or (least, stop)
        indices.index_range = max(least, known[0]), min(stop, known[1])
        return True
    return indices is None or within(indices, least, stop)
