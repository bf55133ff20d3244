"""Saving, opening and exporting a study: python -m benchmarks.storage [ROWS]

h5py alone is a floor, not a rival: it takes no lock, computes no checksum and checks nothing.
"""

from __future__ import annotations

import os
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from benchmarks.timing import show, timed, timed_process
from glyphfold import store
from glyphfold.dataset import Categories, Column, Dataset
from glyphfold.export import export
from glyphfold.results import Layout, Results, Score

FLOOR = 1 / 2
SAMPLED = 2_000


def study(rows: int, layouts: int) -> Results:
    """Fourteen criteria for each layout, measured on at most 2,000 rows."""
    rng = np.random.default_rng(0)
    labels = Categories("class", rng.integers(10, size=rows, dtype=np.int32), tuple("abcdefghij"))
    columns = tuple(Column(str(index)) for index in range(5))
    results = Results(Dataset(rng.random((rows, 5), np.float32), columns, labels=labels))
    per_row = np.full(rows, np.nan, np.float32)
    per_row[:: max(1, rows // SAMPLED)] = 0.5
    for name in map("layout{}".format, range(layouts)):
        results.layouts[name] = Layout(name, rng.standard_normal((rows, 3)))
        results.scores += [
            Score(name, str(i), 0.5, per_point=per_row[:], replicates=rng.random(10)) for i in range(14)
        ]
    return results


def save_with_h5py(results: Results, path: Path) -> None:
    with h5py.File(path, "w") as file:
        file["values"], file["labels"] = results.data.values, results.data.labels.codes
        for name, layout in results.layouts.items():
            file[name] = layout.positions
        for index, score in enumerate(results.scores):
            file[f"per_row{index}"] = score.per_point[:: max(1, len(results.data) // SAMPLED)]
            file[f"replicates{index}"] = score.replicates
    with path.open("rb+") as stream:
        os.fsync(stream)


def read_with_h5py(path: Path) -> None:
    with h5py.File(path) as file:
        _ = [dataset[()] for dataset in file.values()]


def read_all(path: Path) -> None:
    results = store.read(path)
    _ = results.data.values, results.data.labels.codes, [each.positions for each in results.layouts.values()]


def save_anew(results: Results, path: Path) -> None:
    path.unlink(missing_ok=True)
    store.save(results, path)


def saving_and_opening(folder: Path, rows: int, layouts: int) -> None:
    results, what = study(rows, layouts), f"{rows:,} rows, {layouts} layouts × 14 criteria"
    ours, theirs = folder / "study.h5", folder / "floor.h5"
    saved = timed(partial(save_anew, results, ours))
    floor = timed(partial(save_with_h5py, results, theirs))
    show(f"save {what}", saved, "h5py", floor, FLOOR, f"{ours.stat().st_size / 1e6:,.1f} MB")
    del results
    show(f"open {what}", timed(partial(store.read, ours)))
    floor = timed(partial(read_with_h5py, theirs))
    show(
        "  and read and check every array",
        timed(partial(read_all, ours)),
        note=f"| h5py, unchecked: {floor.seconds:.3f} s",
    )
    show("  as a whole process", timed_process("-c", f"import glyphfold.store as s; s.read({str(ours)!r})"))


def exporting(folder: Path, rows: int) -> None:
    results = replace(study(rows, 1), scores=[])
    positions, labels = results.layouts["layout0"].positions, results.data.labels
    frame = pd.DataFrame(positions, columns=list("xyz"))
    frame = frame.assign(row=np.arange(rows), label=pd.Categorical.from_codes(labels.codes, labels.names))
    peers = {
        "csv": ("to_csv", partial(frame.to_csv, folder / "peer.csv", index=False)),
        "partiview": (
            "savetxt",
            partial(np.savetxt, folder / "peer.speck", np.c_[positions, labels.codes], "%.7g"),
        ),
    }
    for to, (name, peer) in peers.items():
        ours = timed(partial(export, results, folder / to, to=to))
        show(f"export {rows:,} rows to {to}", ours, name, timed(peer))
    for to in ("parquet", "h5ad"):
        show(f"export {rows:,} rows to {to}", timed(partial(export, results, folder / f"a.{to}")))


def main(rows: int = 10_000_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        exporting(Path(name), rows // 10)
        saving_and_opening(Path(name), rows, 3)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
