"""New rows, read into the columns and codes of data that was loaded before."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array, Column, Dataset, dense
from glyphfold.errors import InputError
from glyphfold.inputs.categories import recode
from glyphfold.inputs.features import read_features, read_like, texts
from glyphfold.inputs.kinds import check_rows
from glyphfold.inputs.labels import class_stems, one_column, probability_columns
from glyphfold.inputs.loading import read_probabilities
from glyphfold.inputs.options import Options, listed, option
from glyphfold.inputs.sources import read_table
from glyphfold.inputs.table import Table, numbered, of_columns, of_matrix
from glyphfold.inputs.words import fold


def conform(source: Any, like: Dataset, **reading: Any) -> Dataset:
    """New rows in `like`'s columns and gradation codes. `reading` are the options of `load`.

    Columns are matched by name, or by position where they have none. A category that `like` lacks gets
    the code −1. For a kernel or distances, each new row holds its value against each of `like`'s rows.
    """
    options = Options.checked(reading)
    if isinstance(source, Dataset):
        table = _as_table(source)
    else:
        table = read_table(_as_rows(source, like), options)
    if not len(table):
        raise InputError(f"{table.source} has no rows.")
    columns = like.columns
    if like.kind == "probabilities" and len(columns) == 2 and columns[0].name == f"not {columns[1].name}":
        columns = columns[len(table.names) != 2 or table.headed :]
    names = _matching_columns(table, columns, like, options)
    features = read_like(table, options, names, columns)
    values = check_rows(features.values, like.kind, table.where)
    used = set(names)
    rest = [name for name in table.names if name not in used]
    probabilities = values if like.kind == "probabilities" else _probabilities(table, rest, like, options)
    if (
        probabilities is None
        and isinstance(source, Dataset)
        and source.probability_names == like.probability_names
    ):
        probabilities = source.probabilities
    return Dataset(
        values,
        like.columns,
        like.kind,
        like.named,
        like.metric,
        like.space,
        row_names=_row_names(table, rest, like, options),
        probabilities=probabilities,
        probability_names=() if probabilities is None else like.probability_names,
        source=table.source,
        notes=(*table.notes, *features.notes),
    )


def _as_rows(source: Any, like: Dataset) -> Any:
    """One row, given as a mapping, a series or a flat list, as a table of one row."""
    if isinstance(source, dict) and all(np.ndim(value) == 0 for value in source.values()):
        return [source]
    flat = (
        not np.iterable(source[0]) or isinstance(source[0], str)
        if isinstance(source, list | tuple) and source
        else False
    )
    if (flat and len(like.columns) > 1) or (getattr(source, "ndim", 0) == 1 and len(like.columns) > 1):
        if hasattr(source, "to_frame"):
            return source.to_frame().T.infer_objects()
        if not getattr(getattr(source, "dtype", None), "names", None):
            return [source] if flat else source.reshape(1, -1)
    return source


def _as_table(data: Dataset) -> Table:
    """A data set with its codes spelt out again, since another's may differ."""
    data = data.resident() if not data.parts else data
    values = np.concatenate([dense(part()) for part in data.parts]) if data.parts else data.values
    names = [column.name for column in data.columns]
    row_names = None if data.row_names is None else pa.array(data.row_names)
    if not any(column.nominal for column in data.columns):
        table = of_matrix(data.source, values, names, row_names=row_names)
    else:
        cells = [_spelt_out(column, codes) for column, codes in zip(data.columns, values.T, strict=True)]
        table = of_columns(data.source, names, cells, row_names=row_names)
    return replace(table, headed=names != numbered(len(names)))


def _spelt_out(column: Column, values: Array) -> Any:
    if column.gradations is None:
        return pa.array(values)
    words = np.array([*column.gradations, None, "(another category)"], object)
    return pa.array(words[np.nan_to_num(values, nan=-2).astype(np.intp)], pa.string())


def _matching_columns(
    table: Table, columns: tuple[Column, ...], like: Dataset, options: Options
) -> list[str]:
    """The table's column for each of `columns`."""
    wanted = [column.name for column in columns]
    offered = list(table.matrix_names or table.cells)
    nameless = all(map(str.isdecimal, wanted)) and "0" not in wanted and int(wanted[0]) < 100
    if table.headed:
        folded = {fold(name): name for name in offered} if offered != wanted else {}
        exact = set(offered)
        found = [name if name in exact else folded.get(fold(name), "") for name in wanted]
        if all(found):
            return found
        if not nameless and (any(found) or not like.pairwise):
            lacking = [name for name, match in zip(wanted, found, strict=True) if not match]
            raise InputError(
                f"{table.source} lacks the column{'s' * (len(lacking) > 1)} {listed(map(repr, lacking))} of the "
                f"original data; it has {listed(offered, 12)}. Add what is missing, even if empty."
            )
    ignored = table.require_all(
        [*options.ignore, *filter(_is_column, [options.label, options.names])], "ignore"
    )
    kept = [name for name in offered if name not in ignored]
    if len(kept) == len(wanted):
        return kept
    original_width = len(wanted) + len(like.attributes) + (like.labels is not None)
    if nameless and not table.headed and int(wanted[-1]) <= len(offered) and wanted != numbered(len(wanted)):
        return [offered[int(name) - 1] for name in wanted]
    if table.matrix is None and (like.kind != "features" or nameless):
        numeric = read_features(
            table, Options(kind="kernel", decimal=options.decimal), ignored, len(table)
        ).columns
        if len(numeric) == len(wanted):
            return [column.name for column in numeric]
    if nameless and table.lines is not None and not table.headed and len(offered) == original_width:
        return wanted
    needs = (
        f"one for each of the {len(wanted):,} original rows"
        if like.pairwise
        else f"{len(wanted):,}: {listed(wanted)}"
    )
    raise InputError(
        f"The new rows have {len(kept):,} columns, and need {needs}. Give the columns their names, or leave "
        f"the others out with {option('ignore')}."
    )


def _is_column(given: Any) -> bool:
    return isinstance(given, str | int)


def _probabilities(table: Table, rest: list[str], like: Dataset, options: Options) -> Array | None:
    """The probabilities that come with the new rows, in the order of `like`'s."""
    classes = like.probability_names
    if not classes:
        return None
    if options.probabilities is None:
        found = probability_columns(rest, classes) if table.headed else None
        if found is None:
            return None
        options = replace(options, probabilities=found)
    values, columns, headed = read_probabilities(table, options)
    for words in (columns, class_stems(columns)) if headed else ():
        if len(words) == len(classes) and (order := recode(classes, words)).min() >= 0:
            return values[:, order]
    if len(columns) != len(classes) or (headed and not columns[0].startswith("not ")):
        raise InputError(f"{option('probabilities')} must have a column for each of {listed(classes)}.")
    return values


def _row_names(table: Table, rest: list[str], like: Dataset, options: Options) -> Array | None:
    """As given; or from the column that named `like`'s rows; or the index; or any column of identifiers."""
    if options.names is not None:
        column = one_column(table, options.names, "names", options)
        return texts(column.column(column.names[0]))
    for name, values in like.attributes.items() if like.row_names is not None and table.headed else ():
        if np.array_equal(values[:100], like.row_names[:100]) and (found := table.find(name)) in rest:  # type: ignore[index]
            return texts(table.column(str(found)))
    if table.row_names is not None:
        return texts(table.row_names)
    for name in rest if like.row_names is not None and table.matrix is None else ():
        is_label = like.labels is not None and fold(name) == fold(like.labels.name)
        if (
            not is_label
            and name not in like.attributes
            and len(set(words := texts(table.cells[name]))) == len(table)
        ):
            return words
    return None
