"""What an AnnData holds about its rows besides `obs`: colours, layouts, and genes that are not features."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from glyphfold.dataset import Categories, Dataset
from glyphfold.inputs.blocks import blamed_on_file
from glyphfold.inputs.columns.categories import recode
from glyphfold.inputs.messages import noted, option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Annotations, Table

_MOST_GENE_BYTES = 512 << 20
"""A study keeps the genes that are not features, to colour by, only up to this size."""


def read_annotations(table: Table, options: Options) -> tuple[Table, Annotations, Table | None]:
    """The table with any gene that an option names as a column; the annotations; and the other genes."""
    if table.annotations is None:
        return table, Annotations(), None
    with blamed_on_file(table.source):
        annotations = table.annotations()
        items = table.one_by_one(options.ignore)
        wanted = [item for item in (options.label, *items) if isinstance(item, str) and not table.find(item)]
        fits = annotations.genes_size <= _MOST_GENE_BYTES
        if annotations.genes is None or not (fits or wanted):
            return table, annotations, None
        genes = annotations.genes()
    named = {name: genes.column(name) for name in filter(None, map(genes.find, wanted))}
    table = table.with_metadata(named)
    return table, annotations, genes if fits else None


def with_annotations(data: Dataset, annotations: Annotations, genes: Table | None) -> Dataset:
    """The data with those colours, layouts and genes."""

    def coloured(column: Any) -> Any:
        given = annotations.colors.get(column.name) if isinstance(column, Categories) else None
        if not given:
            return column
        colors = tuple([*given.values(), ""][code] for code in recode(column.names, list(given)))
        return replace(column, colors=colors) if all(colors) else column

    attributes = {name: coloured(column) for name, column in data.attributes.items()}
    data = replace(
        data,
        labels=coloured(data.labels),
        groups=coloured(data.groups),
        attributes=attributes,
        layouts=annotations.layouts,
    )
    if genes is None:
        note = (
            f"The other genes are too many to keep as colours; {option('ignore')} keeps those that it names."
        )
        return data if annotations.genes is None else noted(data, [note])
    known = {*attributes, *(column.name for column in data.columns)}
    names = [name for name in genes.matrix_names if name not in known]
    if not names:
        return data
    return replace(
        data, extra_values=genes.numbers(names).astype(np.float32, copy=False), extra_names=tuple(names)
    )
