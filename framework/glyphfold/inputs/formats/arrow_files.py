"""Files that Arrow reads in one call: Feather, Arrow streams, Hugging Face's saved data sets, JSON Lines."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from glyphfold.errors import InputError
from glyphfold.inputs.formats.file import File, filled_lines
from glyphfold.inputs.formats.objects import of_arrow
from glyphfold.inputs.limits import LONGEST_CELL, check_width
from glyphfold.inputs.table import Table
from glyphfold.runtime.memory import require_memory

_REMEDY = "Save it as Parquet, which is read in blocks."


def read_arrow(file: File) -> Table:
    """A Feather file or an Arrow stream."""
    require_memory(2 * file.size, f"Reading {file.name}", _REMEDY)
    open_reader = pa.ipc.open_file if file.start.startswith(b"ARROW1") else pa.ipc.open_stream
    return of_arrow(_read_all(file.name, open_reader(file.rewound())), file.name)


def read_saved_dataset(source: str, folder: Path) -> Table | None:
    """The folder that a Hugging Face data set's `save_to_disk` writes, if this is one."""
    if not (paths := sorted(folder.glob("data-*.arrow"))):
        return None
    require_memory(2 * sum(path.stat().st_size for path in paths), f"Reading {source}", _REMEDY)
    parts = [_read_all(source, pa.ipc.open_stream(pa.OSFile(str(path)))) for path in paths]
    return of_arrow(pa.concat_tables(parts), source)


def read_json_lines(file: File) -> Table | None:
    """An object on each line."""
    from pyarrow.json import read_json

    text = file.read()
    starts, ends, lines = filled_lines(text)
    if len(lines) < 2 and not re.search(r"\.(jsonl|ndjson)", file.name):  # one JSON document
        return None
    if (ends - starts).max() > LONGEST_CELL:
        raise InputError(
            f"Line {lines[(ends - starts).argmax()]} of {file.name} is longer than the limit of "
            f"{LONGEST_CELL:,} bytes. Save the data as Parquet."
        )
    if b"NaN" in text or b"Infinity" in text:  # which Python writes, although they are not JSON
        text = re.sub(rb'("(?:[^"\\]++|\\.)*+")|NaN|-?Infinity', lambda found: found[1] or b"null", text)
    try:
        table = read_json(pa.BufferReader(text))
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{file.name} cannot be read as JSON Lines ({str(error).rstrip('.')}). Each line must be one "
            "object, in UTF-8, and each field must keep one type."
        ) from None
    return replace(of_arrow(table, file.name), lines=lines if len(lines) == len(table) else None)


def _read_all(source: str, reader: Any) -> Any:
    check_width(source, len(reader.schema))
    return reader.read_all()
