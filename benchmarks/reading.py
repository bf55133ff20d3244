"""Reading each format, beside its usual reader. `--large` reads a million vectors and ten million rows."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Callable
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


def vectors(folder: Path, rows: int) -> None:
    """Each side is a process of its own, whose peak memory is that of reading alone."""
    rng, path = np.random.default_rng(0), folder / "vectors.parquet"
    column = pa.FixedSizeListArray.from_arrays(rng.random(rows * 384, np.float32), 384).cast(
        pa.list_(pa.float32())
    )
    texts = np.char.add("A note about ", np.arange(rows).astype(str))
    pa.parquet.write_table(
        pa.table({"text": texts, "topic": rng.integers(12, size=rows), "vector": column}), path
    )
    del column
    ours = timed_process("-c", f"import glyphfold; glyphfold.load({str(path)!r}, 'topic')", repeats=1)
    peer = timed_process("-c", f"import pyarrow.parquet as pq; pq.read_table({str(path)!r})", repeats=1)
    peaks = [run.peak * 1e9 / (rows * 384 * 4) for run in (ours, peer)]
    note = "peak memory {:.2f} times the values', and pyarrow's {:.2f}".format(*peaks)
    show(f"Parquet, {rows:,} vectors of 384, as a process", ours, "pyarrow", peer, 1 / 1.5, note=note)


def other_formats(folder: Path) -> None:
    """Each beside its usual reader, at a size where that takes about a second."""
    from pyarrow.json import read_json
    from scipy import io, sparse
    from sklearn.datasets import dump_svmlight_file, load_svmlight_file

    def beside(title: str, path: Path, peer: str, read: Callable[[Path], Any], **options: Any) -> None:
        show(
            title,
            timed(lambda: len(load(path, **options))),
            peer,
            timed(lambda: read(path)),
            1 / 1.5,
        )
        path.unlink()

    rng = np.random.default_rng(0)
    values = rng.normal(size=(500, 300)).round(5).tolist() * 100
    rows = [json.dumps(row) for row in values[:500]] * 100
    path = folder / "file"
    path.write_text(
        "".join(f'{{"text": "café {n}", "vector": {row}}}\n' for n, row in enumerate(rows)), "utf-8"
    )
    beside("JSON Lines, 50,000 vectors of 300", path, "pyarrow", read_json)
    path.write_text("text,vector\n" + "".join(f'café {n},"{row}"\n' for n, row in enumerate(rows)), "utf-8")
    beside(
        "CSV, the same",
        path,
        "pandas and json",
        lambda p: np.array(pd.read_csv(p).vector.map(json.loads).tolist()),
    )
    path.write_text("".join(f"café{n} {row[1:-1].replace(',', '')}\n" for n, row in enumerate(rows)), "utf-8")
    beside(
        "GloVe, the same",
        path,
        "pandas",
        lambda p: pd.read_csv(p, sep=" ", quoting=3, header=None, index_col=0),
    )
    counts = sparse.random_array((20_000, 10_000), density=0.05, rng=rng, format="csr")
    counts.data = rng.integers(1, 9, counts.nnz)
    io.mmwrite(path := folder / "matrix.mtx", counts)
    beside("Matrix Market, 10,000,000 entries", path, "SciPy", lambda p: io.mmread(p).tocsr())
    dump_svmlight_file(counts[:8000], np.arange(8000) % 3, str(path := folder / "file"))
    beside("libsvm, 4,000,000 entries", path, "scikit-learn", lambda p: load_svmlight_file(str(p)))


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
        other_formats(Path(folder))
        vectors(Path(folder), 1_000_000 if "--large" in sys.argv else 200_000)
        if "--large" in sys.argv:
            large(Path(folder))


if __name__ == "__main__":
    main()
