"""CSV and other delimited text, as columns of strings."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from statistics import fmean
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.inputs.framing import framed
from glyphfold.inputs.header import TOP_ROWS, find_header, shape
from glyphfold.inputs.options import LONGEST_CELL, Options, check_unpacked, lines_named, listed, option
from glyphfold.inputs.table import Cells, Table, check_width
from glyphfold.memory import require_memory

# Without Windows-1250 and its like, which chardet cannot tell from Windows-1252 by a few accents.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)
_TOP_BYTES = 4 << 20
_ROOM = 5
"""Bytes of memory for each of text: for it, its cells and their numbers."""


def read_delimited(source: str, stream: IO[bytes], packed: int, options: Options) -> Table:
    """The table in a stream of text, which comes from a file of `packed` bytes."""
    data, encoding = _as_utf8(source, _contents(source, stream, packed), options.encoding)
    if re.match(
        rb'\s*(\[?\s*\{\s*"|<(!doctype|html|\?xml)|(%.*\n\n*)*@relation)', data[:9999], re.IGNORECASE
    ):
        raise InputError(f"{source} is JSON, XML, HTML or ARFF, which are not read. Save the table as CSV.")
    hint = re.match(rb'"?sep=(.)"?[\r\n]', data)
    separator = options.separator or (hint[1].decode() if hint else _separator(_top_lines(data)))
    if separator == " ":  # columns aligned by runs of spaces
        data = re.sub(rb'(?m)("[^"]*")|^[ \t]+|[ \t]+(?=\r?$)|( )[ \t]*', rb"\1\2", data)
    elif f'{separator} "'.encode() in data[:_TOP_BYTES]:  # Arrow knows a quote only at a cell's very start
        data = re.sub(rb'("[^"]*")|(%b) +(?=")' % re.escape(separator.encode()), rb"\1\2", data)
    lines = _top_lines(data)
    top, ends = _split(source, lines, separator)
    header, start = find_header(source, top, options.header)
    widths = Counter(len(row) for row in top[start:] if "".join(row).strip())
    if not widths:
        raise InputError(
            f"{source} has a header and no rows. If that line is data, use {option('header', 0)}."
        )
    width = max(widths, key=lambda cells: (widths[cells], cells))
    names = None if header is None else _fitted_header(source, top[header], top[start:], width)
    width = len(names) if names else max(w for w in widths if w == width or widths[w] * 5 > widths.total())
    check_width(source, width)
    first_line = ends[start - 1] if start else 0
    body = memoryview(data)[len("".join(lines[:first_line]).encode()) :]
    columns, numbers, faults = _parse(source, body, separator, width, first_line + 1, b'"' in data)
    above = [ends[at] for at in range(start) if at != header and "".join(top[at]).strip()]
    table = framed(source, names, columns, numbers, above)
    assert table.lines is not None
    notes = list(table.notes)
    for fault, at in faults.items():
        if kept := np.intersect1d(at, table.lines).tolist() if at else []:
            notes.append(f"Malformed, with {fault}: {lines_named(kept)}.")
    if not encoding.lower().startswith(("utf", "ascii")) and not options.encoding:
        notes.append(f"The text is read as {encoding}; if letters look wrong, use --encoding.")
    return replace(table, separator=separator, notes=tuple(notes))


def _contents(source: str, stream: IO[bytes], packed: int) -> bytes:
    """All of a stream, which may be unpacking a small file into more than memory holds."""
    pieces: list[bytes] = []
    size = packed
    while True:
        check_unpacked(source, size, packed)
        require_memory(_ROOM * size, f"Reading {source}", "Save it as Parquet, which is read in blocks.")
        if not (piece := stream.read(max(packed, 64 << 20))):
            return b"".join(pieces)
        pieces.append(piece)
        size = sum(map(len, pieces))


def _as_utf8(source: str, data: bytes, encoding: str | None) -> tuple[bytes, str]:
    import chardet

    plain = data.isascii() and b"\0" not in data
    sample = 1 << 14 if plain else len(data)  # the only accent may be on the last line
    encoding = encoding or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=sample)["encoding"]
    if encoding is None:
        raise InputError(
            f"{source} is not text or any format that is read here. If it is text, give {option('encoding')}."
        )
    if encoding == "ascii" and plain:
        return data, encoding
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{source} cannot be read as {encoding}: {error}. Give {option('encoding')}."
        ) from None


def _top_lines(data: bytes) -> list[str]:
    """The first whole lines, with their ends: fewer of them if they are long, but several."""
    lines: list[str] = []
    size = 0
    for line in islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), TOP_ROWS):
        lines.append(line)
        if (size := size + len(line)) > _TOP_BYTES and len(lines) >= 10:
            break
    return lines


def _separator(lines: list[str]) -> str:
    """The character that splits the most lines into equally many cells.

    Commas and spaces also occur inside cells, so they lose a tie unless they give more whole cells.
    """
    text = re.sub(r'"[^"]*"', '"', "".join(lines))
    bare = [
        line for line in text.replace("\r", "\n").split("\n") if line.strip() and not line.startswith("#")
    ]

    def agreement(separator: str) -> float:
        counts = [len(line.split()) - 1 if separator == " " else line.count(separator) for line in bare]
        usual = Counter(filter(None, counts)).most_common(1)
        return usual[0][1] / len(bare) if usual else 0

    def numbers(separator: str) -> float:
        cells = [cell.strip() for cell in bare[-1].split(separator)]
        return fmean(cell == '"' or shape(cell) == "number" for cell in cells)

    shares = {separator: agreement(separator) for separator in "\t;|,"}
    best = max(shares, key=shares.__getitem__)
    if shares[best] > 0.3 and best != ",":
        return "," if shares[","] == shares[best] and numbers(",") > numbers(best) else best
    figures = (bool(re.search(r"(^|\s)[-+]?\.?\d[\d.e+-]*(\s|$)", line)) for line in bare)
    if shares[","] <= 0.3 and agreement(" ") > 0.8 and 2 * sum(figures) >= len(bare):
        return " "
    # A single column with decimal commas, under a header that has none.
    if len(bare) > 1 and "," not in bare[0] and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in bare[1:]):
        return ";"
    return ","


def _split(source: str, lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Rows of cells, and the line on which each ends."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    reader = csv.reader(lines, delimiter=separator)
    try:
        rows = [(row, reader.line_num) for row in reader]
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}: {error}. Look for an unclosed quote.") from None
    return [row for row, _ in rows], [end for _, end in rows]


def _fitted_header(source: str, names: list[str], rows: list[list[str]], width: int) -> list[str]:
    """A name for each cell of the usual row."""
    if names[0].strip() == "#" and len(names) == width + 1:  # NumPy's header
        return names[1:]
    if len(names) >= width or not any(
        "".join(row[len(names) :]).strip() for row in rows if len(row) == width
    ):
        return names
    if len(names) + 1 == width and len({row[0] for row in rows if row}) == sum(map(bool, rows)):
        return ["", *names]  # R gives the column of row names no header
    raise InputError(
        f"The header of {source} has {len(names)} cells and its rows have {width}. Put quotes round cells "
        f"that hold the separator, or give {option('separator')} or {option('header')}."
    )


def _parse(
    source: str, body: memoryview, separator: str, width: int, first_line: int, quoted: bool
) -> tuple[list[Cells], Array, dict[str, list[int]]]:
    """The columns, each row's line, and the lines that have the wrong number of cells."""
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = [str(at) for at in range(width)]
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(body),
            # One thread, since Arrow numbers the ragged rows only then.
            pa.csv.ReadOptions(use_threads=False, block_size=max(16 << 20, width << 12), column_names=names),
            pa.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{source} cannot be split into rows; look for an unclosed quote. ({error})"
        ) from None
    count = len(table) + len(ragged)
    regular = np.delete(np.arange(count), list(ragged))
    rows = {at: _split(source, [text], separator)[0][0] for at, text in ragged.items()}
    comments = [
        at for at, row in rows.items() if re.match(rf"#([ #]|[^{re.escape(separator)}]*$)", ragged[at])
    ]
    short = [at for at, row in rows.items() if len(row) < width]
    long = [at for at, row in rows.items() if "".join(row[width:]).strip() and at not in comments]
    if rows:
        rows |= {at: [] for at in comments} | {at: ["?"] * width for at in long}
        mended = [
            [row[at] or None if at < len(row) else None for row in rows.values()] for at in range(width)
        ]
        table = pa.concat_tables([table, pa.table(mended, schema=table.schema)])
        table = table.take(np.argsort(np.concatenate([regular, list(rows)])))
    lines = first_line + np.arange(count)
    if quoted:
        lines += _breaks_before(source, body, table.columns, lines, separator)
    for cells in table.columns:
        if (
            cells.nbytes > LONGEST_CELL
            and (pc.max(sizes := pc.binary_length(cells)).as_py() or 0) > LONGEST_CELL
        ):
            raise InputError(
                f"A cell on line {lines[pc.index(sizes, pc.max(sizes)).as_py()]} of {source} is longer than "
                f"the limit of {LONGEST_CELL:,} bytes. Look for an unclosed quote, or shorten it."
            )
    if len(long) > max(1, count // 20):
        raise InputError(
            f"Lines {listed(lines[long])} of {source} have more than the {width} cells of the others. "
            f"Put quotes round cells that hold {separator!r}, or give {option('separator')}."
        )
    faults = {"too few cells (the last are taken as gaps)": short, "too many cells (all taken as gaps)": long}
    return table.columns, lines, {fault: lines[at].tolist() for fault, at in faults.items()}


def _breaks_before(
    source: str, body: memoryview, columns: list[Cells], lines: Array, separator: str
) -> Array:
    """For each row, the line breaks inside the cells above it. Refuses a quote that has swallowed rows."""
    breaks = np.zeros(len(lines), np.int64)
    if np.count_nonzero(np.frombuffer(body, np.uint8)[:-1] == ord("\n")) < len(lines):
        return breaks
    for cells in columns:
        inside = pc.count_substring(cells, "\n").fill_null(0).to_numpy()
        breaks += inside
        for row in np.flatnonzero(inside)[:1000]:
            rest = cells[row].as_py().splitlines()[1:]
            if sum(line.count(separator) == len(columns) - 1 > 0 for line in rest) > max(1, 0.8 * len(rest)):
                raise InputError(
                    f"A quote on line {lines[row] + breaks[:row].sum()} of {source} is not closed, and runs "
                    "on over the rows below. Close it or remove it."
                )
    return np.asarray(np.cumsum(breaks) - breaks)
