import io
import json
import os
import pty
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import glyphfold as gf
from glyphfold.cli import app

PLUGINS = """
import numpy as np
import glyphfold as gf
from scipy.spatial.distance import cdist

print("a chatty plugin")

@gf.metric
def canberra(data):
    return lambda a, b: cdist(a, b, "canberra")

@gf.embedder
def corner(space, dims, seed, *, first: int = 0):
    print("still chatty")
    return space.coordinates[:, first : first + dims]

@gf.criterion(reads_labels=True)
def nearest_agrees(pair):
    return pair.labels[pair.layout.neighbors(1, exact=True).indices[:, 0]] == pair.labels
"""


@pytest.fixture(scope="module")
def study(cli, inputs, tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "trees.h5"
    run = cli("embed", inputs / "trees.csv", "--label", "species", "-m", "pca", "-m", "nonlinear", "-o", path)
    assert run.returncode == 0, run.stderr
    return path


def test_the_data_is_not_overwritten_when_it_is_named_from_the_home_folder(cli, inputs, tmp_path):
    (data := tmp_path / "trees.csv").write_bytes(before := (inputs / "trees.csv").read_bytes())
    run = cli(
        "embed",
        data,
        "-m",
        "pca",
        "--output=~/trees.csv",
        "--overwrite",
        env=os.environ | {"HOME": str(tmp_path)},
    )
    assert "the data itself" in run.stderr and data.read_bytes() == before


@pytest.mark.parametrize("command", [[], ["compare"], ["render"]])
def test_the_help_shows_no_value_after_a_flag(command):
    shown = CliRunner().invoke(app, [*command, "--help"]).output
    assert "--help" in shown and "bool" not in shown.lower()


def test_the_demo_ranks_saves_and_draws(cli, tmp_path):
    run = cli("demo", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert gf.open(tmp_path / "demo.h5").verdict.split(" (")[0] in run.stdout
    assert np.asarray(Image.open(tmp_path / "demo.png")).std() > 5
    assert "<title>Wines</title>" in (tmp_path / "demo.html").read_text()


@pytest.mark.parametrize("command", ["--help", "plugins"])
def test_help_and_the_plugin_list_import_nothing_heavy(command):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "glyphfold", command], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert run.returncode == 0
    assert not imported & {"numba", "sklearn", "pandas", "vispy", "scipy", "h5py", "PySide6"}


def test_a_plugin_file_is_a_full_citizen_and_its_study_opens_without_it(cli, inputs, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGINS)
    arguments = "--plugin mine.py --metric canberra -m corner:first=1 -m isomap -m linear"
    arguments += " -c nearest-agrees -c compactness"
    run = cli(
        "compare",
        inputs / "trees.csv",
        "--label",
        "species",
        *arguments.split(),
        "--format",
        "json",
        "-o",
        "s.h5",
        cwd=tmp_path,
    )
    records = json.loads(run.stdout)
    assert "60 rows" in run.stderr
    assert len(records) == 7
    assert all(
        row["held_out"] and row["low"] <= row["value"] <= row["high"] and row["chance"] for row in records
    )
    study = gf.open(tmp_path / "s.h5")
    corner = study.layouts["corner:first=1"]
    assert (corner.options, corner.plugin) == ({"first": 1}, "mine.py")
    study.render(tmp_path / "s.png", layout=corner.name, color="nearest-agrees")
    study.report(tmp_path / "s.html")
    assert "corner:first=1" in (tmp_path / "s.html").read_text()
    assert study.layouts["linear"].transform(inputs / "trees.csv") == pytest.approx(
        study.layouts["linear"].positions
    )
    with pytest.raises(gf.GlyphfoldError, match=r"'corner' \(mine.py\), which is not here"):
        corner.transform(inputs / "trees.csv")


def test_score_adds_only_what_is_missing(cli, study):
    first, second = (cli("score", study, "-c", "compactness", "--format", "csv") for _ in range(2))
    assert "added" in first.stderr
    assert "No score was missing" in second.stderr
    assert first.stdout == second.stdout
    assert list(pd.read_csv(io.StringIO(first.stdout))["layout"]) == ["pca", "nonlinear", "original"]


def test_place_prints_positions_and_explain_prints_formulas(cli, study, inputs):
    layout = gf.open(study).layouts["nonlinear"]
    placed = pd.read_csv(
        io.StringIO(cli("place", study, inputs / "trees-excel-de.csv", "--layout", "nonlinear").stdout)
    )
    assert placed[["x", "y", "z"]].to_numpy() == pytest.approx(layout.positions)
    assert layout.explanation.formulas[0] in cli("explain", study, "--layout", "nonlinear").stdout


def test_a_users_layout_file_is_ranked_beside_the_methods(cli, inputs, tmp_path):
    np.save(tmp_path / "mine.npy", np.random.default_rng(0).random((60, 2)))
    run = cli(
        "compare",
        inputs / "trees.csv",
        "--layout",
        f"[red]x={tmp_path}/mine.npy",
        "-m",
        "pca",
        "-c",
        "stress",
    )
    assert "[red]x" in run.stdout
    assert run.stdout.splitlines()[-1].startswith("pca best keeps the distances (")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method isomapp", "Did you mean 'isomap'"),
        ("--method isomap:neighbours=3", "Did you mean 'neighbors'"),
        ("--criterion stres", "Did you mean 'stress'"),
        ("--plugin absent.py", "no plugin file"),
        ("--method parametric", "needs class probabilities"),
        ("-o notes", "--overwrite"),
        ("-o r.csv", "End the name in .h5"),
        ("--picture nowhere/p.png", "no folder"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(cli, inputs, tmp_path, arguments, message):
    (tmp_path / "notes").write_text("precious")
    run = cli("compare", inputs / "trees.csv", *arguments.split(), cwd=tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr
    assert "Traceback" not in run.stderr
    assert (tmp_path / "notes").read_text() == "precious"


def test_long_work_shows_a_bar_and_ctrl_c_leaves_no_file(inputs, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import glyphfold as gf, hashlib\n"
        "gf.embedder(lambda *_: hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1), name='slow')"
    )
    terminal, theirs = pty.openpty()
    command = ["compare", inputs / "trees.csv", "--plugin", "slow.py", "-m", "slow", "-o", "s.h5"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [sys.executable, "-m", "glyphfold", *command], stderr=theirs, cwd=tmp_path, env=environment
    ) as run:
        os.close(theirs)
        try:
            shown = b""
            while b"Embedding by slow" not in shown:
                shown += os.read(terminal, 4096)
            time.sleep(0.2)
            run.send_signal(signal.SIGINT)
            assert run.wait(30) == 130
        finally:
            run.kill()
            os.close(terminal)
    assert [path.name for path in tmp_path.iterdir()] == ["slow.py"]


def test_plugins_describes_and_checks_one(cli, tmp_path):
    assert "neighbors (a whole number" in cli("plugins", "isomap").stdout
    (tmp_path / "bad.py").write_text(
        "import glyphfold as gf\ngf.metric(lambda d: lambda a, b: a @ b.T, name='dot')"
    )
    run = cli("plugins", "--plugin", tmp_path / "bad.py", "--check", "dot")
    assert run.returncode == 1
    assert "passed  dot is symmetric" in run.stdout
    assert "FAILED  dot has a zero diagonal" in run.stdout


def test_the_shell_completes_commands(cli):
    run = cli(
        env=os.environ
        | {"_GLYPHFOLD_COMPLETE": "complete_bash", "COMP_WORDS": "glyphfold ex", "COMP_CWORD": "1"}
    )
    assert set(run.stdout.split()) == {"export", "explain"}


def test_a_compiled_metric_in_a_plugin_file_runs_again_from_its_cache(cli, inputs, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import glyphfold as gf, numpy as np\n"
        "from glyphfold.api import compiled\n"
        "@compiled()\n"
        "def between(a, b):\n"
        "    out = np.empty((len(a), len(b)))\n"
        "    for i, j in np.ndindex(out.shape):\n"
        "        out[i, j] = abs(a[i, 0] - b[j, 0])\n"
        "    return out\n"
        "gf.metric(lambda data: between, name='first')\n"
    )
    arguments = ["--plugin", "mine.py", "--metric", "first", "-m", "mds", "-c", "stress", "--format", "json"]
    for _ in range(2):
        run = cli("compare", inputs / "trees.csv", *arguments, cwd=tmp_path)
        assert json.loads(run.stdout)[0]["value"] < 1e-6
    assert list(tmp_path.glob("__pycache__/*.nbi"))


def test_a_comparison_with_no_score_fails_and_names_the_plugins_line(cli, inputs, tmp_path):
    (tmp_path / "bad.py").write_text(
        "import glyphfold as gf\n@gf.criterion\ndef oops(pair):\n    return [][0]"
    )
    run = cli("compare", inputs / "trees.csv", "--plugin", tmp_path / "bad.py", "-m", "pca", "-c", "oops")
    assert run.returncode == 2
    assert "(bad.py, line 4)" in run.stderr


def test_a_layout_that_is_added_takes_the_studys_dimensions(cli, inputs, tmp_path):
    gf.compare(inputs / "trees.csv", ["pca"], criteria=[], dims=2).save(tmp_path / "s.h5")
    assert cli("embed", inputs / "trees.csv", "-m", "mds", "-o", tmp_path / "s.h5").returncode == 0
    assert [layout.dims for layout in gf.open(tmp_path / "s.h5").layouts.values()] == [2, 2]


def test_a_method_too_large_for_a_memory_cap_is_refused_with_what_would_work(cli, tmp_path):
    np.save(tmp_path / "rows.npy", np.random.default_rng(0).random((20_000, 3)))
    run = cli(
        *["embed", "rows.npy", "-m", "isomap:exact=true", "-o", "s.h5"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30)),
    )
    assert run.returncode == 2
    assert "GB is free" in run.stderr
    assert "landmarks" in run.stderr


def test_a_name_that_starts_with_a_tilde_is_read_and_written(cli, inputs, tmp_path):
    (tmp_path / "~old.csv").write_bytes((inputs / "trees.csv").read_bytes())
    assert cli("embed", "~old.csv", "-m", "pca", "-o", "~new.h5", cwd=tmp_path).returncode == 0
    assert cli("export", "~new.h5", "--to", "csv", "-o", "~out.csv", cwd=tmp_path).returncode == 0
    assert (tmp_path / "~out.csv").read_text().count("\n") == 61
