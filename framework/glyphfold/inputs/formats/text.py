"""How a text file was saved: its encoding, and the character between its cells."""

from __future__ import annotations

import io
import re
from collections import Counter
from itertools import islice
from statistics import fmean
from typing import IO

from glyphfold.errors import InputError
from glyphfold.inputs.formats.header import TOP_ROWS, shape
from glyphfold.inputs.limits import check_unpacked
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.runtime.memory import require_memory

# Without Windows-1250 and its like, which chardet cannot tell from Windows-1252 by a few accents.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)
_MARKUP = re.compile(rb'\s*(\[?\s*\{\s*"|<(!doctype|html|\?xml)|(%.*\n\n*)*@relation)', re.IGNORECASE)
_TOP_BYTES = 4 << 20
_MEMORY_PER_BYTE = 5
"""Bytes of memory for each of text: for it, its cells and their numbers."""


def read_text(source: str, stream: IO[bytes], packed: int, options: Options) -> tuple[bytes, str, str]:
    """A stream as UTF-8 that Arrow can split, the encoding that it had, and its separator."""
    data, encoding = _as_utf8(source, _contents(source, stream, packed), options.encoding)
    if _MARKUP.match(data[:9999]):
        raise InputError(f"{source} is JSON, XML, HTML or ARFF, which are not read. Save the table as CSV.")
    hint = re.match(rb'"?sep=(.)"?[\r\n]', data)
    separator = options.separator or (hint[1].decode() if hint else _separator(top_lines(data)))
    if separator == " ":  # columns aligned by runs of spaces
        data = re.sub(rb'(?m)("[^"]*")|^[ \t]+|[ \t]+(?=\r?$)|( )[ \t]*', rb"\1\2", data)
    elif b'"' in data and f'{separator} "'.encode() in data[:_TOP_BYTES]:
        # Arrow knows a quote only at a cell's very start.
        data = re.sub(rb'("[^"]*")|(%b) +(?=")' % re.escape(separator.encode()), rb"\1\2", data)
    return data, encoding, separator


def _contents(source: str, stream: IO[bytes], packed: int) -> bytes:
    """All of a stream, which may be unpacking a small file into more than memory holds."""
    pieces: list[bytes] = []
    size = packed
    while True:
        check_unpacked(source, size, packed)
        require_memory(
            _MEMORY_PER_BYTE * size, f"Reading {source}", "Save it as Parquet, which is read in blocks."
        )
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


def top_lines(data: bytes) -> list[str]:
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
