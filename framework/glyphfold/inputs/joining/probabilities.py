"""A classifier's probabilities: finding their columns, and the class that each column is for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, takewhile
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Categories, Column
from glyphfold.errors import InputError, listed
from glyphfold.inputs.cells import texts, to_cells
from glyphfold.inputs.columns.categories import recode
from glyphfold.inputs.columns.features import read_features, read_like
from glyphfold.inputs.formats.objects import library
from glyphfold.inputs.joining.second_sources import Joiner, own_column
from glyphfold.inputs.matrices.kinds import check_rows
from glyphfold.inputs.matrices.vectors import as_features, vector_columns, with_vectors
from glyphfold.inputs.messages import Quoting, option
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


def read_probabilities(joiner: Joiner, options: Options) -> tuple[Array, list[str] | None]:
    """The probabilities that accompany features, and their columns' names, if they have any."""
    table = joiner.table
    if columns := own_probabilities(table, options.probabilities):
        alone = replace(
            table, cells={name: table.column(name) for name in columns[:1]}, matrix=None, matrix_names=()
        )
        for name, (width, _) in vector_columns(alone).items():  # all of a row's are in one cell
            return check_rows(as_features(alone, name, width).matrix, "probabilities", table.where), None
        features = read_like(table, options, columns, [Column(name) for name in columns])
    else:
        table = with_vectors(joiner.source(options.probabilities, "probabilities"), Options())
        label = table.find(options.label) if isinstance(options.label, str) and table.headed else None
        features = read_features(table, Options(kind="probabilities"), [label] if label else [], len(table))
        if table.headed and (
            others := [c.name for c in compress(features.columns, features.values.max(axis=0) > 1.01)]
        ):
            raise InputError(
                f"{table.source} holds values above 1 in {listed(others)}. Give {option('probabilities')} a "
                "source with only the probabilities, from 0 to 1, and perhaps the rows' names and the label."
            )
    names = [column.name for column in features.columns] if table.headed and not table.metric else None
    return check_rows(features.values, "probabilities", table.where), names


def probability_classes(
    values: Array,
    columns: Sequence[str] | None,
    labels: Categories | None,
    given: Sequence[Any],
    sorted_as_text: bool,
) -> tuple[tuple[str, ...], list[str]]:
    """The class of each column, spelt as in `labels`, and notes. `given` is the option `classes`.

    scikit-learn sorts labels that are Python strings as text, even if they are digits.
    """
    count = values.shape[1]
    indices = tuple(map(str, range(count)))
    if given:
        return _given_classes(given, count, labels), []
    if labels is None:
        return (tuple(_stems(columns)) if columns and len(columns) == count else indices), []
    if columns and len(columns) < count:  # one column: of the class that ends its name, or else the second
        ending = recode(re.split(r"[\W_]+", columns[0].strip(")]"))[-1:], labels.names)[0]
        columns = labels.names[:: 1 if ending else -1] if ending >= 0 and len(labels.names) == 2 else None
    if columns and (named := _by_name(columns, labels.names)):
        if _counts(columns):  # 0, 1, 2 may be only the columns' positions
            _check_order(values, named, labels)
        return named, []
    numbers = [number for name in labels.names if isinstance(number := identity(name), float)]
    numeric, start = len(numbers) == len(labels.names), "The probabilities' columns are taken as the classes"
    if count == len(labels.names) and (not columns or _counts(columns) or numeric):
        by_value = numeric and not sorted_as_text
        names = tuple(
            labels.names[at] for at in np.argsort(numbers if by_value else labels.names, stable=True)
        )
        _check_order(values, names, labels)
        return names, [Quoting.of(f"{start} in sorted order: {listed(names)}.", f"{start} in sorted order.")]
    if set(labels.names) <= set(indices):
        _check_order(values, indices, labels)
        return indices, [f"{start} 0 to {count - 1}."]
    raise InputError(
        f"The {count} columns of probabilities ({listed(columns or ['unnamed'])}) cannot be matched to the "
        f"{len(labels.names)} classes of {labels.name} ({listed(labels.names)}). "
        f"Name each column after its class, or give {option('classes')}."
    )


def probabilities_like(
    table: Table, unused: Sequence[str], classes: Sequence[str], options: Options
) -> Array | None:
    """The probabilities of these classes, in this order, if they come with the table's rows."""
    if options.probabilities is None:
        options = replace(options, probabilities=_named_after(unused, classes) if table.headed else None)
    if options.probabilities is None:
        return None
    values, columns = read_probabilities(Joiner(table, options), options)
    columns = list(_given_classes(options.classes, values.shape[1], None)) if options.classes else columns
    if values.shape[1] == len(classes):
        if not columns or len(columns) == 1:
            return values
        if set(named := _by_name(columns, classes)) == set(classes):
            return values[:, [named.index(name) for name in classes]]
        if _counts(columns):
            return values
    raise InputError(f"{option('probabilities')} must have a column for each of {listed(classes)}.")


def _given_classes(given: Sequence[Any], count: int, labels: Categories | None) -> tuple[str, ...]:
    """The option `classes`, spelt as in `labels`. For one column of probabilities it may name one class."""
    known = labels.names if labels else ()
    words = list(texts(to_cells(list(given))))
    if len(words) != count and not set(words) <= set(known):
        words = [part.strip() for word in words for part in word.split(",")]
    codes = recode(words, known)
    names = [known[code] if code >= 0 else word for code, word in zip(codes, words, strict=True)]
    if len(names) == 1 and count == 2:
        others = [name for name in known if name != names[0]]
        names.insert(0, others[0] if len(others) == 1 else f"not {names[0]}")
    if len(names) != count or len(set(names)) < count:
        raise InputError(
            f"{option('classes')} gives {len(set(names)):,} different classes ({listed(names)}) for "
            f"{count:,} columns of probabilities. Give one for each column, in their order."
        )
    if known and (codes < 0).all():
        raise InputError(
            f"{option('classes')} ({listed(names)}) shares no class with the labels ({listed(known)}). Spell "
            "them alike."
        )
    return tuple(names)


def _check_order(values: Array, assumed: Sequence[str], labels: Categories) -> None:
    """Refuse if another order of the columns predicts the labels far better than the assumed one."""
    count = len(assumed)
    truth = np.append(recode(labels.names, assumed), -1)[labels.codes]
    likeliest, truth = values.argmax(axis=1)[truth >= 0], truth[truth >= 0]
    if count > 2000 or 20 * np.count_nonzero(likeliest != truth) <= len(truth):
        return

    def best_order(truth: Array) -> Array:
        confusion = np.bincount(likeliest * count + truth, minlength=count**2).reshape(count, count)
        if (confusion.diagonal() == confusion.max(axis=1)).all():
            return np.arange(count)
        from scipy.optimize import linear_sum_assignment

        return np.asarray(linear_sum_assignment(confusion + np.eye(count) / (count + 1), maximize=True)[1])

    order = best_order(truth)
    right, right_otherwise = likeliest == truth, order[likeliest] == truth
    gained, lost = (right_otherwise & ~right).sum(), (right & ~right_otherwise).sum()
    if gained - lost <= max(3 * np.sqrt(gained + lost), len(truth) / 20):  # McNemar's test, and a floor
        return
    shuffled = np.random.default_rng(0).permutation(truth)  # the best of many orders fits even these somewhat
    by_chance = (best_order(shuffled)[likeliest] == shuffled).sum()
    if right_otherwise.sum() - by_chance > 3 * np.sqrt(by_chance * (1 - by_chance / len(truth)) * 2):
        better = ",".join(assumed[at] for at in order[:40]) + ",…" * (count > 40)
        raise InputError(
            f"Taken as the classes {listed(assumed)}, the columns of probabilities get {right.mean():.0%} of "
            f"the labels right, but another order of the columns fits far better, with "
            f"{right_otherwise.mean():.0%}: {better}. Give the class of each column with {option('classes')}."
        )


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
