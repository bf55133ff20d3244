"""Telling a column whose values gather rows that are not independent, such as a patient's visits."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset
from glyphfold.inputs.cells import distinct, to_cells
from glyphfold.inputs.columns.categories import exact_categories
from glyphfold.inputs.columns.identifiers import called_identifier, is_unnamed


def looks_like_group(values: Array, labels: Categories) -> bool:
    """Whether rows that share a value nearly always share a label, with several such values in each class.

    `values` has a number for each row, NaN for a gap. Each class needs 3 values that are repeated and have
    only that label. Repeated values must cover 80% of the labelled rows, and 95% of them have one label.
    """
    labelled = labels.codes >= 0
    known = labelled & ~np.isnan(values)
    _, group, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    repeated, classes = sizes > 1, np.flatnonzero(labels.counts)
    if len(classes) < 2 or repeated.sum() < 3 * len(classes) or sizes[repeated].sum() < 0.8 * labelled.sum():
        return False
    codes = labels.codes[known]
    label_of_group = np.empty(len(sizes), codes.dtype)
    label_of_group[group] = codes
    pure = repeated & (np.bincount(group, codes != label_of_group[group]) == 0)
    in_class = np.bincount(label_of_group[pure], minlength=len(labels.names))[classes]
    return bool(pure.sum() >= 0.95 * repeated.sum() and in_class.min() >= 3)


def fitting_identifier(data: Dataset) -> Categories | None:
    """The column that is called an identifier and looks like a group.

    Of several, that with the largest groups.

    The name is asked for because the looks alone also fit `age`, where the label is "over 50".
    """
    found = []
    for name, column in data.attributes.items() if data.labels is not None else ():
        if not called_identifier(name) or is_unnamed(name) or data.labels is None:
            continue
        cells = to_cells(column.texts() if isinstance(column, Categories) else column)
        if 2 * len(distinct(cells)[0]) > 1.2 * len(cells):  # too few repeats, so spare the sorting
            continue
        groups = exact_categories(name, cells, without_gaps=True)
        if looks_like_group(np.where(groups.codes < 0, np.nan, groups.codes), data.labels):
            found.append(groups)
    return min(found, key=lambda groups: len(groups.names), default=None)
