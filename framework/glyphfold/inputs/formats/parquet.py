"""Parquet files, and folders of them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from glyphfold.dataset import natural_order
from glyphfold.errors import InputError
from glyphfold.inputs.blocks import BlockSource, block_rows
from glyphfold.inputs.formats.file import File
from glyphfold.inputs.formats.objects import of_arrow
from glyphfold.inputs.limits import check_width
from glyphfold.inputs.table import Table
from glyphfold.runtime.threads import in_threads

_cursor = threading.local()


@dataclass(frozen=True)
class _RowGroup:
    """The part of a file that can be decoded by itself."""

    file: Path | bytes
    number: int
    step: int
    """Rows in each block."""
    constants: dict[str, str | None]
    """Columns that are kept in the names of folders, as in `year=2024`."""

    def batches(self, columns: Sequence[str] | None = None, threads: bool = False) -> Iterator[Any]:
        """Small batches, since Arrow needs several times a column of vectors' size to decode it at once."""
        reader = _parquet(self.file)
        present = None if columns is None else [name for name in columns if name in reader.schema_arrow.names]
        yield from reader.iter_batches(self.step, [self.number], present, use_threads=threads)

    def conformed(self, batch: Any, schema: Any) -> Any:
        """A batch as a table with the columns of the whole source. Those that it lacks are null."""
        if batch.schema.equals(schema):
            return pa.Table.from_batches([batch], schema)
        held = dict(zip(batch.schema.names, batch.columns, strict=True))
        for name, value in self.constants.items():
            codes = pa.array(np.zeros(len(batch), np.int32)) if value else pa.nulls(len(batch), pa.int32())
            held.setdefault(name, pa.DictionaryArray.from_arrays(codes, [value or ""]))
        columns = [held[f.name] if f.name in held else pa.nulls(len(batch), f.type) for f in schema]
        return pa.table(columns, schema.names).cast(schema)


def open_parquet_file(file: File) -> BlockSource:
    """One file."""
    return _open(file.name, [(file.in_place or file.rewound().read(), {})])


def open_parquet_folder(source: str, folder: Path) -> BlockSource:
    """The files that pyarrow finds, so none under a name that starts with _ or a full stop."""

    from pyarrow.dataset import dataset

    found = map(Path, dataset(folder, schema=pa.schema([]), format="parquet").files)
    if not (files := sorted(filter(_is_parquet, found), key=natural_order)):
        raise InputError(
            f"{source} is a folder with no Parquet files and no matrix.mtx. Name the file that holds the "
            "data."
        )

    def constants(file: Path) -> dict[str, str | None]:
        pairs = (part.split("=", 1) for part in file.parent.relative_to(folder).parts if "=" in part)
        return {
            name: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for name, value in pairs
        }

    return _open(source, [(file, constants(file)) for file in files])


def _is_parquet(path: Path) -> bool:
    """A part that is damaged counts, so that it is refused. A README does not."""
    with path.open("rb") as stream:
        return path.suffix.lower() in (".parquet", ".parq", ".pq") or stream.read(4) == b"PAR1"


def _open(source: str, files: Sequence[tuple[Path | bytes, dict[str, str | None]]]) -> BlockSource:
    groups, counts, schemas, size = [], [], [], 0
    for file, constants in files:
        reader = _parquet(file)
        schema, about = reader.schema_arrow, reader.metadata
        check_width(source, len(schema))
        for name in constants:
            if name not in schema.names:
                schema = schema.append(pa.field(name, pa.dictionary(pa.int32(), pa.string())))
        schemas.append(schema)
        for number in range(about.num_row_groups):
            group = about.row_group(number)
            columns = map(group.column, range(about.num_columns))
            weight = sum(c.num_values * (4 if c.physical_type == "FLOAT" else 8) for c in columns)
            groups.append(_RowGroup(file, number, block_rows(weight // max(1, group.num_rows)), constants))
            counts.append(group.num_rows)
            size += weight
    schema = schemas[0] if len(files) == 1 else pa.unify_schemas(schemas, promote_options="permissive")

    def read(names: Sequence[str] | None = None) -> Table:
        saved = (schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in saved if name in schema.names]
        # A table of no columns would lose its length, which tells whether a saved range fits it.
        wanted = None if names is None else list(dict.fromkeys([*names, *index])) or schema.names[:1]
        kept = schema if wanted is None else pa.schema(map(schema.field, wanted), schema.metadata)

        def tables(group: _RowGroup) -> list[Any]:
            return [group.conformed(batch, kept) for batch in group.batches(wanted, threads=True)]

        parts = [table for part in in_threads(tables, groups) for table in part]
        return of_arrow(pa.concat_tables(parts or [kept.empty_table()]), source)

    total = sum(counts)
    blocks: list[Callable[[], Table]] = [
        partial(_read_block, source, group, schema, at, end - count + at * group.step, total)
        for group, count, end in zip(groups, counts, accumulate(counts), strict=True)
        for at in range(-(-count // group.step))
    ]
    paths = [file for file, _ in files if isinstance(file, Path)]
    return BlockSource(source, total, size, read, blocks, paths, read, frozenset(schema.names))


def _parquet(file: Path | bytes) -> Any:
    import pyarrow.parquet as pq

    return pq.ParquetFile(
        file if isinstance(file, Path) else pa.BufferReader(file), buffer_size=1 << 16, pre_buffer=False
    )


def _read_block(source: str, group: _RowGroup, schema: Any, block: int, start: int, total: int) -> Table:
    """A row group can only be decoded from its start, so each thread carries on from where it stopped."""
    place = (group, isinstance(group.file, Path) and group.file.stat().st_mtime_ns)
    held: tuple[Any, int, Iterator[tuple[int, Any]]] | None = vars(_cursor).pop("held", None)
    if held is not None and held[0] == place and held[1] < block:
        batches = held[2]
    else:
        del held
        batches = enumerate(group.batches())
    batch = next(batch for at, batch in batches if at == block)
    if len(batch) == group.step:
        _cursor.held = (place, block, batches)
    return of_arrow(group.conformed(batch, schema), source, start, total)
