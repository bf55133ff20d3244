"""From a source to a `Dataset`."""

from __future__ import annotations

from dataclasses import fields, replace
from inspect import Parameter, Signature, cleandoc, signature
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array, Categories, Column, Dataset, FeatureSpace
from glyphfold.errors import InputError
from glyphfold.inputs import sampling
from glyphfold.inputs.blocks import BlockSource, blamed_on_file
from glyphfold.inputs.cells import texts
from glyphfold.inputs.columns.features import Features, read_features
from glyphfold.inputs.columns.labels import read_label
from glyphfold.inputs.formats.sources import open_source, whole
from glyphfold.inputs.joining.probabilities import own_probabilities
from glyphfold.inputs.joining.row_details import noted, read_companions, with_companions
from glyphfold.inputs.joining.second_sources import one_column, own_column
from glyphfold.inputs.matrices.kinds import check_kind
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table

_ONE_COLUMN = ("label", "predictions", "names", "group")


def load(
    source: Any,
    label: Any = None,
    *,
    metric: str | None = None,
    space: FeatureSpace = "original",
    **reading: Any,
) -> Dataset:
    """Read a file, data frame, array, sparse matrix or AnnData. Print the result to see how it was read.

    A column is given by its name, in any letter case, or by its number, counted from 1. A second source is
    a file, an array, a series or a frame. Its rows are matched by name where both sides have names.

    Args:
        source: The data, a path, or "-" for standard input. A `Dataset` is returned as it is.
        metric: By default "robust" for a table, "cosine" for a column of vectors, "euclidean" for an array.
        space: The feature space: "original", "expanded" or "reduced".
    """
    options = Options.checked({"label": label, **reading})
    if isinstance(source, Dataset):
        return _as_loaded(source, options, metric, space)
    kind, sample = options.kind, options.sample
    opened = open_source(source, options)
    divisible = kind in (None, "features", "positions")
    if sample is not None and not divisible:
        raise InputError(f"{option('sample')} is for features and positions; {kind} must fit in memory.")
    if isinstance(opened, BlockSource) and divisible and (size := sampling.sample_size(opened, sample)):
        data = _load_sample(opened, options, size)
    else:
        data = _load_table(whole(opened), options)
        if sample is not None and sample < len(data):
            rows = sampling.choose_rows(len(data), sample, data.labels)
            parts = sampling.parts_in_memory(data.values)
            data = replace(data, values=data.values[rows], sample=rows, total_rows=len(data), parts=parts)
    del opened
    pa.default_memory_pool().release_unused()  # or Arrow would keep it from the methods
    if data.sample is not None:
        note = f"Methods are fitted on a sample of {len(data.sample):,} rows; every row is then placed."
        data = noted(data, [note])
    call = _call(
        source, options.given() | {"metric": metric, "space": None if space == "original" else space}
    )
    metric = metric or ("robust" if data.named else "euclidean")
    return replace(data, metric=metric, space=space, call=call)


def _show_options_in_help() -> None:
    """Put `Options` into the signature and docstring of `load`, where editors and `help` look."""
    own = [*signature(load).parameters.values()][:-1]
    more = [Parameter(o.name, Parameter.KEYWORD_ONLY, default=o.default) for o in fields(Options)[1:]]
    vars(load)["__signature__"] = Signature([*own, *more], return_annotation="Dataset")
    lines = [f"    {about.name}: {about.metadata['help']}" for about in fields(Options)]
    load.__doc__ = "\n".join([cleandoc(load.__doc__ or ""), *lines])


_show_options_in_help()


def _call(source: Any, given: dict[str, Any]) -> str:
    """Files go by their names alone and objects as `...`, since studies get passed around."""

    def written(name: str, value: Any) -> str:
        if isinstance(value, PathLike) or (isinstance(value, str) and Path(value).is_absolute()):
            return repr(Path(value).name)
        names_columns = name in ("nominal", "ignore", "keep", "missing")
        return repr(value) if isinstance(value, str | int) or names_columns else "..."

    options = [f"{name}={written(name, value)}" for name, value in given.items() if _is_set(value)]
    return f"gf.load({', '.join([written('source', source), *options])})"


def _is_set(value: Any) -> bool:
    return not isinstance(value, tuple | bool | None) or bool(value)


def _as_loaded(data: Dataset, options: Options, metric: str | None, space: FeatureSpace) -> Dataset:
    for name, value in vars(options).items():
        if _is_set(value):
            raise InputError(
                f"This data is already loaded, so {option(name)} would do nothing. Load its source."
            )
    if metric is None and space == "original":
        return data
    return replace(data, metric=metric or data.metric, space=data.space if space == "original" else space)


def _load_table(table: Table, options: Options) -> Dataset:
    label, options, as_classes = _label_column(table, options)
    companions = read_companions(table, options, label)
    features = read_features(table, options, _taken(table, options), len(table))
    row_names = None if table.row_names is None else texts(table.row_names)
    if features.identifiers and (row_names is None or all(map(str.isdecimal, row_names))):
        row_names = features.attributes[features.identifiers[0]]
    data = replace(
        _of_features(table, features, options),
        row_names=row_names,
        attributes=features.attributes,
        lines=table.lines,
    )
    if label is not None:
        data = _with_label(data, label, *read_label(label, options, features.gap_words, as_classes))
    if data.labels is not None:
        data.labels.codes[list(features.shifted)] = -1
    return with_companions(data, companions, options)


def _load_sample(stored: BlockSource, options: Options, size: int) -> Dataset:
    """Reads the source twice: for the labels of every row, then for the rows that those choose."""
    with blamed_on_file(stored.source):
        first = stored.blocks[0]().take(np.arange(1))
    taken = _taken(first, options)
    by_name: dict[str, Any] = {name: own_column(first, getattr(options, name), name) for name in _ONE_COLUMN}
    by_name["probabilities"] = own_probabilities(first, options.probabilities)
    by_name["nominal"] = tuple(first.find(item) or item for item in options.nominal)
    options = replace(options, **{name: value for name, value in by_name.items() if value})
    every = sampling.read_columns(stored, first, taken)
    label, options, as_classes = _label_column(every, options, first)
    meaning, notes = (None, []) if label is None else read_label(label, options, (), as_classes)
    rows = sampling.choose_rows(stored.rows, size, meaning if isinstance(meaning, Categories) else None)
    table = sampling.read_rows(stored, rows)
    data = _of_features(table, read_features(table, options, taken, stored.rows), options)
    parts = sampling.parts_on_disk(stored, options, data.columns)
    data = replace(data, sample=rows, total_rows=stored.rows, parts=parts)
    if label is not None and meaning is not None:
        data = _with_label(data, label, meaning, notes)
    return with_companions(data, read_companions(every, options, label), options)


def _label_column(
    table: Table, options: Options, wider: Table | None = None
) -> tuple[Table | None, Options, bool]:
    """The label's cells; the options without `nominal`'s mention of it; and whether it must be classes."""
    if options.label is None:
        return None, options, False
    label = one_column(table, options.label, "label", options)
    own, columns = own_column(table, options.label, "label"), table if wider is None else wider
    if own is None:
        nominal = [item for item in options.nominal if columns.find(item) or not label.find(item)]
        mentioned = len(nominal) < len(options.nominal)
        options = replace(options, nominal=tuple(nominal))
    else:
        mentioned = own in columns.require_all(options.nominal, "nominal")
    return label, options, mentioned or options.kind == "probabilities" or options.probabilities is not None


def _taken(table: Table, options: Options) -> list[str]:
    """The columns that options claim for something other than features."""
    single = [own_column(table, getattr(options, name), name) for name in _ONE_COLUMN]
    return [*filter(None, single), *own_probabilities(table, options.probabilities)]


def _of_features(table: Table, features: Features, options: Options) -> Dataset:
    kind, columns = options.kind or "features", features.columns
    values = check_kind(features.values, options.kind, table.where)
    if values.shape[1] > len(columns):  # one column of probabilities has become two
        columns = (Column(f"not {columns[0].name}"), *columns)
    named = kind == "features" and table.matrix is None
    return Dataset(values, columns, kind, named, source=table.source, notes=(*table.notes, *features.notes))


def _with_label(data: Dataset, label: Table, meaning: Categories | Array, notes: list[str]) -> Dataset:
    name, data = label.names[0], noted(data, notes)
    if not isinstance(meaning, Categories):
        return replace(data, attributes={**data.attributes, name: meaning}, color_scale=name)
    return (
        replace(data, labels=meaning)
        if meaning.names
        else noted(data, [f"{name} is empty: no row has a label."])
    )
