"""From a source to a `Dataset`."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Categories, Column, Dataset, FeatureSpace, Kind
from glyphfold.errors import InputError
from glyphfold.inputs import sampling
from glyphfold.inputs.binary import read_block
from glyphfold.inputs.features import Features, read_features, read_like, texts
from glyphfold.inputs.kinds import check_kind, check_rows
from glyphfold.inputs.labels import (
    as_predictions,
    beside,
    one_column,
    own_column,
    probability_classes,
    read_label,
)
from glyphfold.inputs.options import Options, option
from glyphfold.inputs.pictures import read_pictures
from glyphfold.inputs.quantities import is_text
from glyphfold.inputs.sources import is_path, open_source, whole
from glyphfold.inputs.table import Stored, Table, numbered


def load(
    source: Any,
    *,
    label: Any = None,
    kind: Kind | None = None,
    nominal: Collection[str | int] = (),
    ignore: Collection[str | int] = (),
    keep: Collection[str | int] = (),
    metric: str | None = None,
    space: FeatureSpace = "original",
    pictures: Any = None,
    probabilities: Any = None,
    predictions: Any = None,
    names: Any = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    key: str | None = None,
    dates: str | None = None,
    missing: Collection[str] = (),
    keep_case: bool = False,
    sample: int | None = None,
) -> Dataset:
    """Read a file, data frame, array, sparse matrix or AnnData. Print the result to see how it was read.

    A column is given by its name, in any letter case, or by its number, counted from 1.

    Args:
        source: The data, a path, or "-" for standard input. A `Dataset` is returned as it is.
        label: Each row's class: a column, values, or a second file. Measurements become a colour scale.
        kind: "features", "probabilities", "kernel", "distances" or "positions".
        nominal: Columns that are categories, although they hold numbers.
        ignore: Columns that are shown but are not features.
        keep: Columns that are features, although they look like identifiers.
        metric: By default "zhuravlev" for a table and "euclidean" for an array.
        space: The feature space: "original", "expanded" or "reduced".
        pictures: A picture for each row: an array, a .npy or .npz file, or a folder of images.
        probabilities: A classifier's output, beside features: an array, a file, or a list of columns.
        predictions: Each row's predicted class, given as `label` is. By default, the likeliest.
        names: Each row's name, given as `label` is. By default, the index or a column of identifiers.
        separator: The character between cells, "tab" or "space".
        decimal: The decimal mark, "." or ",".
        header: The line that names the columns, or 0 for none.
        encoding: The text's encoding, such as "cp1250".
        key: The sheet of a workbook, or the array in an .npz, HDF5 or AnnData source.
        dates: "dmy" or "mdy", for dates such as 01/02/2024.
        missing: Further spellings of a gap, such as "-999". Unless listed, "NA" is then a category.
        keep_case: Keep apart categories that differ only in letter case.
        sample: Hold only this many rows in memory, and read the others in blocks when they are placed.
    """
    given = {name: value for name, value in locals().items() if name not in ("source", "metric", "space")}
    options = Options.checked(given)
    if isinstance(source, Dataset):
        return _as_loaded(source, options, metric, space)
    opened = open_source(source, options)
    divisible = kind in (None, "features", "positions")
    if sample is not None and not divisible:
        raise InputError(f"{option('sample')} is for features and positions; {kind} must fit in memory.")
    if isinstance(opened, Stored) and divisible and (size := sampling.sample_size(opened, sample)):
        data = _load_sample(opened, options, size)
    else:
        data = _load_table(whole(opened), options)
        if sample is not None and sample < len(data):
            rows = sampling.choose_rows(len(data), sample, data.labels)
            parts = sampling.parts_in_memory(data.values)
            data = replace(data, values=data.values[rows], sample=rows, total_rows=len(data), parts=parts)
    if data.sample is not None:
        note = f"Methods are fitted on a sample of {len(data.sample):,} rows; every row is then placed."
        data = replace(data, notes=(*data.notes, note))
    return replace(data, metric=metric or ("zhuravlev" if data.named else "euclidean"), space=space)


def _as_loaded(data: Dataset, options: Options, metric: str | None, space: FeatureSpace) -> Dataset:
    for name, value in vars(options).items():
        if not (value is None or value is False or (isinstance(value, tuple) and not value)):
            raise InputError(
                f"This data is already loaded, so {option(name)} would do nothing. Load its source."
            )
    if metric is None and space == "original":
        return data
    return replace(data, metric=metric or data.metric, space=data.space if space == "original" else space)


def _load_table(table: Table, options: Options) -> Dataset:
    if not len(table):
        raise InputError(f"{table.source} has no rows.")
    features = read_features(table, options, _taken(table, options), len(table))
    data = _with_label(_of_features(table, features, options), table, options, features.gap_words)
    if data.labels is not None and len(features.shifted):
        data.labels.codes[features.shifted] = -1
    row_names = None if table.row_names is None else texts(table.row_names)
    if features.identifiers and (row_names is None or all(map(str.isdecimal, row_names))):
        row_names = features.attributes[features.identifiers[0]]
    data = replace(data, row_names=row_names, attributes={**features.attributes, **data.attributes})
    return _with_companions(data, table, options)


def _load_sample(stored: Stored, options: Options, size: int) -> Dataset:
    first = read_block(stored.source, stored.blocks[0])
    taken = _taken(first, options)
    by_name = {
        purpose: name
        for purpose in ("label", "predictions", "names")
        if (name := own_column(first, getattr(options, purpose), purpose))
    }
    every = sampling.read_columns(stored, first, taken)
    labelled = replace(
        options,
        **by_name,  # type: ignore[arg-type]
        nominal=tuple(name for name in first.require_all(options.nominal, "nominal") if name in taken),
        probabilities=own_probabilities(first, options.probabilities) or options.probabilities,
    )
    del first
    known = _with_label(Dataset(every.matrix, ()), every, labelled, ())
    rows = sampling.choose_rows(stored.rows, size, known.labels)
    table = sampling.read_rows(stored, rows)
    features = read_features(table, options, taken, stored.rows)
    data = _of_features(table, features, options)
    data = replace(
        known,
        **{name: getattr(data, name) for name in ("values", "columns", "kind", "named", "source")},
        notes=(*data.notes, *known.notes),
        sample=rows,
        total_rows=stored.rows,
        parts=sampling.parts_on_disk(stored, options, data.columns),
    )
    return _with_companions(data, every, labelled)


def _taken(table: Table, options: Options) -> list[str]:
    """The columns that options claim for something other than features."""
    single = [own_column(table, getattr(options, name), name) for name in ("label", "predictions", "names")]
    return [*filter(None, single), *own_probabilities(table, options.probabilities)]


def own_probabilities(table: Table, given: Any) -> list[str]:
    """The table's columns that the option `probabilities` names, if it names any."""
    items = [given] if isinstance(given, str) else given if isinstance(given, list | tuple) else ()
    if "Index" in type(given).__name__:
        items = list(given)
    if not all(isinstance(item, str | int) for item in items) or len(items) == len(table) > len(table.names):
        return []
    if isinstance(given, str) and "," not in given and own_column(table, given, "probabilities") is None:
        return []
    return table.require_all(items, "probabilities")


def _of_features(table: Table, features: Features, options: Options) -> Dataset:
    kind = options.kind or "features"
    values, notes = check_kind(features.values, options.kind, table.where)
    columns = features.columns
    if values.shape[1] != len(columns):
        columns = (Column(f"not {columns[0].name}"), *columns)
    named = kind == "features" and table.matrix is None
    notes = [*table.notes, *features.notes, *notes]
    return Dataset(values, columns, kind, named, source=table.source, notes=tuple(notes))


def _with_label(data: Dataset, table: Table, options: Options, gap_words: Collection[str]) -> Dataset:
    if options.label is None:
        return data
    column = one_column(table, options.label, "label", options)
    name = column.names[0]
    as_classes = own_column(table, options.label, "label") in table.require_all(options.nominal, "nominal")
    as_classes |= options.kind == "probabilities" or options.probabilities is not None
    label, notes = read_label(column, options, gap_words, as_classes)
    data = replace(data, notes=(*data.notes, *notes))
    if not isinstance(label, Categories):
        return replace(data, attributes={name: label}, color_scale=name)
    if not label.names:
        return replace(data, notes=(*data.notes, f"{name} is empty, so no row has a label."))
    return replace(data, labels=label)


def _with_companions(data: Dataset, table: Table, options: Options) -> Dataset:
    """The data with its rows' names, pictures, probabilities and predictions."""
    if options.names is not None:
        column = one_column(table, options.names, "names", options)
        data = replace(data, row_names=texts(column.column(column.names[0])))
    if options.pictures is not None:
        pictures, notes = read_pictures(options.pictures, len(data), data.row_names)
        data = replace(data, pictures=pictures, notes=(*data.notes, *notes))
    predicted = None
    if data.kind == "probabilities" or options.probabilities is not None:
        if data.kind == "probabilities":
            values, columns, headed = data.values, [column.name for column in data.columns], table.headed
        else:
            values, columns, headed = read_probabilities(table, options)
        if len(columns) == 2 and columns[0] == f"not {columns[1]}":
            columns, headed = _two_classes(columns[1], headed, data.labels)
        classes, notes = probability_classes(
            columns, headed, data.labels, _labelled_by_strings(table, options)
        )
        data = replace(data, probabilities=values, probability_names=classes, notes=(*data.notes, *notes))
        predicted = Categories("prediction", values.argmax(axis=1), classes)
    if options.predictions is not None:
        given, _ = read_label(
            one_column(table, options.predictions, "predictions", options), options, (), True
        )
        assert isinstance(given, Categories)
        predicted = given
    return replace(data, predictions=predicted and as_predictions(predicted, data.labels))


def read_probabilities(table: Table, options: Options) -> tuple[Array, list[str], bool]:
    """The probabilities that accompany features, their columns' names, and whether those are the user's."""
    if columns := own_probabilities(table, options.probabilities):
        features = read_like(table, options, columns, [Column(name) for name in columns])
    else:
        table = beside(table, options.probabilities, "probabilities", options)
        label = table.find(options.label) if isinstance(options.label, str) and table.headed else None
        features = read_features(table, Options(kind="probabilities"), [label] if label else [], len(table))
    columns = [column.name for column in features.columns]
    values = check_rows(features.values, "probabilities", table.where)
    return values, columns if len(columns) > 1 else [f"not {columns[0]}", *columns], table.headed


def _two_classes(column: str, headed: bool, labels: Categories | None) -> tuple[list[str], bool]:
    """A single column of probabilities is for the class that ends its name, or else for the second."""
    names = list(labels.names) if labels and len(labels.names) == 2 and headed else []
    meant = [name for name in names if column.casefold().replace("_", " ").split()[-1] == name.casefold()]
    return (sorted(names, key=meant.count), True) if meant else (numbered(2), False)


def _labelled_by_strings(table: Table, options: Options) -> bool:
    if options.label is None or is_path(options.label) and table.find(options.label) is None:
        return False
    column = one_column(table, options.label, "label", options)
    return column.lines is None and is_text(column.column(column.names[0]))
