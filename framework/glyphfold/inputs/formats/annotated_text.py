"""Tables with lines that declare their columns' types: Orange's .tab, and QIIME's metadata."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable
from dataclasses import replace

import pyarrow.compute as pc

from glyphfold.errors import InputError, listed
from glyphfold.inputs.formats.delimited import read_delimited
from glyphfold.inputs.formats.file import START_BYTES, File
from glyphfold.inputs.table import Table, distinct_names

ORANGE = rb'([^\n]*\n){1,9}?([^\n]*[\t,;])?"?(c|d|continuous|discrete|class)"?[\t,;\r\n]'
ORANGE_FLAGS = rb"([^\n]*[\t,;])?([cmi][CDST]|[CDST][cmi])#\w"
QIIME = rb"(?i)(#.*\n|\r?\n)*?(#(sample|otu) ?id|sample-id|feature-id|[^\t\n]+(?=\t.*\n#q2:))\t"

_TYPE = re.compile(r"[cdst]?|continuous|discrete|string|text|time|\S+( \S+)+")
"""A categorical column may list its values instead."""
_ROLES = {"class", "meta", "ignore", "weight", *"cmiw"}


def read_orange(file: File) -> Table | None:
    """Three lines above the data give each column's name, its type, and its role."""
    top = [
        line.decode(errors="ignore").rstrip("\r") for line in file.text[:START_BYTES].split(b"\n", 12)[:12]
    ]
    separator = max("\t,;", key="".join(top[1:]).count)
    header = next((at for at, line in enumerate(top[:-2]) if separator in line), None)  # below any title
    if header is None:
        return None
    try:
        titles, types, roles = (next(csv.reader([line], delimiter=separator)) for line in top[header:][:3])
    except csv.Error:  # a long text or a line break in a cell, so these are rows of data
        return None
    if not all(word in _ROLES or "=" in word for word in " ".join(roles).split()):
        return None
    if roles and all(len(cell) == 1 for cell in (*types, *roles)):  # two rows of categories called c and d
        return None
    declared = bool({"c", "d", "continuous", "discrete"}.intersection(types))
    if not (len(types) == len(titles) and all(map(_TYPE.fullmatch, types))):
        if declared and any(word in _ROLES for word in roles if len(word) > 1):
            raise InputError(
                f"Line {header + 2} of {file.name} should give each of the {len(titles):,} columns one of "
                f"Orange's types (continuous, discrete, string or time), and has {listed(types, 12)}. "
                "Correct it."
            )
        return None
    if not (declared or "class" in roles):
        return None
    text = re.sub(rb"((?:.*\n){%d}).*\n.*\n" % (header + 1), rb"\1\n\n", file.text, count=1)
    return _with_roles(_read_below(file, text, header + 1, separator), distinct_names(titles), types, roles)


def read_orange_flags(file: File) -> Table:
    """One line of names, with letters for the role and the type in front, as in `cD#iris`."""
    table = read_delimited(file)
    found = [re.fullmatch(r"([cmi][CDST]?|[CDST][cmi]?)#(.+)|()(.*)", name) for name in table.cells]
    flags, titles = zip(*((part[1] or "", part[2] or part[4]) for part in filter(None, found)), strict=True)
    names = distinct_names(titles)
    table = replace(table, cells=dict(zip(names, table.cells.values(), strict=True)))
    types, roles = [flag.strip("cmi").lower() for flag in flags], [flag.strip("CDST") for flag in flags]
    return _with_roles(table, names, types, roles)


def _with_roles(table: Table, names: list[str], types: list[str], roles: list[str]) -> Table:
    role = {name: set(words.split()) for name, words in zip(names, roles, strict=False)}
    classes = [name for name in role if role[name] & {"class", "c"}]
    aside = {name for name in role if role[name] & _ROLES}
    aside |= {name for name, kind in zip(names, types, strict=True) if kind in ("s", "string", "text")}
    nominal = [
        name for name, kind in zip(names, types, strict=True) if kind in ("d", "discrete") or " " in kind
    ]
    label = classes[0] if len(classes) == 1 else None
    return replace(_as_categories(table, nominal), metadata=frozenset(aside), label=label)


def read_qiime(file: File) -> Table:
    """The first column names the rows. A line that starts with # is a comment or a directive."""
    start = re.match(QIIME, file.text[:START_BYTES])
    assert start is not None
    header, end = start[0].count(b"\n") + 1, start.end()
    table = _read_below(file, file.text[:end] + re.sub(rb'\n"?#.*', b"\n", file.text[end:]), header, "\t")
    declared = re.search(rb"(?mi)^#q2:types\t.*", file.text)
    types = declared[0].decode().lower().split("\t") if declared else []
    nominal = [name for name, kind in zip(table.names, types, strict=False) if kind.strip() == "categorical"]
    return _as_categories(table, nominal)


def _read_below(file: File, text: bytes, header: int, separator: str) -> Table:
    table = read_delimited(
        replace(file, options=replace(file.options, header=header, separator=separator)), text
    )
    return replace(table, notes=(*table.notes, *file.notes))


def _as_categories(table: Table, names: Iterable[str]) -> Table:
    encoded = {name: pc.dictionary_encode(table.cells[name]) for name in names if name in table.cells}
    return replace(table, cells=table.cells | encoded)
