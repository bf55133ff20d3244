"""10x Genomics' count matrices, as cells by genes."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from glyphfold.dataset import Array, Matrix, is_sparse
from glyphfold.errors import InputError, listed, unknown_name
from glyphfold.inputs.cells import Cells, texts
from glyphfold.inputs.formats.file import File
from glyphfold.inputs.messages import option
from glyphfold.inputs.table import Table, of_matrix

_GENES = "Gene Expression"


def matrix_in(folder: Path) -> Path | None:
    """The folder's Matrix Market file, if it has one."""
    found = sorted(path for path in folder.glob("[!.]*.mtx*") if path.name.endswith((".mtx", ".mtx.gz")))
    if len({path.name.removesuffix(".gz") for path in found}) > 1:
        raise InputError(f"{folder.name} holds several matrices: {listed(p.name for p in found)}. Name one.")
    return found[0] if found else None


def named_by_neighbours(table: Table, file: File, read: Callable[[Path], Table]) -> Table:
    """A Matrix Market file's matrix, as cells by genes if the lists of both lie beside it."""

    def beside(*kinds: str) -> Table | None:
        if file.path is None:
            return None
        prefix = re.sub(r"(matrix)?\.mtx.*", "", file.path.name)  # such as GSM123_
        names = [
            f"{prefix}{joint}{kind}.tsv{end}"
            for kind in kinds
            for joint in ("", "_", ".")
            for end in ("", ".gz")
        ]
        return next((read(path) for path in map(file.path.with_name, names) if path.is_file()), None)

    matrix, barcodes, genes = table.matrix, beside("barcodes"), beside("features", "genes")
    assert matrix is not None
    if barcodes is None or genes is None:
        return of_matrix(file.name, matrix)
    if matrix.shape == (len(genes), len(barcodes)):
        matrix = matrix.T.tocsr() if is_sparse(matrix) else matrix.T
    elif matrix.shape != (len(barcodes), len(genes)):
        raise InputError(
            f"The matrix in {file.name} is {matrix.shape[0]:,}×{matrix.shape[1]:,}, but {genes.source} lists "
            f"{len(genes):,} features and {barcodes.source} {len(barcodes):,} cells. Put the three files of "
            "one run together, with no header in either list."
        )
    identifiers, *more = map(texts, genes.cells.values())
    is_peaks = len(more) == 2 and all(map(str.isdecimal, more[1][:9]))  # a BED file's start and end
    types = more[1] if len(more) > 1 and not is_peaks else None
    names = more[0] if more and not is_peaks else identifiers
    return count_table(file.name, matrix, barcodes.column("1"), names, types, file.options.key)


def count_table(
    source: str, matrix: Matrix, barcodes: Cells, genes: Array, types: Array | None, key: str | None
) -> Table:
    """The features of the type that `key` names. By default genes, without antibodies or peaks."""
    kinds = [] if types is None else list(dict.fromkeys(types))
    if key is not None and key not in kinds:
        raise unknown_name(f"type of feature in {source} called", key, kinds)
    table = of_matrix(source, matrix, list(genes), row_names=barcodes)
    if len(kinds) < 2 or (key or _GENES) not in kinds:
        return table
    kept = np.flatnonzero(types == (key := key or _GENES))
    others = listed(kind for kind in kinds if kind != key)
    note = f"Only the features of the type {key} are read; {option('key')} chooses another: {others}."
    return replace(
        table,
        matrix=matrix[:, kept],
        matrix_names=[table.matrix_names[at] for at in kept.tolist()],
        notes=(note,),
    )
