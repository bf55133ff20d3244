"""New rows, read into the columns and codes of data that was loaded before."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array, Column, Dataset
from glyphfold.errors import InputError, listed
from glyphfold.inputs.cells import Cells, texts
from glyphfold.inputs.columns.features import read_features, read_like
from glyphfold.inputs.formats.number_text import LIBSVM_COLUMN
from glyphfold.inputs.formats.sources import is_anndata, read_table
from glyphfold.inputs.joining.probabilities import probabilities_like
from glyphfold.inputs.joining.row_details import join_names, names_given
from glyphfold.inputs.joining.rows import keys_of
from glyphfold.inputs.matrices.kinds import check_rows
from glyphfold.inputs.matrices.transposing import transposed
from glyphfold.inputs.matrices.vectors import as_features, vector_columns, with_vectors
from glyphfold.inputs.messages import noted, option
from glyphfold.inputs.options import Options
from glyphfold.inputs.sampling import all_values
from glyphfold.inputs.table import Table, numbered, of_columns, of_matrix
from glyphfold.inputs.words import fold


def conform(source: Any, like: Dataset, **reading: Any) -> Dataset:
    """New rows in `like`'s columns and gradation codes. `reading` are the options of `load`.

    Columns are matched by name, or by position where they have none. A category that `like` lacks gets
    the code −1. For a kernel or distances, each new row holds its value against each of `like`'s rows.
    """
    options = Options.checked(reading)
    if isinstance(source, Dataset):
        source = source if source.parts else source.resident()
        table = _as_table(source)
        if source.probabilities is not None and options.probabilities is None:
            given = dict(zip(source.probability_names, source.probabilities.T, strict=True))
            options = replace(options, probabilities=given)
    else:
        if options.key is None and is_anndata(source):
            options = replace(options, key=like.anndata_key)
        table = _with_zeros(read_table(_as_rows(source, like), options), like)
        table = _with_vectors(transposed(table, options) if options.transpose else table, like, options)
    joiner = join_names(table, options)
    table, given_names = joiner.table, names_given(joiner)
    columns = like.columns
    if like.kind == "probabilities" and columns[0].name == f"not {columns[-1].name}":
        columns = columns[1:] if table.headed or len(table.names) == 1 else columns
    names = _by_name(table, columns, like) or _by_position(table, columns, like, options)
    features = read_like(table, options, names, columns)
    values = check_rows(features.values, like.kind, table.where)
    unused = sorted(set(table.names) - set(names))
    probabilities = values if like.kind == "probabilities" else None
    if like.probability_names and probabilities is None:
        probabilities = probabilities_like(table, unused, like.probability_names, options)
    data = Dataset(
        values,
        like.columns,
        like.kind,
        like.named,
        like.metric,
        like.space,
        row_names=_row_names(table, unused, like) if given_names is None else given_names,
        probabilities=probabilities,
        probability_names=() if probabilities is None else like.probability_names,
        source=table.source,
        lines=table.lines,
    )
    return noted(data, [*table.notes, *features.notes, *joiner.notes])


def _with_vectors(table: Table, like: Dataset, options: Options) -> Table:
    """The table with its vectors as the columns that `like` made of them."""
    wanted = {column.name for column in like.columns}
    own = {name: found[0] for name, found in vector_columns(table).items() if f"{name} 1" in wanted}
    if like.named:  # a study of format 1 may have vectors among other features
        for name, width in own.items():
            spread = as_features(replace(table, cells={name: table.cells[name]}), name, width)
            table = replace(
                table, cells=table.cells | {part: spread.column(part) for part in spread.matrix_names}
            )
        return table
    for name, width in own.items():
        return as_features(table, name, width)
    shaped = with_vectors(table, options)
    return shaped if shaped is table else replace(shaped, headed=False)


def _with_zeros(table: Table, like: Dataset) -> Table:
    """A libsvm file's table, with the columns of the original file that none of its rows uses."""
    if not table.omits_zeros or not like.columns[0].name.startswith(LIBSVM_COLUMN):
        return replace(table, headed=False) if table.omits_zeros else table
    absent = sorted({column.name for column in like.columns}.difference(table.names))
    names, matrix = [*table.matrix_names, *absent], table.numbers(table.matrix_names)
    matrix.resize((len(table), len(names)))
    return replace(table, matrix=matrix, matrix_names=names)


def _as_rows(source: Any, like: Dataset) -> Any:
    """One row, given as a mapping, a list, a series or a flat array, as a table of one row."""
    width = len(like.columns)
    title, _, number = like.columns[0].name.rpartition(" ")
    vector = source.get(title, ()) if isinstance(source, dict) and number == "1" else ()
    if len(vector) == width and all(isinstance(item, Real) for item in vector):
        return [source]
    if isinstance(source, dict | list | tuple):
        items = source.values() if isinstance(source, dict) else source
        flat = all(isinstance(item, str) or not np.iterable(item) for item in items)
        return [source] if flat and source and (width > 1 or isinstance(source, dict)) else source
    if width == 1 or getattr(source, "ndim", 0) != 1 or getattr(source.dtype, "names", None):
        return source
    return source.to_frame().T.infer_objects() if hasattr(source, "to_frame") else source.reshape(1, -1)


def _as_table(data: Dataset) -> Table:
    """A data set with its codes spelt out again, since another's may differ."""

    def spelt_out(column: Column, values: Array) -> Cells:
        if column.gradations is None:
            return pa.array(values)
        words = np.array([*column.gradations, None, "(another category)"], object)
        return pa.array(words[np.nan_to_num(values, nan=-2).astype(np.intp)], pa.string())

    values, names = all_values(data), [column.name for column in data.columns]
    if any(column.nominal for column in data.columns):
        table = of_columns(data.source, names, list(map(spelt_out, data.columns, values.T)))
    else:
        table = of_matrix(data.source, values, names)
    row_names = None if data.row_names is None else pa.array(data.row_names)
    return replace(table, headed=names != numbered(len(names)), row_names=row_names)


def _numbers(like: Dataset) -> list[int]:
    """Of data that had no header, the numbers of the columns that it shows: from 1, or in pandas from 0."""
    names = [
        *(column.name for column in like.columns),
        *like.attributes,
        like.labels.name if like.labels else "",
    ]
    numbers = [int(number) for name in names if (number := name.removeprefix("column ")).isdecimal()]
    return numbers if all(column.name.isdecimal() for column in like.columns) and min(numbers) < 2 else []


def _by_name(table: Table, columns: tuple[Column, ...], like: Dataset) -> list[str]:
    """The table's column for each of `columns`, or none where names cannot decide."""
    offered, nameless = set(table.matrix_names or table.cells), _numbers(like)
    if nameless and ("0" in offered) != (0 in nameless):
        return []
    if not table.headed and not (0 in nameless and len(offered) != len(columns)):
        return []
    folded = {fold(name): name for name in sorted(offered - {column.name for column in columns})}
    found = [
        column.name if column.name in offered else folded.get(fold(column.name), "") for column in columns
    ]
    if all(found):
        return found
    if nameless or (like.pairwise and not any(found)):
        return []
    lacking = [repr(column.name) for column, name in zip(columns, found, strict=True) if not name]
    raise InputError(
        f"{table.source} lacks the column{'s' * (len(lacking) > 1)} {listed(lacking)} of the original data; "
        f"it has {listed(table.names, 12)}. Add what is missing, even if empty."
    )


def _by_position(table: Table, columns: tuple[Column, ...], like: Dataset, options: Options) -> list[str]:
    offered, wanted = list(table.matrix_names or table.cells), [column.name for column in columns]
    if len(offered) == len(wanted):
        return offered
    named = [table.find(given) for given in (options.label, options.names) if isinstance(given, str | int)]
    aside = [*filter(None, named), *table.metadata, *table.require_all(options.ignore, "ignore")]
    kept = [name for name in offered if name not in aside]
    if len(kept) == len(wanted):
        return kept
    if not table.headed and (numbers := _numbers(like)) and len(offered) == max(numbers) - min(numbers) + 1:
        return [offered[int(name) - min(numbers)] for name in wanted]
    if table.matrix is None and (like.kind != "features" or _numbers(like)):
        as_numbers = replace(options, kind="kernel")  # which sets words and a leading counter aside
        numeric = read_features(replace(table, cells={**table.cells}), as_numbers, aside, len(table)).columns
        if len(numeric) == len(wanted):
            return [column.name for column in numeric]
    needed = f"{len(wanted):,}: {listed(wanted)}"
    needed = f"one for each of the {len(wanted):,} original rows" if like.pairwise else needed
    raise InputError(
        f"The new rows have {len(kept):,} columns, and need {needed}. Give the columns their names, or "
        f"leave the others out with {option('ignore')}."
    )


def _row_names(table: Table, unused: list[str], like: Dataset) -> Array | None:
    """From the column that named `like`'s rows; or the index; or a column of identifiers."""
    for name, values in like.attributes.items() if like.row_names is not None else ():
        found, is_strings = table.find(name), isinstance(values, np.ndarray)
        if (
            found in unused
            and is_strings
            and np.array_equal(np.asarray(values)[:99], np.asarray(like.row_names)[:99])
        ):
            return texts(table.column(str(found)))
    if table.row_names is not None:
        return texts(table.row_names)
    keys = (key for key in keys_of(table) if key.column in unused and key.strength != "possible")
    return next((texts(key.words) for key in keys), None)
