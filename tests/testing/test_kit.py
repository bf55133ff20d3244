import numpy as np
import pytest
from scipy.spatial.distance import cdist

from glyphfold.api import Criterion, Embedder, Embedding, Metric
from glyphfold.plugin.contract import Descriptor
from glyphfold.plugin.registry import registry
from glyphfold.testing import checks_for, parametrize_with_checks

BUILT_IN = [p for p in registry().all(Descriptor) if registry().origin(p).startswith("glyphfold ")]


@parametrize_with_checks(*BUILT_IN)
def test_every_built_in_conforms(check):
    check()


def metric(between):
    return Metric("faulty", lambda data: between)


def embedder(positions, **declared):
    return Embedder(
        "faulty", lambda space, dims, seed: positions(space, space.coordinates[:, :dims]), **declared
    )


def scribbling(a, b):
    a -= 1
    return cdist(a + 1, b)


def kept(pair):
    return (pair.ranks(5).in_data <= 5).mean(axis=1)


FAULTY = [
    ("is_symmetric", metric(lambda a, b: np.maximum(a[:, None] - b, 0).sum(axis=2))),
    ("has_a_zero_diagonal", metric(lambda a, b: cdist(a, b) + 1)),
    ("is_the_same_in_any_blocks", metric(lambda a, b: cdist(a, b, "seuclidean"))),
    ("leaves_its_input_unchanged", metric(scribbling)),
    ("gives_a_position_for_each_row", embedder(lambda space, xy: xy[1:])),
    ("gives_finite_positions", embedder(lambda space, xy: np.where(xy > 21, np.nan, xy))),
    ("is_repeatable_by_seed", embedder(lambda space, xy: xy + np.random.default_rng().random(xy.shape))),
    ("is_better_than_a_random_layout", embedder(lambda space, xy: xy[::-1])),
    ("uses_no_labels_unless_declared", embedder(lambda space, xy: xy + space.labels[:, None])),
    (
        "places_fitted_rows_near_their_positions",
        embedder(lambda space, xy: Embedding(xy), place=lambda model, fitted, new: -new.coordinates[:, :2]),
    ),
    ("prefers_the_true_layout", Criterion("faulty", kept, higher_is_better=False)),
    ("ignores_row_order", Criterion("faulty", lambda pair: kept(pair)[:30].mean())),
    (
        "ignores_class_names",
        Criterion("faulty", lambda pair: kept(pair)[pair.labels == 0].mean(), reads_labels=True),
    ),
    ("uses_no_labels_unless_declared", Criterion("faulty", lambda pair: kept(pair)[pair.labels > 0].mean())),
]


@pytest.mark.parametrize(("name", "plugin"), FAULTY, ids=[name for name, _ in FAULTY])
def test_each_check_fails_on_its_fault(name, plugin):
    (check,) = (check for check in checks_for(plugin) if check.name == name)
    with pytest.raises(AssertionError) as failure:
        check()
    assert "failed with" not in str(failure.value)


def test_every_check_has_a_faulty_plugin():
    shown = {(type(plugin), name) for name, plugin in FAULTY}
    assert shown == {(type(plugin), check.name) for plugin in BUILT_IN for check in checks_for(plugin)}


def test_a_check_with_nothing_to_test_says_why_it_was_skipped():
    from typer.testing import CliRunner

    from glyphfold.cli import app

    lines = CliRunner().invoke(app, ["plugins", "--check", "lda"]).stdout.splitlines()
    assert "skipped lda uses no labels unless declared: it declares that it reads the labels" in lines
    assert "passed  lda gives finite positions" in lines
