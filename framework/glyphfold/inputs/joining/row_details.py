"""What comes with the rows besides features and labels: names, pictures, probabilities and predictions."""

from __future__ import annotations

from dataclasses import dataclass, replace

from glyphfold.dataset import Array, Categories, Dataset
from glyphfold.inputs.cells import distinct, is_text, texts
from glyphfold.inputs.columns.categories import categorise
from glyphfold.inputs.columns.labels import as_predictions, read_label
from glyphfold.inputs.joining.pictures import read_pictures
from glyphfold.inputs.joining.probabilities import probability_classes, read_probabilities
from glyphfold.inputs.joining.second_sources import one_column
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table


@dataclass(frozen=True)
class Companions:
    """Those that need the table's cells, to be found there or matched to its rows."""

    names: Array | None
    probabilities: tuple[Array, list[str] | None] | None
    predictions: Categories | Array | None
    groups: Categories | None
    headed: bool
    labels_are_strings: bool


def read_companions(table: Table, options: Options, label: Table | None) -> Companions:
    """The companions that the options give."""
    names = probabilities = predictions = None
    if options.names is not None:
        names = given_names(table, options)
    if options.probabilities is not None and options.kind != "probabilities":
        probabilities = read_probabilities(table, options)
    if options.predictions is not None:
        column = one_column(table, options.predictions, "predictions", options)
        predictions, _ = read_label(column, options, (), as_classes=True)
    groups = None
    if options.group is not None:
        column = one_column(table, options.group, "group", options)
        words, rows = distinct(*column.cells.values())
        groups, _ = categorise(column.names[0], words.to_pylist(), rows, options)
    strings = label is not None and label.lines is None and is_text(*label.cells.values())
    return Companions(names, probabilities, predictions, groups, table.headed, strings)


def given_names(table: Table, options: Options) -> Array:
    """Each row's name, from the option `names`."""
    return texts(*one_column(table, options.names, "names", options).cells.values())


def with_companions(data: Dataset, given: Companions, options: Options) -> Dataset:
    """The data with its rows' names, pictures, probabilities and predictions."""
    data = replace(data, groups=given.groups)
    if given.names is not None:
        data = replace(data, row_names=given.names)
    if options.pictures is not None:
        pictures, notes = read_pictures(options.pictures, len(data), data.row_names)
        data = noted(replace(data, pictures=pictures), notes)
    probabilities, predicted = given.probabilities, given.predictions
    if data.kind == "probabilities":
        own = [column.name for column in data.columns if column.name != f"not {data.columns[-1].name}"]
        probabilities = data.values, own if given.headed else None
    if probabilities is not None:
        values, columns = probabilities
        classes, notes = probability_classes(values.shape[1], columns, data.labels, given.labels_are_strings)
        data = noted(replace(data, probabilities=values, probability_names=classes), notes)
        if predicted is None:
            predicted = Categories("prediction", values.argmax(axis=1), classes)
    if isinstance(predicted, Categories):
        data = replace(data, predictions=as_predictions(predicted, data.labels))
    return data


def noted(data: Dataset, notes: list[str]) -> Dataset:
    """The data with further notes."""
    return replace(data, notes=(*data.notes, *notes))
