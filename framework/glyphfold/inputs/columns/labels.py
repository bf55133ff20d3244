"""What is known about each row besides its features: its class, true or predicted."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array, Categories
from glyphfold.errors import InputError, listed
from glyphfold.inputs.cells import distinct, is_text
from glyphfold.inputs.columns.categories import categorise, has_numbers_as_names, has_own_order, recode
from glyphfold.inputs.columns.quantities import QuantityReader
from glyphfold.inputs.limits import MOST_CLASSES
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table


def read_label(
    column: Table, options: Options, gap_words: Collection[str], as_classes: bool
) -> tuple[Categories | Array, list[str]]:
    """A table's only column as classes or, where it holds measurements, as numbers. Also notes."""
    name = column.names[0]
    cells = column.cells[name]
    as_classes = as_classes or (is_text(cells) and has_numbers_as_names(cells))
    numbers = None if as_classes else QuantityReader(column, options).read(name)
    if numbers is not None and _measures(numbers.values):
        note = f"{name} holds measurements, so it is a colour scale; --nominal makes classes of it."
        strays = [f"In {name}, not a number: {listed(map(column.where, numbers.strays[:99]))}."]
        return numbers.values.astype(np.float64), [note, *strays[: len(numbers.strays)]]
    words, rows = distinct(cells)
    if len(words) > MOST_CLASSES + 1:
        raise InputError(
            f"{name} has {len(words):,} different values, and the limit is {MOST_CLASSES:,} classes. Choose "
            f"another {option('label')}; if these name the rows, give them as {option('names')}."
        )
    return categorise(name, words.to_pylist(), rows, options, gap_words, has_own_order(cells))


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
