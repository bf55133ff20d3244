"""A classifier's probabilities: finding their columns, and the class that each column is for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, takewhile
from typing import Any

from glyphfold.dataset import Array, Categories, Column
from glyphfold.errors import InputError, listed
from glyphfold.inputs.columns.categories import recode
from glyphfold.inputs.columns.features import read_features, read_like
from glyphfold.inputs.formats.objects import library
from glyphfold.inputs.joining.second_sources import beside, own_column
from glyphfold.inputs.matrices.kinds import check_rows
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import fold, identity, is_count


def own_probabilities(table: Table, given: Any) -> list[str]:
    """The table's columns that the option `probabilities` names; none if it gives values or a file."""
    if isinstance(given, str):
        is_file = "," not in given and own_column(table, given, "probabilities") is None
        return [] if is_file else table.require_all([given], "probabilities")
    is_list = isinstance(given, list | tuple) or ("pandas" in library(given) and not hasattr(given, "index"))
    if is_list and all(isinstance(item, str | int) for item in given) and len(given) <= len(table.names):
        return table.require_all(given, "probabilities")
    return []


def read_probabilities(table: Table, options: Options) -> tuple[Array, list[str] | None]:
    """The probabilities that accompany features, and their columns' names, if they have any."""
    if columns := own_probabilities(table, options.probabilities):
        features = read_like(table, options, columns, [Column(name) for name in columns])
    else:
        table = beside(table, options.probabilities, "probabilities", options)
        label = table.find(options.label) if isinstance(options.label, str) and table.headed else None
        features = read_features(table, Options(kind="probabilities"), [label] if label else [], len(table))
        if table.headed and (
            others := [c.name for c in compress(features.columns, features.values.max(axis=0) > 1.01)]
        ):
            raise InputError(
                f"{table.source} holds values above 1 in {listed(others)}. Give {option('probabilities')} a "
                "source with only the probabilities, from 0 to 1, and perhaps the rows' names and the label."
            )
    names = [column.name for column in features.columns] if table.headed else None
    return check_rows(features.values, "probabilities", table.where), names


def probability_classes(
    count: int, columns: Sequence[str] | None, labels: Categories | None, sorted_as_text: bool
) -> tuple[tuple[str, ...], list[str]]:
    """The class of each of `count` columns, spelt as in `labels`, and notes.

    scikit-learn sorts labels that are Python strings as text, even if they are digits.
    """
    indices = tuple(map(str, range(count)))
    if labels is None:
        return (tuple(_stems(columns)) if columns and len(columns) == count else indices), []
    if columns and len(columns) < count:  # one column: of the class that ends its name, or else the second
        ending = recode(re.split(r"[\W_]+", columns[0].strip(")]"))[-1:], labels.names)[0]
        columns = labels.names[:: 1 if ending else -1] if ending >= 0 and len(labels.names) == 2 else None
    if columns and (named := _by_name(columns, labels.names)):
        return named, []
    numeric = all(isinstance(identity(name), float) for name in labels.names)
    if count == len(labels.names) and (not columns or _counts(columns) or numeric):
        names = labels.names if numeric and not sorted_as_text else tuple(sorted(labels.names))
        return names, [
            f"The probabilities' columns are taken as the classes in sorted order: {listed(names)}."
        ]
    if set(labels.names) <= set(indices):
        return indices, [f"The probabilities' columns are taken as the classes 0 to {count - 1}."]
    raise InputError(
        f"The {count} columns of probabilities ({listed(columns or ['unnamed'])}) cannot be matched to the "
        f"{len(labels.names)} classes of {labels.name} ({listed(labels.names)}). "
        "Name each column after its class."
    )


def probabilities_like(
    table: Table, unused: Sequence[str], classes: Sequence[str], options: Options
) -> Array | None:
    """The probabilities of these classes, in this order, if they come with the table's rows."""
    if options.probabilities is None:
        options = replace(options, probabilities=_named_after(unused, classes) if table.headed else None)
    if options.probabilities is None:
        return None
    values, columns = read_probabilities(table, options)
    if values.shape[1] == len(classes):
        if not columns or len(columns) == 1:
            return values
        if set(named := _by_name(columns, classes)) == set(classes):
            return values[:, [named.index(name) for name in classes]]
        if _counts(columns):
            return values
    raise InputError(f"{option('probabilities')} must have a column for each of {listed(classes)}.")


def _by_name(columns: Sequence[str], classes: Sequence[str]) -> tuple[str, ...]:
    """The columns' classes, or none if their names do not tell. A column may be for a class with no row."""
    matches = [(recode(words, classes), words) for words in (columns, _stems(columns))]
    codes, words = max(matches, key=lambda match: len(set(match[0]) - {-1}))
    matched = len(set(codes) - {-1})
    complete = matched == min(len(columns), len(classes))
    if matched == (codes >= 0).sum() and (complete or (matched and not _counts(columns))):
        return tuple(classes[code] if code >= 0 else word for code, word in zip(codes, words, strict=True))
    return ()


def _counts(columns: Sequence[str]) -> bool:
    """Whether the names are only positions, as in p0, p1, p2."""
    return is_count(_stems(columns))


def _stems(columns: Sequence[str]) -> list[str]:
    """The names without what they all share: `p_oak`, `P(oak)` and `oak prob` are all `oak`."""

    def shared(names: Sequence[str], pattern: str) -> int:
        common = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
        return len(re.findall(pattern, "".join(letters[0] for letters in common))[0])

    numbered = all(re.fullmatch(r"[^\W\d]*\d+", name) for name in columns)
    start = shared(columns, r"^\D*" if numbered else r"^.*(?:[^\w-]|_|(?<=\w)-)|^")
    end = shared([name[::-1] for name in columns], r"^.*[\W_]|^")
    stems = [name[start : len(name) - end] for name in columns]
    return stems if all(stems) else list(columns)


def _named_after(names: Sequence[str], classes: Sequence[str]) -> list[str] | None:
    """The columns that are named after each of these classes in one way, such as `p_oak` and `p_pine`."""
    folded, first = {fold(name): name for name in names}, fold(classes[0])
    for name in folded:
        for before, _, after in (name.partition(first), name.rpartition(first)) if first in name else ():
            wanted = [before + fold(other) + after for other in classes]
            if all(column in folded for column in wanted):
                return [folded[column] for column in wanted]
    return None
