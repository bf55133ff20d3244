import inspect
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import typer
from typer.testing import CliRunner

from glyphfold.cli.reading import reads_data
from glyphfold.inputs import load
from glyphfold.inputs.options import Options


def test_a_command_gets_the_options_that_were_given():
    app, calls = typer.Typer(), []

    @app.command()
    @reads_data
    def show(data: Path, dims: int = 2, *, reading: dict) -> None:
        calls.append((data.name, dims, reading))

    CliRunner().invoke(app, "a.csv --dims 3 --header 0 --ignore a --ignore b --keep-case")
    CliRunner().invoke(app, "a.csv")
    assert calls == [("a.csv", 3, {"ignore": ["a", "b"], "header": 0, "keep_case": True}), ("a.csv", 2, {})]
    assert "Reading the data" in CliRunner().invoke(app, "--help").output


def test_python_the_command_line_and_the_docs_have_the_same_options():
    names = {field.name for field in fields(Options)}
    assert set(inspect.signature(load).parameters) == names | {"source", "metric", "space"}
    assert set(inspect.signature(reads_data(lambda reading: None)).parameters) == names
    page = (Path(__file__).parents[2] / "docs" / "inputs.md").read_text("utf-8")
    assert [name for name in names if f"`{name}`" not in page] == []


def test_reading_a_csv_file_imports_nothing_that_it_does_not_need(inputs):
    script = (
        "import sys, glyphfold.inputs as inputs; inputs.load(sys.argv[1]);"
        "print(*{'scipy', 'h5py', 'numba', 'dask', 'PIL', 'sklearn'} & set(sys.modules))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, inputs / "trees.csv"], capture_output=True, check=True
    )
    assert run.stdout.strip() == b""
