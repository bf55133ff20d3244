"""How a table was saved as text: the character between its cells, and whether quotes mean anything."""

from __future__ import annotations

import io
import re
from collections import Counter
from statistics import fmean

import numpy as np

from glyphfold.errors import InputError
from glyphfold.inputs.formats.header import TOP_ROWS
from glyphfold.inputs.options import Options
from glyphfold.inputs.words import shape

_MARKUP = re.compile(rb'\s*(\[?\s*\{\s*"|<(!doctype|html|\?xml)|(%.*\n\n*)*@relation)', re.IGNORECASE)
_TOP_BYTES = 4 << 20


def split_by(source: str, data: bytes, options: Options) -> tuple[bytes, str]:
    """Text in a form that Arrow can split, and its separator."""
    if _MARKUP.match(data[:9999]):
        raise InputError(
            f"{source} is JSON, XML, HTML or ARFF, which are not read. Save the table as CSV or JSON Lines."
        )
    hint = re.match(rb'"?sep=(.)"?[\r\n]', data)
    separator = options.separator or (hint[1].decode() if hint else _separator(top_lines(data)))
    if separator == " ":  # columns aligned by runs of spaces
        data = re.sub(rb'(?m)("[^"]*")|^[ \t]+|[ \t]+(?=\r?$)|( )[ \t]*', rb"\1\2", data)
    elif separator == "\t" and b'"' in data and _quotes_are_text(data):
        data = re.sub(
            rb'(?m)(?<![^\t\n])[^\t\r\n"]*"[^\t\r\n]*',
            lambda cell: b'"%b"' % cell[0].replace(b'"', b'""'),
            data,
        )
    elif b'"' in data and f'{separator} "'.encode() in data[:_TOP_BYTES]:
        # Arrow knows a quote only at a cell's very start.
        data = re.sub(rb'("[^"]*")|(%b) +(?=")' % re.escape(separator.encode()), rb"\1\2", data)
    return data, separator


def _quotes_are_text(data: bytes) -> bool:
    """Whether tabs alone make a table, and some quote has no partner on its line, as in a vocabulary."""
    text = np.frombuffer(data.rstrip(b"\r\n"), np.uint8)
    ends = np.append(np.flatnonzero(text == ord("\n")), len(text))
    tabs, quotes = (
        np.diff(np.flatnonzero(text == ord(mark)).searchsorted(ends), prepend=0) for mark in '\t"'
    )
    return bool((tabs == tabs[0]).all() and (quotes % 2).any())


def top_lines(data: bytes) -> list[str]:
    """The lines of the first rows, with their ends: fewer rows if they are long, but several.

    A quoted cell, such as a vector that NumPy printed, may run over hundreds of lines.
    """
    lines: list[str] = []
    size = rows = quotes = 0
    for line in io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""):
        lines.append(line)
        size, quotes = size + len(line), quotes + line.count('"')
        rows += quotes % 2 == 0
        if rows == TOP_ROWS or (size > _TOP_BYTES * (1 + quotes % 2) and len(lines) >= 10):
            break
    return lines


def _separator(lines: list[str]) -> str:
    """The character that splits the most lines into equally many cells.

    Commas and spaces also occur inside cells, so they lose a tie unless they give more whole cells.
    """
    tabs = {line.count("\t") for line in lines if line.strip()}
    paired = len(tabs) > 1 or tabs == {0}  # in a table of tabs, a quote may be a word
    text = re.sub(r'"[^"]*"', '"', "".join(lines)) if paired else "".join(lines)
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
