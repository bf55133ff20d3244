"""The one join: which row of a second source belongs to each row of the data."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.dataset import Array, Categories, Dataset
from glyphfold.errors import InputError
from glyphfold.inputs.cells import Cells, as_text, is_text, to_cells, to_numpy
from glyphfold.inputs.columns.identifiers import called_identifier, is_unnamed
from glyphfold.inputs.matrices.distances import objects_behind
from glyphfold.inputs.messages import option
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import fold, is_count, shape

_HEAD = 50
_OF_A_ROW = re.compile(r"(sample|subject|patient|participant|cell|barcode)s?([ _-]?name)?|name")
"""Titles under which a first column names the rows, even with numbers."""
_BY_ORDER = "put them in the same order, and leave the names out of one"


@dataclass(frozen=True, eq=False)
class Key:
    """An index or a column by which rows could be matched."""

    title: str
    words: Cells
    strength: Literal["names", "possible", "numbers"]
    """`names` must agree with the other side's. A `possible` key is used only if it does. `numbers` are
    whole numbers with no title, as pandas and R write them, which may only count the rows."""
    column: str | None = None
    """None for an index."""
    is_unique: bool = True
    implied: bool = False
    """It is pandas' default index, which nobody chose."""

    @cached_property
    def counts(self) -> bool:
        """Whether the names are 0, 1, 2… or 1, 2, 3…"""
        if (first := self.words[0].as_py()) not in ("0", "1"):
            return False
        return bool(self.words.equals(_count(int(first), len(self.words))))

    @property
    def only_counts(self) -> bool:
        """Whether it is a count with no title, which names nothing."""
        return self.strength == "numbers" and self.counts


class Match(NamedTuple):
    """How the rows of a second source meet the data's."""

    rows: Array | None
    """Its row for each of the data's, or None if they are in the same order."""
    key: Key | None
    """What named its rows, if anything did."""
    by_name: bool


def keys_of(table: Table, titles: Collection[str] = (), *, only_index: bool = False) -> list[Key]:
    """The keys of a table, best first. `titles` are the folded names of the other side's columns."""
    found = []
    if table.row_names is not None:
        found.append(as_key(table.index_title, table.row_names))
    elif table.default_index:
        found.append(Key("", _count(0, len(table)), "numbers", implied=True))
    for at, (name, cells) in enumerate(() if only_index else table.cells.items()):
        shared = table.headed and fold(name) in titles
        if at < 50 or at >= len(table.cells) - 50 or shared or called_identifier(name):
            found.append(as_key(name, cells, name, at == 0, shared))
    ranks = ("names", "possible", "numbers")
    return sorted(filter(None, found), key=lambda key: (key.counts, ranks.index(key.strength)))


def names_table(data: Dataset) -> Table:
    """What is left of a table's keys once it is loaded: the rows' names, and the columns of strings."""
    columns = {name: column for name, column in data.attributes.items() if not isinstance(column, Categories)}
    strings = {name: column for name, column in columns.items() if column.dtype.kind in "OU"}
    names = data.row_names
    if names is not None and data.groups is not None and np.array_equal(names[:99], data.groups.texts()[:99]):
        names = None
    titled = names is None or any(np.array_equal(names, column) for column in strings.values())
    return Table(
        data.source or "The data",
        {name: to_cells(column) for name, column in strings.items()},
        np.empty((len(data), 0)),
        row_names=None if titled else to_cells(names),
    )


def as_key(
    title: str, cells: Cells, column: str | None = None, first: bool = False, shared: bool = False
) -> Key | None:
    """An index or a column as a key, if it can be one.

    `shared`: the other side has a column of this title.
    """
    counts = first and title.isdecimal() and is_count(_words(cells[:_HEAD]).to_pylist())  # under no header
    unnamed = not title or counts or is_unnamed(title) or fold(title) in ("index", "row")
    declared = column is None or unnamed or called_identifier(title)
    if pa.types.is_nested(cells.type) or not (declared or first or shared or is_text(cells)):
        return None
    head = [word for word in _words(cells[:_HEAD]).to_pylist() if word]
    whole = all(word.removeprefix("-").isdecimal() for word in head)
    dated = bool(head) and not shared and re.match(r"\d+[-/.:]\d+[-/.:]", head[0])
    shapes = ("word", "figure") if first and not dated else ("word",)  # a first column may hold 10A or 7-1
    worded = 2 * sum(shape(word) in shapes for word in head) > len(head)
    declared |= first and (whole or worded) and bool(_OF_A_ROW.fullmatch(fold(title)))
    varied = len(set(head)) >= 0.9 * min(len(cells), _HEAD)
    if not head or not (declared or (varied and (worded or first or shared))):
        return None
    words = _words(cells)
    share = len(words.unique()) / len(words)
    if unnamed and whole:
        return Key(title, words, "numbers", column) if share == 1 else None
    if share < 0.9 and column is not None and not unnamed:
        # A patient's id repeats, but may still lead to a table of patients.
        return Key(title, words, "possible", column, False) if shared and declared else None
    is_prose = any(" " in word for word in head) and (not first or sum(map(len, head)) > 40 * len(head))
    tags = worded and len(words) >= 5 and not is_prose
    certain = declared or tags or (shared and first and (whole or worded))
    return Key(title, words, "names" if certain else "possible", column, share == 1)


def match_rows(
    table: Table,
    ours: Sequence[Key],
    other: Table,
    theirs: Sequence[Key],
    what: str,
    *,
    cautious: bool = False,
) -> Match:
    """Match by name where both sides have names, and otherwise by order. `what` is for messages.

    With `cautious`, numbers that count the second source's rows are never trusted to be the data's: a layout
    is usually saved with a fresh count.
    """
    pairs = sorted(((a, b) for b in theirs for a in ours), key=lambda pair: pair[0].counts and pair[1].counts)
    titled = [(a, b) for a, b in pairs if "numbers" not in (a.strength, b.strength)]
    for a, b in titled:
        if (found := _by_name(a, b, what, cautious)) is not None:
            return found
    if all(_share(a.words, b.words) < 0.5 for a, b in pairs if not (a.only_counts or b.only_counts)):
        _refuse_column_names(table, theirs, what)
    _refuse_disagreement(table, other, titled, what)
    numbered = [pair for pair in pairs if pair not in titled]
    if not any(a.only_counts and b.only_counts for a, b in numbered):
        for a, b in numbered:
            if (found := _by_name(a, b, what, cautious)) is not None:
                return found
        _refuse_disagreement(table, other, numbered, what)
    if cautious and not ours and any(b.strength == "numbers" and _is_shuffled_count(b) for b in theirs):
        raise _two_ways(what)
    if len(other) != len(table):
        raise _other_length(table, other, what)
    return Match(
        None, next((key for key in theirs if not key.implied and key.strength != "possible"), None), False
    )


def _by_name(a: Key, b: Key, what: str, cautious: bool) -> Match | None:
    """The match by these two keys, if each of the data's names is there once."""
    if a.words.equals(b.words):
        return None if a.implied or b.implied else Match(None, b, True)
    alike = bool(a.title) and fold(a.title) == fold(b.title)
    if (a.implied and b.column is not None) or (b.implied and a.strength != "numbers"):
        return None  # a default index says nothing about a column
    if not (a.is_unique or alike) or (found := pc.index_in(a.words, b.words)).null_count:
        return None
    if len(b.words) == len(a.words):
        fresh_count = (
            b.counts and not alike and (cautious or (b.strength == "numbers" and a.strength != "numbers"))
        )
        if a.implied or b.implied or fresh_count:
            raise _two_ways(what)
    elif _among_by_chance(a, b) and not alike:
        return None
    rows = to_numpy(found)
    if not b.is_unique:
        uses = np.bincount(to_numpy(pc.index_in(b.words, b.words)), minlength=len(b.words))[rows]
        if (uses > 1).any():
            if b.strength == "possible":
                return None
            raise InputError(
                f"{what} has several rows named {a.words[int(uses.argmax())].as_py()!r}, so its rows cannot "
                f"be matched to the data's. Give each row a name of its own, or {_BY_ORDER}."
            )
    return Match(rows, b, True)


def _among_by_chance(a: Key, b: Key) -> bool:
    """Small whole numbers are found among many others, unless those are meant as names too."""
    return bool(a.words[0].as_py().isdecimal() and (a.only_counts or b.strength not in ("names", a.strength)))


def _refuse_column_names(table: Table, theirs: Sequence[Key], what: str) -> None:
    """Refuse where the second source names the data's columns."""
    columns = pa.array(table.names if table.headed else [], pa.large_string())
    for key in theirs:
        are_columns = _share(columns, key.words) > 0.5 and _share(key.words, columns) > 0.25
        if are_columns and key.strength == "names" and not key.counts:
            raise InputError(
                f"The names in {what}, such as {key.words[0].as_py()!r}, are those of the columns of "
                f"{table.source}, not of its rows. Swap its rows and columns with {option('transpose')}."
            )


def _refuse_disagreement(table: Table, other: Table, pairs: Sequence[tuple[Key, Key]], what: str) -> None:
    """Refuse where both sides name their rows, so that order would be a guess."""
    for a, b in sorted(pairs, key=lambda pair: -_share(pair[0].words, pair[1].words)):
        both = a.strength == b.strength != "possible"
        worded = shape(a.words[0].as_py()) == "word" or (a.title and fold(a.title) == fold(b.title))
        nearly = (worded or "possible" not in (a.strength, b.strength)) and _share(a.words, b.words) > 0.5
        if a.only_counts or b.only_counts or not (both or nearly):
            continue
        lacking = a.words.filter(pc.invert(pc.is_in(a.words, b.words)))
        spare = b.words.filter(pc.invert(pc.is_in(b.words, a.words)))
        if not len(lacking):
            if a.is_unique and b.is_unique:
                continue
            raise InputError(
                f"Rows share their names, such as {a.words[0].as_py()!r}, so those of {what} cannot be "
                f"matched to the data's. Give each row a name of its own, or {_BY_ORDER}."
            )
        name = lacking[0].as_py()
        (nearest,) = get_close_matches(name, (spare or b.words)[:5000].to_pylist(), 1, 0)
        raise InputError(
            f"The rows of {what} are named otherwise than the data's: {len(lacking):,} of {len(a.words):,} "
            f"are not there. The data has {name!r}, and {what} has {nearest!r}. Give both the same "
            f"names, or {_BY_ORDER}.{_hint(table, other)}"
        )


def _two_ways(what: str) -> InputError:
    return InputError(
        f"The data and {what} number their rows alike, but not in the same order, so rows could be matched "
        "in two ways. To match by number, give it in the data's order, as values.loc[data.index] does; to "
        "match by position, leave its numbers out, as values.to_numpy() does."
    )


def _other_length(table: Table, other: Table, what: str) -> InputError:
    return InputError(
        f"{what} gives {len(other):,} rows and {table.source} has {len(table):,}. Give one for each row, in "
        f"the same order, or name the rows on both sides.{_hint(table, other)}"
    )


def _hint(table: Table, other: Table) -> str:
    """What the two lengths suggest."""
    if len(other) != len(table) and 0 <= len(table.matrix_names or table.cells) - len(other) <= 1:
        return f" If the columns are the objects, use {option('transpose')}."
    if len(table.names) <= 3 and len(other) != len(table) and objects_behind(len(table)) == len(other):
        return f" If the data are distances, use {option('kind', 'distances')}."
    return ""


def _words(cells: Cells) -> Cells:
    words = pc.utf8_trim_whitespace(as_text(cells).cast(pa.large_string()).fill_null(""))
    if not pc.all(pc.string_is_ascii(words)).as_py():  # macOS decomposes the accents in file names
        words = pa.array([unicodedata.normalize("NFC", word) for word in words.to_pylist()], words.type)
    return words.combine_chunks() if isinstance(words, pa.ChunkedArray) else words


def _count(start: int, length: int) -> Cells:
    return pa.array(np.arange(start, start + length)).cast(pa.large_string())


def _is_shuffled_count(key: Key) -> bool:
    return not key.counts and _share(_count(0, len(key.words)), key.words) == 1


def _share(words: Cells, among: Cells) -> float:
    return float(pc.mean(pc.is_in(words, among)).as_py() or 0)
