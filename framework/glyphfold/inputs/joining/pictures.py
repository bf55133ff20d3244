"""A small picture for each row, from an array or a folder of images."""

from __future__ import annotations

from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError, listed
from glyphfold.inputs.blocks import damaged
from glyphfold.inputs.formats.sources import is_path
from glyphfold.inputs.messages import option
from glyphfold.inputs.words import fold, natural
from glyphfold.runtime.files import as_path
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.threads import blocks, in_threads

LARGEST_SIDE = 128
"""Image files are shrunk to this many pixels."""


def read_pictures(given: Any, rows: int, row_names: Array | None) -> tuple[Array, list[str]]:
    """uint8 pictures, rows × height × width with a last axis of 3 for colour, and notes."""
    notes: list[str] = []
    if is_path(given) and (path := as_path(given)).is_dir():
        files, notes = _files(path, rows, row_names)
        given = _read_images(files)
    elif is_path(given):
        given = _read_array(path, rows)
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
        return np.ascontiguousarray(array)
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


def _files(folder: Path, rows: int, row_names: Array | None) -> tuple[list[Path], list[str]]:
    """An image file for each row: the one with its name, or else the next in natural order."""
    from PIL import Image

    suffixes = Image.registered_extensions()
    found = {
        path.relative_to(folder).as_posix(): path
        for path in folder.rglob("*")
        if suffixes.get(path.suffix.lower()) in ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
        and not path.name.startswith(".")
    }
    named: dict[str, list[Path]] = {}
    for relative, path in found.items():
        for name in {relative, relative.removesuffix(path.suffix), path.name, path.stem}:
            named.setdefault(fold(name), []).append(path)
    names = [] if row_names is None else row_names.tolist()
    lacking = [name for name in names if len(named.get(fold(name), ())) != 1]
    if names and not lacking:
        return [named[fold(name)][0] for name in names], ["Pictures are matched to rows by name."]
    if len(lacking) < len(names) and not all(map(str.isdecimal, names)):
        raise InputError(f"{folder.name} has no picture, or several, for the rows named {listed(lacking)}.")
    if len(found) != rows:
        raise InputError(
            f"{folder.name} holds {len(found):,} images for {rows:,} rows. Give one for each row, or name "
            f"the column that holds the files' names with {option('names')}."
        )
    order = sorted(found, key=natural)
    return [found[name] for name in order], [f"Pictures are matched to rows in order: {listed(order, 3)}."]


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
