"""Ten million rows under a memory cap, and a plugin's metric beside the built-in one."""

from __future__ import annotations

import resource
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

import glyphfold as gf
from benchmarks.inputs import blobs
from benchmarks.timing import show, timed, timed_process
from glyphfold.api import compiled

CAP = 2 << 30


def capped() -> None:
    """As `ulimit -v` does: it counts every address, mapped files and libraries too."""
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))


def larger_than_memory(folder: Path) -> None:
    values, labels = blobs(1_000_000, 50)
    centres, writer = pd.DataFrame(values).groupby(labels).mean().to_numpy(), None
    for part in range(10):
        noise = np.random.default_rng(part).standard_normal(values.shape)
        table = pa.Table.from_pandas(
            pd.DataFrame(noise + centres[labels]).add_prefix("x").assign(kind=labels)
        )
        writer = writer or pa.parquet.ParquetWriter(
            folder / "big.parquet", table.schema, use_dictionary=False
        )
        writer.write_table(table, row_group_size=100_000)
    writer.close()
    del values, noise, table
    command = "compare big.parquet --label kind -m pca -m nonlinear -m isomap -o big.h5 --picture big.png"
    run = timed_process("-m", "glyphfold", *command.split(), repeats=1, cwd=folder, preexec_fn=capped)
    study = gf.open(folder / "big.h5")
    assert len(study.layouts) == 3
    assert not [score.error for score in study.scores if score.error]
    note = ", ".join(f"{name} {layout.seconds:.0f} s" for name, layout in study.layouts.items())
    show("10,000,000×50 compared, saved and drawn, capped at 2 GB", run, note=note)


@compiled(fastmath=True)
def _manhattan(a: Any, b: Any) -> Any:
    """As the manual advises: a tile of targets, transposed, so that the inner loop vectorises."""
    out = np.zeros((len(a), len(b)))
    for start in range(0, len(b), 512):
        tile = b[start : start + 512].T.copy()
        for i in range(len(a)):
            row = out[i, start : start + 512]
            for f in range(a.shape[1]):
                value, column = a[i, f], tile[f]
                for j in range(len(row)):
                    row[j] += abs(value - column[j])
    return out


@compiled(fastmath=True)
def _plain_manhattan(a: Any, b: Any) -> Any:
    out = np.empty((len(a), len(b)))
    for i in range(len(a)):
        for j in range(len(b)):
            total = 0.0
            for f in range(a.shape[1]):
                total += abs(a[i, f] - b[j, f])
            out[i, j] = total
    return out


def plugin_metric() -> None:
    gf.metric(lambda data: _manhattan, name="tiled")
    gf.metric(lambda data: _plain_manhattan, name="three-loop")
    values = blobs(10_000, 50)[0]
    runs = {
        name: timed(
            partial(gf.score, gf.load(values, metric=name), values[:, :2], ["trustworthiness"]), 4, 10
        )
        for name in ("manhattan", "tiled", "three-loop")
    }
    for name in ("tiled", "three-loop"):
        show(
            f"trustworthiness, 10,000×50, a plugin's {name} Manhattan",
            runs[name],
            "built in",
            runs["manhattan"],
            1 / 1.3,
        )


if __name__ == "__main__":
    plugin_metric()
    with tempfile.TemporaryDirectory() as scratch:
        larger_than_memory(Path(scratch))
