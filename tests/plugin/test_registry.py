from typing import Annotated, Literal

import pytest

import glyphfold as gf
from glyphfold.api import Embedder, Metric
from glyphfold.plugin import registry
from glyphfold.plugin.options import options_of, resolve
from glyphfold.results.names import parse_spec

HOOK = """
from glyphfold.api import *
def fit(data): ...
@hookimpl
def {hook}():
    return {result}
"""
FAULTY = {
    "importer": ("import no_such_module", "No module named"),
    "quitter": ("raise SystemExit(1)", "SystemExit"),
    "speller": (HOOK.format(hook="glyphfold_metric", result="[]"), "Did you mean 'glyphfold_metrics'"),
    "stranger": (HOOK.format(hook="glyfold_metrics", result="[]"), "glyfold_metrics"),
    "copier": (HOOK.format(hook="glyphfold_metrics", result="[Metric('cosine', fit)]"), "taken by glyphfold"),
    "loner": (HOOK.format(hook="glyphfold_metrics", result="Metric('m', fit)"), "must return a list"),
    "muddler": (HOOK.format(hook="glyphfold_metrics", result="[fit]"), "gave a function"),
    "forgetter": ("def glyphfold_metrics(): return []", "@hookimpl"),
}


def test_each_faulty_package_is_named_and_the_rest_works(tmp_path, monkeypatch):
    sound = HOOK.format(hook="glyphfold_metrics", result="[Metric('sound', fit)]")
    for name, (source, _) in (FAULTY | {"sound": (sound, "")}).items():
        (tmp_path / f"plugin_{name}.py").write_text(source)
        (info := tmp_path / f"{name}-2.5.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 2.5\n")
        (info / "entry_points.txt").write_text(f"[glyphfold]\n{name} = plugin_{name}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_registry", None)
    found = registry.registry()
    faults = {fault.plugin: fault.message for fault in found.faults}
    assert faults.keys() == {f"{name} 2.5" for name in FAULTY}
    for name, (_, expected) in FAULTY.items():
        assert expected in faults[f"{name} 2.5"]
    assert found.origin(found.find(Metric, "sound")) == "sound 2.5"
    assert found.origin(found.find(Metric, "cosine")) == f"glyphfold {gf.__version__}"


def test_a_notebook_may_redefine_its_own_plugin_but_not_a_built_in(own_registry):
    gf.embedder(lambda space, dims, seed: 1, name="mine")
    newer = gf.embedder(lambda space, dims, seed: 2, name="mine")
    assert own_registry.find(Embedder, "mine").function is newer
    with pytest.raises(gf.GlyphfoldError, match="taken"):
        gf.embedder(newer, name="pca")


def method(
    space,
    dims,
    seed,
    *,
    steps: Annotated[int, "How many."] = 3,
    rate: float | None = None,
    fast=False,
    mode: Literal["a", "b"] = "a",
    tag: str = "",
):
    pass


def test_options_come_from_the_signature_and_are_parsed_to_their_types():
    embedder = Embedder("method", method)
    assert options_of(embedder)["steps"].help == "How many."
    given = parse_spec("method: steps=4, rate=1e-2,fast=yes,mode=B,tag=007")[1]
    assert resolve(embedder, given) == {"steps": 4, "rate": 0.01, "fast": True, "mode": "b", "tag": "007"}
    assert resolve(embedder, {"rate": "none"})["rate"] is None


@pytest.mark.parametrize(
    "given", [{"steps": 1.5}, {"steps": True}, {"rate": "nan"}, {"fast": "perhaps"}, {"mode": "c"}]
)
def test_an_option_of_the_wrong_type_is_refused(given):
    with pytest.raises(gf.GlyphfoldError, match=f"option {next(iter(given))} of method must be"):
        resolve(Embedder("method", method), given)


def test_a_function_of_the_wrong_shape_is_shown_the_right_one(own_registry):
    with pytest.raises(gf.GlyphfoldError, match=r"must take \(data, \*, options\). It returns a function"):
        gf.metric(lambda a, b: 0, name="direct")


def test_threads_that_ask_at_once_all_get_the_filled_registry(monkeypatch):
    from concurrent.futures import ThreadPoolExecutor
    from time import sleep

    from glyphfold.plugin import registry as module

    discover = module.Registry.discover
    monkeypatch.setattr(module.Registry, "discover", lambda self: (sleep(0.1), discover(self)))
    monkeypatch.setattr(module, "_registry", None)
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda _: module.registry().find(module.Embedder, "mds"), range(4))
        assert [embedder.name for embedder in found] == ["mds"] * 4
