"""A small picture for each row, from an array or a folder of images."""

from __future__ import annotations

from dataclasses import replace
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array, Dataset, natural_order
from glyphfold.errors import InputError, listed
from glyphfold.inputs.blocks import damaged
from glyphfold.inputs.formats.objects import library, read_object
from glyphfold.inputs.formats.sources import is_path
from glyphfold.inputs.joining.rows import Key, keys_of, match_rows, names_table
from glyphfold.inputs.messages import Quoting, option
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import fold
from glyphfold.runtime.files import as_path
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.threads import blocks, in_threads

LARGEST_SIDE = 128
"""Image files are shrunk to this many pixels."""


def read_pictures(given: Any, data: Dataset) -> tuple[Array, list[str]]:
    """uint8 pictures, rows × height × width with a last axis of 3 for colour, and notes."""
    rows, notes = len(data), list[str]()
    if is_path(given) and (path := as_path(given)).is_dir():
        files, notes = _files(path, data)
        given = _read_images(files)
    elif is_path(given):
        given = _read_array(path, rows)
    elif "pandas" in library(given):
        table, other = names_table(data), read_object(given.index.to_series())
        theirs = keys_of(other, only_index=True)
        order = match_rows(table, keys_of(table), other, theirs, option("pictures"), cautious=True).rows
        given = list(given.to_numpy()[slice(None) if order is None else order])
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError(
            f"{option('pictures')} must all be of one size; or give a folder of images."
        ) from None
    if array.ndim == 2 and (side := isqrt(array.shape[1])) ** 2 == array.shape[1]:
        array = array.reshape(-1, side, side)
    if array.ndim == 4 and array.shape[3] not in (1, 3, 4) and array.shape[1] in (1, 3, 4):
        array = np.moveaxis(array, 1, 3)
    shaped = array.ndim == 3 or (array.ndim == 4 and array.shape[3] in (1, 3, 4))
    if not shaped or len(array) != rows or array.dtype.kind not in "biuf" or not array.size:
        raise InputError(
            f"{option('pictures')} must be numbers of shape ({rows}, height, width), with a last axis of 3 "
            f"for colour, and these are {array.dtype} of shape {array.shape}."
        )
    if array.ndim == 4:
        array = array[..., 0] if array.shape[3] == 1 else array[..., :3]
    return _as_bytes(array), notes


def _as_bytes(array: Array) -> Array:
    """The whole set's range spread over 0 to 255, so that pictures stay comparable."""
    if array.dtype == np.uint8:
        return array.copy("C")
    parts = blocks(len(array), (1 << 20) // array[0].size)
    finite = (array[part][np.isfinite(array[part])] for part in parts)
    ends = [float(end) for values in finite if values.size for end in (values.min(), values.max())]
    low, high = min(ends, default=0), max(ends, default=0)
    result = np.empty(array.shape, np.uint8)
    for part in parts:
        scaled = (array[part].astype(np.float64) - low) * (255 / (high - low or 1))
        result[part] = np.nan_to_num(scaled).clip(0, 255).round()
    return result


def _read_array(path: Path, rows: int) -> Array:
    try:
        held = np.load(path)
        if isinstance(held, np.ndarray):
            return held
        with held:
            names = [name for name in held if name in ("pictures", "images")] or list(held)
            fitting = [name for name in names if len(names) == 1 or held[name].ndim > 2]
            if len(fitting) == 1:
                return np.asarray(held[fitting[0]])
    except Exception as error:
        raise damaged(path.name, error) from error
    raise InputError(
        f"{path.name} holds the arrays {listed(names)}. Call the one with {rows:,} pictures 'pictures'."
    )


def _files(folder: Path, data: Dataset) -> tuple[list[Path], list[str]]:
    """An image file for each row: by name or, where either side has none, in natural order."""
    from PIL import Image

    suffixes = Image.registered_extensions()
    found = {
        path.relative_to(folder).as_posix(): path
        for path in folder.rglob("*")
        if suffixes.get(path.suffix.lower()) in ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
        and not path.name.startswith(".")
    }
    order = sorted(found, key=natural_order)
    if not order:
        raise InputError(f"{folder.name} holds no images. Give {option('pictures')} the folder that does.")
    files = [found[name] for name in order]
    stems = [name.removesuffix(file.suffix) for name, file in zip(order, files, strict=True)]
    spellings = [[file.stem for file in files], [file.name for file in files], stems, order]
    numbered = all(map(str.isdecimal, spellings[0]))
    keys = [Key("", _folded(names), "possible" if numbered else "names") for names in spellings]
    theirs = [replace(key, is_unique=len(key.words.unique()) == len(files)) for key in keys]
    theirs.sort(key=lambda key: not key.is_unique)
    table = names_table(data)
    ours = [replace(key, words=_folded(key.words.to_pylist())) for key in keys_of(table)]
    ours = [replace(key, strength="possible") if key.words[0].as_py().isdecimal() else key for key in ours]
    other = Table("the folder", matrix=np.empty((len(files), 0)))
    rows, _, by_name = match_rows(table, ours, other, theirs, option("pictures"))
    if not by_name:
        note = "Pictures are matched to rows in order"
        return files, [Quoting.of(f"{note}: {listed(order, 3)}.", f"{note}.")]
    files = files if rows is None else [files[row] for row in rows]
    extra = len(order) - len(set(files))
    return files, [
        "Pictures are matched to rows by name" + f"; {extra:,} more are left out" * bool(extra) + "."
    ]


def _folded(names: list[str]) -> Any:
    return pa.array([fold(name).replace("\\", "/") for name in names], pa.large_string())


def _read_images(files: list[Path]) -> Array:
    """The images at the first one's size, padded to its shape; grey if all are."""
    from PIL import Image, ImageOps

    def read(path: Path, size: tuple[int, int] | None = None) -> Array:
        try:
            with Image.open(path) as file:
                file.draft(None, (LARGEST_SIDE, LARGEST_SIDE))
                image = ImageOps.exif_transpose(file)
                if image.mode.startswith(("I", "F")):
                    image = Image.fromarray(_as_bytes(np.asarray(image)[None])[0])
                if image.has_transparency_data:
                    image = Image.alpha_composite(
                        Image.new("RGBA", image.size, "white"), image.convert("RGBA")
                    )
                image = image.convert("RGB")
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise damaged(path.name, error) from error
        image.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
        return np.asarray(image if size is None else ImageOps.pad(image, size))

    height, width, _ = read(files[0]).shape
    require_memory(6 * len(files) * height * width, "Holding the pictures", "Make them smaller.")
    stack = np.stack(in_threads(lambda path: read(path, (width, height)), files, "Reading pictures"))
    return stack[..., 0] if (stack[..., :1] == stack).all() else stack
