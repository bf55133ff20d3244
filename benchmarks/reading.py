"""Reading tables and matrices, beside pandas or the cost of one pass. `--large` adds ten million rows."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.timing import show, timed, timed_process
from glyphfold.inputs import load

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from glyphfold.inputs import load
data = load(sys.argv[1], label=-1)
print(len(data.values), "sampled,", sum(len(part()) for part in data.parts), "read again in blocks")
"""


def mixed(rows: int, seed: int = 0) -> Any:
    """Twenty columns: measurements with and without gaps, counts, categories, a date, an identifier."""
    rng = np.random.default_rng(seed)
    columns: dict[str, Any] = {f"size {n}": rng.normal(50, 9, rows).round(3) for n in range(8)}
    columns |= {
        f"rate {n}": pa.array(rng.random(rows).round(5), mask=rng.random(rows) < 0.05) for n in range(2)
    }
    columns |= {f"count {n}": rng.poisson(30, rows) for n in range(3)}
    for name, size in (("region", 8), ("make", 40), ("grade", 5), ("class", 10)):
        columns[name] = pa.array([f"{name} {n}" for n in range(size)]).take(rng.integers(size, size=rows))
    columns["paid"] = rng.random(rows) < 0.5
    columns["day"] = np.datetime64("2020-01-01") + rng.integers(2000, size=rows)
    columns["tag"] = np.char.add("T", (seed * rows + rng.permutation(rows)).astype(str))
    return pa.table(columns)


def write_csv(path: Path, millions: int = 1, rows: int = 1_000_000) -> Path:
    with path.open("wb") as file:
        for part in range(millions):
            style = pa.csv.WriteOptions(include_header=not part, quoting_style="none", quoting_header="none")
            pa.csv.write_csv(mixed(rows, part), file, style)
    return path


def tables(folder: Path) -> None:
    small = write_csv(folder / "small.csv", rows=1000)
    ours = timed_process("-c", f"from glyphfold.inputs import load; load({str(small)!r}, label='class')")
    peer = timed_process("-c", f"import pandas; pandas.read_csv({str(small)!r})")
    show("CSV, 1,000×20 mixed, as a process", ours, "pandas", peer, 1 / 1.5)
    path = write_csv(folder / "mixed.csv")
    ours = timed(lambda: len(load(path, label="class")))
    show("CSV, 1,000,000×20 mixed", ours, "pandas", timed(lambda: len(pd.read_csv(path))), 1 / 1.5)
    wide = folder / "wide.csv"
    values = np.random.default_rng(0).random((20_000, 1000)).round(4)
    pa.csv.write_csv(pa.table({f"gene {n}": column for n, column in enumerate(values)}), wide)
    ours = timed(lambda: len(load(wide)))
    show("CSV, 1,000×20,000", ours, "pandas", timed(lambda: len(pd.read_csv(wide))), 1 / 1.5)
    pa.parquet.write_table(mixed(1_000_000), stored := folder / "mixed.parquet")
    ours = timed(lambda: len(load(stored, label="class")))
    show("Parquet, 1,000,000×20 mixed", ours, "pandas", timed(lambda: len(pd.read_parquet(stored))), 1 / 1.5)


def matrices() -> None:
    rng = np.random.default_rng(0)
    array, labels = rng.random((70_000, 784), np.float32), rng.integers(10, size=70_000)
    show("Array, 70,000×784", timed(lambda: load(array, label=labels)), "one sum", timed(array.sum), 1 / 1.5)
    kernel = array[:8000, :20] @ array[:8000, :20].T
    ours = timed(lambda: load(kernel, kind="kernel"))
    show("Kernel, 8,000×8,000, checked", ours, "allclose", timed(lambda: np.allclose(kernel, kernel.T)))


def large(folder: Path) -> None:
    for millions in (1, 10):
        path = write_csv(folder / "large.csv", millions)
        script = f"from glyphfold.inputs import load; load({str(path)!r}, label='class')"
        show(f"CSV, {millions},000,000×20 mixed, as a process", timed_process("-c", script, repeats=1))
    path.unlink()
    block = np.random.default_rng(0).random((1_000_000, 50))
    block[:, -1] = np.arange(len(block)) % 10
    array = np.lib.format.open_memmap(folder / "large.npy", "w+", block.dtype, (10_000_000, 50))
    table = pa.table({f"x{n}": column for n, column in enumerate(block.T)})
    with pa.parquet.ParquetWriter(folder / "large.parquet", table.schema) as writer:
        for start in range(0, len(array), len(block)):
            array[start : start + len(block)] = block
            writer.write_table(table)
    del array
    for name in ("large.npy", "large.parquet"):
        run = timed_process("-c", CAPPED, folder / name, repeats=1)
        show(f"{name}, 10,000,000×50, under a 2 GB cap", run, note=run.result.strip())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tables(Path(folder))
        matrices()
        if "--large" in sys.argv:
            large(Path(folder))


if __name__ == "__main__":
    main()
