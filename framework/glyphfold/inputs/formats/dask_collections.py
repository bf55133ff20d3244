"""Dask's arrays and frames. Each part is computed by whoever reads it, unless it lives on a cluster."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.inputs.blocks import BlockSource, array_in_blocks
from glyphfold.inputs.formats.objects import library, read_object
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table

_FRAME, _ARRAY = "a Dask frame", "a Dask array"
_CONNECTING = threading.Lock()  # `get_client` fails on a client that another thread is still starting


def open_dask(data: Any) -> BlockSource:
    """A Dask array or frame."""
    if not _is_frame(data):
        data = data.compute_chunk_sizes() if np.isnan(data.shape).any() else data
        opened = array_in_blocks(_ARRAY, data.shape, data.dtype, partial(_rows_of_array, data))
        _, held = _on_cluster(data.rechunk(dict.fromkeys(range(1, data.ndim), -1)))
        blocks = opened.blocks if held is None else [partial(_read_array, fetch) for fetch in held]
        if held is None and _is_shuffled(data):
            blocks = [_refuse_shuffled]
        return replace(opened, whole=partial(_read_array, data.compute), blocks=blocks)
    data = data.optimize()  # which settles how it is shuffled, wherever a part is read later
    data, held = _on_cluster(data)
    parts = held or [partial(part.compute, scheduler="synchronous") for part in data.partitions]
    rows = int(_computed(_FRAME, data.map_partitions(len).sum().compute))
    size = 8 * rows * len(getattr(data, "columns", [0]))
    blocks = [_Partition(part) for part in parts]
    return BlockSource(
        _FRAME, rows, size, lambda: read_object(_computed(_FRAME, data.compute), _FRAME), blocks
    )


def _on_cluster(data: Any) -> tuple[Any, list[Callable[[], Any]] | None]:
    """A collection and, if it is persisted or shuffled on a cluster, fetchers of its parts from there.

    Parts are also read inside the cluster's own tasks, which must not wait for further tasks.
    """
    if (distributed := sys.modules.get("distributed")) is None:
        return data, None
    if not distributed.futures_of(data) and not any(
        re.search("p2p|shuffle-barrier", str(key)) for key in data.dask
    ):
        return data, None
    data = data.persist()
    futures = sorted(distributed.futures_of(data), key=lambda future: future.key[1:])
    distributed.wait(futures)
    return data, [partial(_fetch, future.client.scheduler.address, future) for future in futures]


def _fetch(address: str, future: Any) -> Any:
    """A finished future's result. Its own `result` never returns in a process that it was pickled to."""
    from distributed import get_client

    key = future.key
    with _CONNECTING:
        client = get_client(address)
    copies = client.run(lambda dask_worker: dask_worker.data.get(key))
    found = [copy for copy in copies.values() if copy is not None]
    return found[0] if found else future.result(timeout=60)


def in_one_frame(source: Any, options: Options) -> tuple[Any, Options]:
    """A Dask frame with the Dask series and metadata that options give as its own columns.

    Computed apart, each could come in another order.
    """
    columns: dict[str, Any] = {}
    changes: dict[str, Any] = {}
    for purpose, given in options.given().items() if _is_frame(source) and source.ndim == 2 else ():
        if _is_frame(given) and given.ndim == 1:
            changes[purpose] = str(given.name or purpose)
            columns[changes[purpose]] = given
        elif _is_frame(given) and purpose in ("metadata", "probabilities"):
            names = [str(name) for name in given.columns]
            columns |= {str(name): given[name] for name in given.columns}
            changes |= (
                {purpose: None, "ignore": (*options.ignore, *names)}
                if purpose == "metadata"
                else {purpose: names}
            )
    options = replace(options, **changes)
    apart = [data for data in (source, *options.given().values()) if "dask" in library(data)]
    if len(apart) > 1 and any(map(_is_shuffled, apart)):
        _refuse_shuffled()
    return source.assign(**columns) if columns else source, options


def _is_shuffled(data: Any) -> bool:
    """Whether it comes from one of the shuffles that give rows in the order in which their tasks end."""
    graph = (data.optimize() if _is_frame(data) else data).dask
    return any(re.search("zpartd|shuffle-transfer|hash-join", str(key)) for key in graph)


def _refuse_shuffled() -> NoReturn:
    raise InputError(
        "This Dask data comes from a merge, a sort or a shuffle, which gives the rows in another order each "
        "time, so they cannot be matched by position. Load the frame itself, with any label as its column, "
        "or call the frame's persist() before making arrays of it."
    )


def _is_frame(data: Any) -> bool:
    return "dask" in library(data) and hasattr(data, "npartitions") and not hasattr(data, "chunks")


@dataclass
class _Partition:
    """Reads a partition in the same order every time. After a merge or a sort, Dask itself does not."""

    compute: Callable[[], Any]
    first_hashes: Array | None = None

    def __call__(self) -> Table:
        frame = _computed(_FRAME, self.compute)
        hashes = _row_hashes(frame)
        if self.first_hashes is None:
            self.first_hashes = hashes
        elif not np.array_equal(hashes, self.first_hashes):
            now, first = np.argsort(hashes), np.argsort(self.first_hashes)
            if not np.array_equal(hashes[now], self.first_hashes[first]):
                raise InputError(
                    "This Dask frame gives other rows each time that it is computed, so its labels and "
                    "values cannot be matched. Call its persist(), or save it as Parquet, and load that."
                )
            frame = frame.iloc[now[np.argsort(first)]]
        return read_object(frame, _FRAME)


def _row_hashes(frame: Any) -> Array:
    """A number for each row's cells. The index is left out, since a merge numbers its rows afresh."""
    import pandas as pd

    frame = frame.to_frame() if frame.ndim == 1 else frame
    hashes = np.zeros(len(frame), np.uint64)
    for _, column in frame.items():
        if column.dtype == object:  # perhaps vectors, which pandas cannot hash
            column = column.map(lambda cell: repr(cell.tobytes() if isinstance(cell, np.ndarray) else cell))
        hashes = hashes * np.uint64(1_000_003) + pd.util.hash_pandas_object(column, index=False).to_numpy()
    return hashes


def _rows_of_array(data: Any, rows: slice) -> Table:
    return _read_array(partial(data[rows].compute, scheduler="synchronous"))


def _read_array(compute: Callable[[], Any]) -> Table:
    return read_object(_computed(_ARRAY, compute), _ARRAY)


def _computed(source: str, compute: Callable[[], Any]) -> Any:
    try:
        return compute()
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"Dask failed to compute {source}, with {type(error).__name__}: {str(error).rstrip('.')}. "
            "Check that its own compute() works."
        ) from error
