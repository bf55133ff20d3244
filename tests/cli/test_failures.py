"""The machine's faults end a command with one message, as the user's do."""

import os

import pandas as pd
import pytest

import glyphfold as gf


@pytest.fixture(scope="module")
def study(inputs, tmp_path_factory):
    path = tmp_path_factory.mktemp("failures") / "trees.h5"
    gf.compare(gf.load(inputs / "trees.csv", label="species"), ["pca"], criteria=[]).save(path)
    return path


@pytest.mark.parametrize(
    "spoil",
    [lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1), lambda: os.close(1)],
    ids=["full", "closed"],
)
def test_an_output_that_cannot_be_written_is_one_message(cli, study, spoil):
    run = cli("explain", study, preexec_fn=spoil)
    assert run.returncode == 2
    assert run.stderr.startswith("Error: Cannot write the output") and run.stderr.count("\n") == 1


def test_a_command_that_prints_no_results_needs_no_streams(cli, study, tmp_path):
    run = cli("export", study, "-o", tmp_path / "a.csv", preexec_fn=lambda: os.closerange(1, 3))
    assert run.returncode == 0 and len(pd.read_csv(tmp_path / "a.csv")) == 60


def test_letters_that_the_terminal_lacks_are_spelt_out(cli, study):
    run = cli("explain", study, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert run.returncode == 0 and "r\\xe9gion" in run.stdout


def test_place_writes_what_the_suffix_says_and_never_over_its_input(study, inputs, tmp_path):
    from typer.testing import CliRunner

    from glyphfold.cli import app

    def place(*words):
        return CliRunner().invoke(app, ["place", str(study), str(rows), *map(str, words)]).exception

    (rows := tmp_path / "rows.csv").write_bytes(before := (inputs / "trees.csv").read_bytes())
    assert place("-o", tmp_path / "p.parquet") is None and len(pd.read_parquet(tmp_path / "p.parquet")) == 60
    assert "End the name in .csv" in str(place("-o", tmp_path / "p.xlsx"))
    assert "the data itself" in str(place("-o", rows, "--overwrite")) and rows.read_bytes() == before
