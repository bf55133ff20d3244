"""Opening a study, which may have come from anyone: it runs no code and reads no other file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import h5py
import numpy as np

from glyphfold.errors import StudyError
from glyphfold.results import Results
from glyphfold.runtime.files import HDF5_SIGNATURE, PathLike, as_path
from glyphfold.store import manifest
from glyphfold.store.arrays import ArrayReader, DamageError, Scattered, within

FORMAT = "glyphfold"
FORMAT_VERSION = 1

_MAKE_ONE = "Make one with: glyphfold compare DATA -o STUDY.h5"
# What HDF5, JSON and NumPy raise when the contents are not what they should be.
_SYMPTOMS = (OSError, RuntimeError, LookupError, ValueError, TypeError, AttributeError, ArithmeticError)


class UnreadableError(StudyError):
    """Its two arguments are the cause and the remedy; a writer offers another remedy than a reader."""

    def __str__(self) -> str:
        return " ".join(self.args)


def read(path: PathLike, *, verify: bool = False) -> Results:
    """The study at `path`. The file is not held open for writers to wait on.

    In a file over 128 MiB, arrays over 1 MiB are mapped read-only, and only `verify` tests their checksums.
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
        except _SYMPTOMS as error:
            cause = str(error) if isinstance(error, DamageError) else "its structure cannot be read"
            cause = "it is cut short (truncated)" if "truncated file" in str(error) else cause
            raise UnreadableError(
                f"{path} is damaged: {cause}.", "Copy it again from its source, or make the study again."
            ) from error


def manifest_checksum(file: Path) -> int | None:
    """It stands for the whole study, since the manifest holds each array's checksum. None for no study."""
    with suppress(*_SYMPTOMS), file.open("rb") as stream, h5py.File(stream, "r") as opened:
        return int(opened.attrs["manifest_crc32"])
    return None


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
        arrays = ArrayReader(file, stream, verify=verify)
        text = arrays.fetch("/manifest", int(file.attrs["manifest_crc32"]), "S")
        results = manifest.decode(json.loads(text.tobytes()), arrays)
    if problem := misfit(results):
        raise DamageError(problem)
    return results


def misfit(results: Results) -> str:
    """Which lengths or indices disagree with the data, if any. Compiled code takes them on trust."""
    return next((f"{what} do not fit its data" for what, fits in _fits(results) if not fits), "")


def _fits(results: Results) -> Iterator[tuple[str, bool]]:
    data, rows = results.data, len(results.data)
    held = rows if data.sample is None else len(data.sample)
    yield "the columns", data.values.shape == (held, len(data.columns))
    yield "the sampled rows", data.sample is None or within(data.sample, 0, rows)
    for classes in filter(None, (data.labels, data.predictions)):
        yield "the classes", classes.codes.shape == (rows,) and within(classes.codes, -1, len(classes.names))
    for array in (data.row_names, data.probabilities, data.pictures, *data.attributes.values()):
        yield "the row details", array is None or len(array) == rows
    for layout in results.layouts.values():
        yield (
            "the positions",
            layout.positions.ndim == 2 and len(layout.positions) == rows and layout.dims > 0,
        )
        yield "the fitted rows", layout.fitted_rows is None or within(layout.fitted_rows, 0, rows)
    for score in results.scores:
        kept = vars(score)["per_point"]
        yield (
            "the scores",
            kept is None or rows == (kept.length if isinstance(kept, Scattered) else len(kept)),
        )
