"""What comes with the features: labels, names, groups, pictures, probabilities and predictions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset
from glyphfold.inputs.cells import as_text, is_text, texts, to_numpy
from glyphfold.inputs.columns.categories import exact_categories
from glyphfold.inputs.columns.groups import fitting_identifier
from glyphfold.inputs.columns.labels import as_predictions, read_label
from glyphfold.inputs.formats.sources import exists
from glyphfold.inputs.joining.pictures import read_pictures
from glyphfold.inputs.joining.probabilities import own_probabilities, probability_classes, read_probabilities
from glyphfold.inputs.joining.second_sources import Joiner, own_column
from glyphfold.inputs.messages import noted
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.runtime.files import as_path

ONE_COLUMN = ("label", "predictions", "names", "group")
"""The options that give one value for each row."""


@dataclass(frozen=True)
class RowDetails:
    """What the options give, matched to the rows. It is gathered first, since features use up the cells."""

    table: Table
    """The data's, with any metadata added."""
    options: Options
    """With the label that the file declares, and without `nominal`'s mention of a label from elsewhere."""
    taken: list[str]
    """The table's columns that are claimed for something other than features or metadata."""
    label: Table | None
    label_is_classes: bool
    names: Array | None
    groups: Categories | None
    probabilities: tuple[Array, list[str] | None] | None
    predictions: Categories | Array | None
    notes: list[str]


def join_names(table: Table, options: Options) -> Joiner:
    """A joiner that knows the rows' names and has the metadata, by which later sources are matched."""
    joiner, given = Joiner(table, options), options.names
    in_metadata = isinstance(given, str) and not table.find(given) and not exists(as_path(given))
    if given is not None and not in_metadata:
        (joiner.given_names,) = joiner.column(given, "names").cells.values()
    if options.metadata is not None:
        joiner.add_metadata(options.metadata)
    if in_metadata:
        (joiner.given_names,) = joiner.column(given, "names").cells.values()
    return joiner


def names_given(joiner: Joiner) -> Array | None:
    """The names that the option gave. Only in a file of several columns are spaces mere padding."""
    if joiner.given_names is None:
        return None
    padded = joiner.table.separator and own_column(joiner.table, joiner.options.names, "names")
    return texts(joiner.given_names) if padded else to_numpy(as_text(joiner.given_names).fill_null(""))


def gather_details(table: Table, options: Options) -> RowDetails:
    """Find each detail among the table's columns, or read it from its second source."""
    if options.label is None:
        options = replace(options, label=table.label)
    joiner = join_names(table, options)
    table, label, is_classes = joiner.table, None, False
    if options.label is not None:
        label = joiner.column(options.label, "label")
        if (own := own_column(table, options.label, "label")) is None:
            nominal = tuple(item for item in options.nominal if table.find(item) or not label.find(item))
            options, is_classes = replace(options, nominal=nominal), len(nominal) < len(options.nominal)
        else:
            is_classes = own in table.require_all(options.nominal, "nominal")
    probabilities = predictions = groups = None
    if options.probabilities is not None and options.kind != "probabilities":
        probabilities = read_probabilities(joiner, options)
    if options.predictions is not None:
        predictions, _ = read_label(
            joiner.column(options.predictions, "predictions"), options, (), as_classes=True
        )
    given: dict[str, Any] = {name: getattr(options, name) for name in ONE_COLUMN}
    if _is_no_group(table, options.group):
        del given["group"]
    elif options.group is not None:
        ((name, cells),) = joiner.column(options.group, "group").cells.items()
        groups = exact_categories(name, cells, without_gaps=True)
    own_columns = {purpose: own_column(table, value, purpose) for purpose, value in given.items()}
    if table.matrix is not None or own_columns["names"] in table.metadata:
        own_columns["names"] = None if own_columns["names"] in table.cells else own_columns["names"]
    taken = [*filter(None, own_columns.values()), *own_probabilities(table, options.probabilities)]
    for name, cells in label.cells.items() if label and own_columns["label"] is None else ():
        if name in table.cells and np.array_equal(texts(table.cells[name]), texts(cells)):
            taken.append(name)  # left among the features, the same column would give the class away
    is_classes |= options.kind == "probabilities" or options.probabilities is not None
    names = names_given(joiner)
    return RowDetails(
        joiner.table,
        options,
        taken,
        label,
        is_classes,
        names,
        groups,
        probabilities,
        predictions,
        joiner.notes,
    )


def with_details(data: Dataset, details: RowDetails) -> Dataset:
    """The labelled data with its rows' names, groups, pictures, probabilities and predictions."""
    options = details.options
    data = noted(replace(data, groups=details.groups), details.notes)
    if details.names is not None:  # a column of metadata is not stored twice
        same = (cells for cells in data.attributes.values() if np.array_equal(cells, details.names))  # type: ignore[arg-type]
        data = replace(data, row_names=next(same, details.names))  # type: ignore[arg-type]
    if options.group is None and (groups := fitting_identifier(data)) is not None:
        note = f"{groups.name} is taken to group the rows; --group none takes them as independent."
        attributes = {name: cells for name, cells in data.attributes.items() if name != groups.name}
        data = noted(replace(data, groups=groups, attributes=attributes), [note])
    if options.pictures is not None:
        pictures, notes = read_pictures(options.pictures, data)
        data = noted(replace(data, pictures=pictures), notes)
    probabilities, predicted = details.probabilities, details.predictions
    if data.kind == "probabilities":
        own = [column.name for column in data.columns if column.name != f"not {data.columns[-1].name}"]
        probabilities = data.values, own if details.table.headed and not details.table.metric else None
    if probabilities is not None:
        values, columns = probabilities
        label = details.label
        strings = label is not None and label.lines is None and is_text(*label.cells.values())
        classes, notes = probability_classes(values, columns, data.labels, options.classes, strings)
        data = noted(replace(data, probabilities=values, probability_names=classes), notes)
        if predicted is None:
            predicted = Categories("prediction", values.argmax(axis=1), classes)
    if isinstance(predicted, Categories):
        data = replace(data, predictions=as_predictions(predicted, data.labels))
    return data


def _is_no_group(table: Table, given: Any) -> bool:
    return given is False or (isinstance(given, str) and given.lower() == "none" and not table.find(given))
