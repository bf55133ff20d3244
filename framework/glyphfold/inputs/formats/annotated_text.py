"""Tables with lines that declare their columns' types: Orange's .tab, and QIIME's metadata."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable
from dataclasses import replace

import pyarrow.compute as pc

from glyphfold.inputs.formats.delimited import read_delimited
from glyphfold.inputs.formats.file import START_BYTES, File
from glyphfold.inputs.table import Table, distinct_names

ORANGE = rb'[^\n]+\n([^\n]*[\t,;])?"?(c|d|continuous|discrete)"?[\t,;\r\n]'
QIIME = rb"(?i)(#.*\n|\r?\n)*?(#(sample|otu) ?id|sample-id|feature-id|[^\t\n]+(?=\t.*\n#q2:))\t"

_TYPE = re.compile(r"[cdst]?|continuous|discrete|string|text|time|\S+( \S+)+")
"""A categorical column may list its values instead."""
_ROLES = {"class", "meta", "ignore", "weight", *"cmiw"}


def read_orange(file: File) -> Table | None:
    """Three lines above the data give each column's name, its type, and its role."""
    top = file.text[:START_BYTES].decode(errors="ignore").splitlines()[:3]
    top += [""] * (3 - len(top))
    separator = max("\t,;", key=top[1].count)
    titles, types, roles = csv.reader(top, delimiter=separator)
    known = all(word in _ROLES or "=" in word for word in " ".join(roles).split())
    if not (known and len(types) == len(titles) > 1 and all(map(_TYPE.fullmatch, types))):
        return None
    if roles and all(len(cell) == 1 for cell in (*types, *roles)):  # two rows of categories called c and d
        return None
    table = _read_below(file, re.sub(rb"\n.*\n.*\n", b"\n\n\n", file.text, count=1), 1, separator)
    names = distinct_names(titles)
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
