"""Plugins as their authors ship them: built and installed by pip, then found through their entry points."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import glyphfold as gf
from glyphfold.cli.scaffold import write_package

EXAMPLES = Path(__file__).parents[1] / "examples"
KINDS = ("embedder", "metric", "criterion")


def installed(packages, site):
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", site]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, *packages], check=True, capture_output=True
    )
    return os.environ | {"PYTHONPATH": str(site)}


def test_new_packages_install_appear_and_pass_their_own_tests(cli, tmp_path):
    for kind in KINDS:
        assert cli("new-plugin", kind, f"my-{kind}", cwd=tmp_path).returncode == 0
    environment = installed([tmp_path / f"my-{kind}" for kind in KINDS], tmp_path / "site")
    listed = cli("plugins", env=environment).stdout
    assert all(f"[glyphfold-my-{kind} 0.1.0]" in " ".join(listed.split()) for kind in KINDS)
    command = [sys.executable, "-m", "pytest", "-q", *(f"my-{kind}" for kind in KINDS)]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "14 passed" in run.stdout, run.stdout


@pytest.mark.parametrize(("name", "message"), [("pca", "taken"), ("a b", "cannot name"), ("mine", "exists")])
def test_a_new_package_overwrites_and_shadows_nothing(tmp_path, name, message):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "README.md").write_text("precious")
    with pytest.raises(gf.GlyphfoldError, match=message):
        write_package("metric", tmp_path / name)


def test_the_example_packages_install_and_run(cli, inputs, tmp_path):
    environment = installed(sorted(EXAMPLES.glob("glyphfold-*")), tmp_path / "site")
    arguments = (
        "--label species --metric mahalanobis -m pacmap -m isomap -c kl-divergence -c non-metric-stress"
    )
    run = cli(
        "compare",
        inputs / "trees.csv",
        *arguments.split(),
        "--format",
        "json",
        "-o",
        tmp_path / "s.h5",
        env=environment,
    )
    records = json.loads(run.stdout)
    assert len(records) == 4
    assert all(row["value"] < row["chance"] for row in records if row["criterion"] == "non-metric-stress"), (
        records
    )
    assert all(row["value"] >= 0 for row in records)
    assert gf.open(tmp_path / "s.h5").layouts["pacmap"].plugin == "glyphfold-pacmap 1.0.0"
