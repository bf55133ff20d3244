"""The docs' code runs, and they leave out no plugin, option or public name."""

import dataclasses
import re
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

import glyphfold as gf
from glyphfold import api
from glyphfold.cli import app
from glyphfold.plugin.contract import Descriptor
from glyphfold.plugin.options import options_of
from glyphfold.plugin.registry import kind_of, registry
from glyphfold_plugins import descent

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
COMMANDS = typer.main.get_command(app).commands
HOMES = {"embedder": ("methods", "saidov"), "metric": ("metrics",), "criterion": ("criteria", "saidov")}


def text_of(*pages):
    return "\n".join(PAGES[page].read_text() for page in pages)


def code_in(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


def commands_in(block):
    lines = (line.removeprefix("$ ") for line in block.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("glyphfold ")]


def flags_of(command):
    return {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}


@pytest.mark.parametrize("page", PAGES)
def test_the_pages_code_runs(page, tmp_path, monkeypatch, own_registry):
    """Python runs on every page, and so do the tutorial's commands. The others name users' files."""
    monkeypatch.chdir(tmp_path)
    names = {"__name__": page}
    for language, block in code_in(page):
        if language == "python":
            exec(compile(block, page, "exec"), names)
        for words in commands_in(block):
            assert {word for word in words if word.startswith("--")} <= flags_of(COMMANDS[words[0]]) | {
                "--help"
            }
            if (page, language) == ("tutorial", "sh"):
                assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0


def test_every_plugin_and_each_of_its_options_is_documented():
    for plugin in registry().all(Descriptor):
        if registry().origin(plugin).startswith("glyphfold "):
            text = text_of(*HOMES[kind_of(plugin)])
            assert plugin.summary
            for name in (plugin.name, *options_of(plugin)):
                assert re.search(rf"`{name}[`=]", text), f"{plugin.name}: {name}"
            assert all(option.help for option in options_of(plugin).values()), plugin.name


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_flag_is_documented(name):
    assert f"glyphfold {name}" in text_of("command-line")
    text = text_of("command-line", "inputs", "viewer", "exports", "page", "report", "regions", "tuning")
    assert [
        f for f in flags_of(COMMANDS[name]) if f[:2] == "--" and not re.search(rf"{f}(?![\w-])", text)
    ] == []


def test_every_public_name_and_declarable_field_is_documented():
    assert [name for name in gf.__all__ if f"gf.{name}" not in text_of("python-api")] == []
    kinds = api.Embedder, api.Criterion, api.Distance, api.Embedding, api.Measurement
    names = {field.name for kind in kinds for field in dataclasses.fields(kind)} - {
        "name",
        "function",
        "value",
    }
    names |= {name for kind in (api.Space, api.Pair) for name in dir(kind) if name[0] != "_"}
    names |= {*api.__all__, *descent.__all__}
    assert [name for name in names if not re.search(rf"`{name}\b", text_of("plugins"))] == []


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text_of(page))
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page != "README" and f"docs/{page}.md" not in text_of("README")] == []


@pytest.mark.parametrize("name", ["digit_glyphs", "classifier_errors", "million_points"])
def test_an_example_draws_its_picture(name, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name, str(tmp_path / "picture.png")])
    runpy.run_path(ROOT / "examples" / f"{name}.py", run_name="__main__")
    assert np.asarray(Image.open(tmp_path / "picture.png")).std() > 10
