"""What is known about each row besides its features: its class, and a classifier's opinion of it."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array, Categories
from glyphfold.errors import InputError
from glyphfold.inputs.categories import categorise, identity, recode
from glyphfold.inputs.features import texts
from glyphfold.inputs.options import MOST_CLASSES, Options, listed, option
from glyphfold.inputs.quantities import QuantityReader, distinct
from glyphfold.inputs.sources import is_path, read_table
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import fold


def own_column(table: Table, given: Any, purpose: str) -> str | None:
    """The column of the table that an option names, or None if it gives values or a file."""
    if isinstance(given, int | np.integer):
        return table.require(int(given), purpose)
    if isinstance(given, str) and (table.find(given) or not os.path.isfile(given)):  # noqa: PTH113
        return table.require(given, purpose)
    return None


def one_column(table: Table, given: Any, purpose: str, options: Options) -> Table:
    """The values that an option gives for the table's rows, as a table of one column."""
    if (name := own_column(table, given, purpose)) is not None:
        name = name if table.headed or name in table.cells and table.matrix is not None else f"column {name}"
        cells = table.column(name.removeprefix("column ") if name not in table.names else name)
        return Table(table.source, {name: cells}, lines=table.lines, separator=table.separator)
    other = beside(table, given, purpose, options)
    names = other.names
    if len(names) == 2 and other.matrix is None:
        names, other = names[1:], _joined(table, other, purpose)
    if len(names) != 1:
        raise InputError(
            f"{option(purpose)} takes one value for each row, and {other.source} has {len(names):,} columns. "
            "Keep only the one that is meant; for one-hot labels, take the argmax."
        )
    cells = other.column(names[0])
    return Table(
        other.source,
        {names[0] if other.headed else purpose: cells},
        lines=other.lines,
        separator=other.separator,
    )


def beside(table: Table, given: Any, purpose: str, options: Options) -> Table:
    """A second source that has a row for each of the table's."""
    reading = Options(encoding=options.encoding)
    if is_path(given):
        for header in (None, 0, 1):  # the number of rows settles whether there is a header
            try:
                other = read_table(Path(given), replace(reading, header=header))
            except InputError:
                if header == 1:
                    raise
                continue
            if len(other) == len(table) and not (header == 0 and _lone_first(other)):
                return other
        other = read_table(Path(given), reading)
    else:
        other = read_table(given, reading)
    if len(other) != len(table):
        raise InputError(
            f"{option(purpose)} gives {len(other):,} rows and {table.source} has {len(table):,}. "
            "Give one for each row, in the same order."
        )
    return other


def _lone_first(table: Table) -> bool:
    """Whether the first row is the only one of its kind, and so a header after all."""
    _, rows = distinct(table.column(table.names[-1]))
    counts = np.bincount(rows)
    return bool(counts[rows[0]] == 1 == (counts == 1).sum())


def _joined(table: Table, other: Table, purpose: str) -> Table:
    """A file of keys and values, in the order of the table's column with the same keys."""
    keys = texts(other.column(other.names[0]))
    row_of = {key: row for row, key in enumerate(keys)}
    shared = table.find(other.names[0]) if other.headed else None
    columns = [table.row_names, *(table.column(name) for name in (shared, table.names[0]) if name)]
    for cells in columns if len(row_of) == len(keys) else ():
        if cells is not None and set(own := texts(cells)) == row_of.keys():
            return other.take(np.array([row_of[key] for key in own]))
    counted = any(list(keys) == [str(row + start) for row in range(len(keys))] for start in (0, 1))
    if not counted and not other.names[0].startswith("unnamed"):
        raise InputError(
            f"{option(purpose)}: the first column of {other.source} does not hold the names of the rows of "
            f"{table.source}. Give one column, or two with each row's name first."
        )
    return other


def read_label(
    column: Table, options: Options, gap_words: Collection[str], as_classes: bool
) -> tuple[Categories | Array, list[str]]:
    """A table's only column as classes or, where it holds measurements, as numbers. Also notes."""
    name = column.names[0]
    numbers = None if as_classes else QuantityReader(column, options).read(name)
    if numbers is not None and _measures(numbers.values):
        note = f"{name} holds measurements, so it is a colour scale; --nominal makes classes of it."
        strays = [f"In {name}, not a number: {listed(map(column.where, numbers.strays[:99]))}."]
        return numbers.values.astype(np.float64), [note, *strays[: len(numbers.strays)]]
    words, rows = distinct(column.cells[name])
    if len(words) > MOST_CLASSES + 1:
        raise InputError(
            f"{name} has {len(words):,} different values, and the limit is {MOST_CLASSES:,} classes. Choose "
            f"another {option('label')}; if these name the rows, give them as {option('names')}."
        )
    return categorise(name, words.to_pylist(), rows, options, gap_words)


def _measures(values: Array) -> bool:
    """Whether numbers are too varied to be classes. Classes may be many if they are numbered from 0 or 1."""
    known = values[~np.isnan(values)]
    different = pa.array(known).unique().to_numpy()
    count = len(different)
    if (different % 1).any():
        return count > min(20, max(4, len(known) / 2))
    numbered = count > 0 and different.min() in (0, 1) and different.max() <= 1.1 * count
    most = min(MOST_CLASSES, len(known) / 2) if numbered else min(100, len(known) / 4)
    return count > max(20, most)


def probability_classes(
    columns: Sequence[str], headed: bool, labels: Categories | None, as_text: bool
) -> tuple[tuple[str, ...], list[str]]:
    """The class of each column of probabilities, spelt as in `labels`, and notes.

    `as_text` says that the labels were Python strings, which scikit-learn sorts as text even if they are digits.
    """
    count = len(columns)
    stems = class_stems(columns)
    if labels is None:
        return tuple(stems if headed else map(str, range(count))), []
    matches = [(recode(words, labels.names), words) for words in (columns, stems)]
    codes, words = max(matches, key=lambda match: len(set(match[0]) - {-1}))
    matched = len(set(codes) - {-1})
    counted = list(stems) in ([str(at + start) for at in range(count)] for start in (0, 1))
    complete = matched == min(count, len(labels.names))
    if headed and matched == (codes >= 0).sum() and (complete or (matched and not counted)):
        return tuple(labels.names[c] if c >= 0 else word for c, word in zip(codes, words, strict=True)), []
    numeric = not any(isinstance(identity(name), str) for name in labels.names)
    if count == len(labels.names) and (not headed or counted or numeric):
        names = labels.names if numeric and not as_text else tuple(sorted(labels.names))
        return names, [
            f"The columns of probabilities are taken to be the classes in sorted order: {listed(names)}."
        ]
    indices = tuple(map(str, range(count)))
    if set(labels.names) <= set(indices):
        return indices, [f"The columns of probabilities are taken to be the classes 0 to {count - 1}."]
    raise InputError(
        f"The {count} columns of probabilities ({listed(columns)}) cannot be matched to the {len(labels.names)} "
        f"classes of {labels.name} ({listed(labels.names)}). Name each column after its class."
    )


def class_stems(columns: Sequence[str]) -> list[str]:
    """The names without what they all share: `p_oak`, `P(oak)` and `oak prob` are all `oak`."""
    if len(columns) < 2:
        return list(columns)
    start = os.path.commonprefix(list(columns))
    end = os.path.commonprefix([name[::-1] for name in columns])
    numbered = all(name[len(start) :].isdecimal() for name in columns)
    prefix = re.match(r"\D*" if numbered else r"(?s).*[\W_]|", start)
    suffix = re.match(r"(?s).*[\W_]|", end)
    assert prefix and suffix
    stems = [name[prefix.end() : len(name) - suffix.end()] for name in columns]
    return stems if all(stems) else list(columns)


def probability_columns(names: Sequence[str], classes: Sequence[str]) -> list[str] | None:
    """Among columns, those named after each of these classes in one way, such as `p_oak` and `p_pine`."""
    folded = {fold(name): name for name in names}
    first = fold(classes[0])
    for name in folded:
        for before, _, after in (name.partition(first), name.rpartition(first)) if first in name else ():
            wanted = [before + fold(other) + after for other in classes]
            if all(column in folded for column in wanted):
                return [folded[column] for column in wanted]
    return None


def as_predictions(predicted: Categories, labels: Categories | None) -> Categories:
    """Predicted classes, renumbered so that the labels' classes come first."""
    known = labels.names if labels else ()
    codes = recode(predicted.names, known)
    new = [name for name, code in zip(predicted.names, codes, strict=True) if code < 0]
    if known and len(new) == len(codes) > 0:
        raise InputError(
            f"The predictions ({listed(new)}) share no class with the labels ({listed(known)}). "
            f"Spell {option('predictions')} as the labels are spelt."
        )
    codes[codes < 0] = len(known) + np.arange(len(new))
    return Categories(predicted.name, np.append(codes, np.int32(-1))[predicted.codes], (*known, *new))
