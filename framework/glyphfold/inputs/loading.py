"""From a source to a `Dataset`."""

from __future__ import annotations

from collections.abc import Collection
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
from glyphfold.inputs.blocks import BlockSource
from glyphfold.inputs.cells import texts
from glyphfold.inputs.columns.features import Features, read_features
from glyphfold.inputs.columns.identifiers import called_identifier
from glyphfold.inputs.columns.labels import read_label
from glyphfold.inputs.columns.metadata import read_metadata
from glyphfold.inputs.columns.quantities import QuantityReader
from glyphfold.inputs.formats.dask_collections import in_one_frame
from glyphfold.inputs.formats.sources import exists, is_anndata, open_source, whole
from glyphfold.inputs.joining.annotations import read_annotations, with_annotations
from glyphfold.inputs.joining.probabilities import own_probabilities
from glyphfold.inputs.joining.row_details import ONE_COLUMN, RowDetails, gather_details, with_details
from glyphfold.inputs.joining.rows import keys_of
from glyphfold.inputs.joining.second_sources import own_column
from glyphfold.inputs.matrices.distances import as_square
from glyphfold.inputs.matrices.kinds import check_kind
from glyphfold.inputs.matrices.transposing import transposed
from glyphfold.inputs.matrices.vectors import with_vectors
from glyphfold.inputs.messages import noted, option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.runtime.files import as_path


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
    divisible = kind in (None, "features", "positions")
    if sample is not None and not divisible:
        raise InputError(f"{option('sample')} is for features and positions; {kind} must fit in memory.")
    if options.classes and kind != "probabilities" and options.probabilities is None:
        raise InputError(
            f"{option('classes')} names columns of probabilities. Give {option('kind', 'probabilities')} or "
            f"{option('probabilities')}."
        )
    given = options.given() | {"metric": metric, "space": None if space == "original" else space}
    source, options = in_one_frame(source, options)
    opened = open_source(source, options)
    divisible = divisible and not options.transpose
    if divisible and isinstance(opened, BlockSource) and (size := sampling.sample_size(opened, sample)):
        data = _load_sample(sampling.Sampler(opened, options), size)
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
    data = replace(data, anndata_key=options.key if is_anndata(source) else None)
    return replace(data, metric=metric or data.metric, space=space, call=_call(source, given))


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
        if isinstance(value, PathLike) or (isinstance(value, str) and value and exists(as_path(value))):
            return repr(Path(value).name)
        names_columns = name in ("nominal", "ignore", "keep", "missing")
        return repr(value) if isinstance(value, str | int) or names_columns else "..."

    options = [f"{name}={written(name, value)}" for name, value in given.items() if value is not None]
    return f"gf.load({', '.join([written('source', source), *options])})"


def _as_loaded(data: Dataset, options: Options, metric: str | None, space: FeatureSpace) -> Dataset:
    for name in options.given():
        raise InputError(f"This data is already loaded, so {option(name)} would do nothing. Load its source.")
    if metric is None and space == "original":
        return data
    return replace(data, metric=metric or data.metric, space=data.space if space == "original" else space)


def _load_table(table: Table, options: Options) -> Dataset:
    if options.transpose:
        before, table = table, transposed(table, options)
        options = replace(
            options, ignore=tuple(i for i in options.ignore if table.find(i) or not before.find(i))
        )
        del before
    table, annotations, genes = read_annotations(as_square(with_vectors(table, options), options), options)
    if options.kind in ("kernel", "distances") and table.headed and len(table.names) == len(table):
        row_names = pa.array(table.names) if table.row_names is None else table.row_names
        table = replace(table, row_names=row_names)
    levels = {name: cells for name, cells in table.index_levels.items() if not table.find(name)}
    repeating = {name: cells for name, cells in levels.items() if len(cells.unique()) < len(cells)}
    details = gather_details(table.with_metadata(repeating), options)  # such as a patient's id, to group by
    table, options = details.table, details.options
    metadata, notes, naming = _metadata(details)
    features = read_features(table, options, {*details.taken, *table.metadata}, len(table))
    data = noted(_of_features(table, features, options), notes)
    attributes = features.identifiers_and_words | metadata
    row_names = _row_names(table, attributes, [*features.identifiers, *naming])
    data = replace(data, row_names=row_names, attributes=attributes, lines=table.lines)
    data = _with_label(data, details, features.gap_words)
    if data.labels is not None:
        data.labels.codes[list(features.shifted)] = -1
    return with_annotations(with_details(data, details), annotations, genes)


def _load_sample(sampler: sampling.Sampler, size: int) -> Dataset:
    options, total = _by_name(sampler.first, sampler.options), sampler.opened.rows
    every, notes = _about_every_row(sampler, options)
    every, annotations, genes = read_annotations(every, options)
    # What only the sample has, such as a nominal feature, is no business of the other rows.
    own: dict[str, Any] = {
        name: tuple(
            item for item in getattr(options, name) if every.find(item) or not sampler.first.find(item)
        )
        for name in ("nominal", "ignore")
    }
    details = gather_details(every, replace(options, **own, keep=()))
    metadata, more_notes, naming = _metadata(details)
    about = _with_label(Dataset(np.empty((total, 0)), (), attributes=metadata), details, ())
    rows = sampling.choose_rows(total, size, about.labels)
    table, every = sampler.rows(rows), details.table
    elsewhere = [
        name
        for name in (*every.cells, *(details.label.cells if details.label else ()))
        if not table.find(name)
    ]
    kept: dict[str, Any] = {
        name: tuple(item for item in getattr(options, name) if item not in elsewhere) for name in own
    }
    features = read_features(table, replace(options, **kept), {*details.taken, *every.metadata}, total)
    used = {column.name for column in features.columns}  # a column to match rows by may be a feature too
    data = replace(
        noted(_of_features(table, features, options), [*notes, *more_notes]),
        labels=about.labels,
        attributes={name: cells for name, cells in about.attributes.items() if name not in used},
        color_scale=about.color_scale,
        row_names=_row_names(every, metadata, [name for name in naming if name not in used]),
        sample=rows,
        total_rows=total,
        parts=sampler.parts(features.columns),
    )
    data = replace(
        data, notes=data.notes + about.notes, shareable_notes=data.shareable_notes + about.shareable_notes
    )
    return with_annotations(with_details(data, details), annotations, genes)


def _by_name(table: Table, options: Options) -> Options:
    """The options with the table's columns given by name, which still holds once some are left out."""
    named: dict[str, Any] = {}
    for purpose in ONE_COLUMN:
        given = getattr(options, purpose)
        if not isinstance(given, bool) and (not isinstance(given, str) or table.find(given)):
            named[purpose] = own_column(table, given, purpose)
    if options.metadata is None:
        named["probabilities"] = own_probabilities(table, options.probabilities)
    for purpose in ("nominal", "ignore"):
        items = table.one_by_one(getattr(options, purpose))
        named[purpose] = tuple(table.find(item) or item for item in items)
    return replace(options, **{name: value for name, value in named.items() if value})


def _about_every_row(sampler: sampling.Sampler, options: Options) -> tuple[Table, list[str]]:
    """The columns that options claim, or by which rows are matched or grouped; and metadata, if it fits."""
    first = sampler.first
    given = [getattr(options, name) for name in (*ONE_COLUMN, "metadata", "pictures")]
    given += options.probabilities if isinstance(options.probabilities, list) else [options.probabilities]
    claimed = [item for item in given if isinstance(item, str) and item in first.names]
    joins = sum(item is not None for item in given) > len(claimed)
    keys = [key.column for key in keys_of(first) if key.column and key.strength != "possible"]
    groups = [name for name in first.cells if called_identifier(name) and name not in keys]
    needed = {*claimed, *groups, *(keys if joins else []), getattr(options.label, "name", "")}
    shown = {*keys, *options.ignore, *(() if first.matrix is None else first.cells)}
    fits = sampler.fitting([name for name in first.names if name in shown])
    names = [name for name in first.names if name in needed or (fits and name in shown)]
    note = "The names and metadata of so many rows do not fit in memory, and are left out."
    return sampler.columns(names, with_index=joins or fits), [note] * (not fits)


def _metadata(details: RowDetails) -> tuple[dict[str, Array | Categories], list[str], list[str]]:
    """The columns that are only shown, notes, and those of them that name the rows."""
    table, options = details.table, details.options
    nominal, ignore = (table.require_all(getattr(options, name), name) for name in ("nominal", "ignore"))
    shown = {*ignore, *table.metadata, *(() if table.matrix is None else table.cells)}
    axes = [table.find(axis) for axis in "xyz"] if options.kind == "positions" else []
    if axes and all(axes[:2]):
        shown |= set(table.names).difference(axes)
    names = [name for name in table.names if name in shown and name not in details.taken]
    metadata, notes = read_metadata(QuantityReader(table, options), names, nominal)
    keys = keys_of(Table(table.source, {name: table.column(name) for name in metadata if name not in ignore}))
    return metadata, notes, [key.title for key in keys if key.strength == "names"]


def _row_names(table: Table, attributes: dict[str, Array | Categories], naming: list[str]) -> Array | None:
    """The index, unless it is only numbers and a column has names."""
    index = None if table.row_names is None else texts(table.row_names)
    columns = [column for name in naming if isinstance(column := attributes[name], np.ndarray)]
    if index is None or (columns and all(map(str.isdecimal, index))):
        return columns[0] if columns else None
    return next((column for column in columns if np.array_equal(column, index)), index)


def _of_features(table: Table, features: Features, options: Options) -> Dataset:
    kind, columns = options.kind or "features", features.columns
    values = check_kind(features.values, options.kind, table.where)
    if values.shape[1] > len(columns):  # one column of probabilities has become two
        columns = (Column(f"not {columns[0].name}"), *columns)
    named = kind == "features" and table.matrix is None
    metric = "robust" if named else table.metric if kind == "features" and table.metric else "euclidean"
    return noted(
        Dataset(values, columns, kind, named, metric, source=table.source), [*table.notes, *features.notes]
    )


def _with_label(data: Dataset, details: RowDetails, gap_words: Collection[str]) -> Dataset:
    if details.label is None:
        return data
    meaning, notes = read_label(details.label, details.options, gap_words, details.label_is_classes)
    name, data = details.label.names[0], noted(data, notes)
    if not isinstance(meaning, Categories):
        return replace(data, attributes={**data.attributes, name: meaning}, color_scale=name)
    if not meaning.names:
        return noted(data, [f"{name} is empty: no row has a label."])
    return replace(data, labels=meaning)
