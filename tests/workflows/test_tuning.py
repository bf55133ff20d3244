import shlex
from typing import Annotated

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from typer.testing import CliRunner

import glyphfold as gf
from glyphfold.api import Criterion, Embedder, Range
from glyphfold.cli import app
from glyphfold.plugin.options import options_of
from glyphfold.plugin.registry import registry
from glyphfold.workflows.tuning import search

VALUES = np.random.default_rng(0).standard_normal((80, 3)) * [4, 2, 0.2]


def stretching(watch=lambda space, stretch: None, **declared):
    """Its best stretch is 1."""

    def stretched(space, dims, seed, *, stretch: Annotated[float, "help", Range(0.05, 20, log=True)] = 8.0):
        watch(space, stretch)
        return space.coordinates[:, :2] * [1, stretch]

    return Embedder("stretched", stretched, **declared)


def test_the_search_finds_the_best_option_and_keeps_each_default(tmp_path):
    study = gf.tune(VALUES, [stretching(), "pca"], "pearson", trials=25)
    best = max(study.trials, key=lambda trial: trial.value)
    assert [trial.method for trial in study.trials] == ["stretched", "pca", *["stretched"] * 23]
    assert study.trials[0].options == {"stretch": 8.0}
    (tuned,) = set(study.layouts) - {"stretched", "pca"}
    assert 0.8 < study.layouts[tuned].options["stretch"] < 1.25
    assert study.scores_of(study.best)["pearson"].value == pytest.approx(best.value)
    reopened = gf.open(study.save(tmp_path / "study.h5").path)
    assert (reopened.best, reopened.trials) == (study.best, study.trials)


def test_a_criterion_where_lower_is_better_is_minimised():
    study = gf.tune(VALUES, [stretching()], "stress", trials=12)
    assert study.scores_of(study.best)["stress"].value == pytest.approx(min(t.value for t in study.trials))
    assert study.best != "stretched"


def test_the_same_seed_gives_the_same_trials_in_any_row_order():
    first, again, other = (
        [(t.options, t.value) for t in gf.tune(rows, ["isomap", "laplacian"], trials=8, seed=seed).trials]
        for rows, seed in ((VALUES, 1), (VALUES[::-1], 1), (VALUES, 2))
    )
    assert first == again != other


@pytest.mark.parametrize("criterion", ["rnx-auc", "trustworthiness", "stress"])
def test_a_trial_is_scored_as_compare_scores_it_and_the_winners_name_makes_it_again(criterion):
    study = gf.tune(VALUES, ["isomap"], criterion, trials=6)
    again = gf.compare(VALUES, [study.best], criteria=[criterion], dims=2)
    assert np.array_equal(again.layouts[study.best].positions, study.layouts[study.best].positions)
    neighbors = study.layouts[study.best].options["neighbors"]
    (trial,) = (trial for trial in study.trials if trial.options == {"neighbors": neighbors})
    assert trial.value == pytest.approx(again.scores_of(study.best)[criterion].value)


def test_an_option_that_is_set_is_not_searched_and_no_choice_is_tried_twice():
    data = gf.load(VALUES, label=VALUES[:, 0] > 0)
    study = gf.tune(data, ["isomap:neighbors=7", "linear"], trials=20)
    assert [trial.options for trial in study.trials if trial.method == "isomap"] == [{}]
    assert sorted(t.options["signs"] for t in study.trials[1:]) == ["auto", "margin", "means"]


def test_a_failed_trial_is_recorded_and_the_search_goes_on():
    study = gf.tune(VALUES, [stretching(lambda _, stretch: 1 / (stretch < 3))], "pearson", trials=12)
    assert len(study.trials) == 12
    assert all(("ZeroDivisionError" in t.error) == (t.options["stretch"] >= 3) for t in study.trials)
    assert list(study.failures) == ["stretched"]
    assert study.layouts[study.best].options["stretch"] < 3


def test_ctrl_c_keeps_the_best_so_far():
    calls = []

    def interrupt(space, stretch):
        calls.append(stretch)
        if len(calls) > 6:
            raise KeyboardInterrupt

    study = gf.tune(VALUES, [stretching(interrupt)], "pearson")
    assert len(study.trials) == 6
    assert study.scores_of(study.best)["pearson"].value == pytest.approx(max(t.value for t in study.trials))
    assert "stopped after 6 trials" in study.cautions[-1]


def test_the_reported_class_score_comes_from_rows_that_the_search_never_saw():
    searched, scored = set(), []

    def noting(pair):
        scored.append(set(pair.data.data.values[:, 0]))
        return 0.5

    def note(space, stretch):
        if len(space) < len(VALUES):
            searched.update(space.data.values[:, 0])

    data, criterion = gf.load(VALUES, label=np.arange(80) % 2), Criterion("noting", noting, reads_labels=True)
    study = gf.tune(data, [stretching(note)], criterion, trials=3)
    assert (len(searched), len(scored[-1]), scored[-1] & searched) == (56, 24, set())
    assert study.scores_of(study.best)["noting"].held_out


@pytest.mark.parametrize(("shift", "runs", "claims"), [(0, 4, 0), (3, 2, 2)])
def test_the_winner_beats_chance_only_where_there_is_something_to_find(shift, runs, claims):
    found = 0
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        labels, values = rng.integers(2, size=150), rng.standard_normal((150, 10))
        values[:, 0] += shift * labels
        table = gf.tune(values, ["lda", "laplacian"], "knn-accuracy", trials=8, label=labels).table
        found += table.loc[table["criterion"] == "knn-accuracy", "beats_chance"].any()
    assert found == claims


@pytest.mark.parametrize("kind", ["features", "distances"])
def test_large_data_is_searched_on_a_sample_and_checked_on_all_rows(kind, monkeypatch):
    monkeypatch.setattr(search, "SEARCHED_ROWS", 40)
    study = gf.tune(cdist(VALUES, VALUES) if kind == "distances" else VALUES, ["isomap"], trials=8, kind=kind)
    checked = [trial for trial in study.trials if trial.rows == 80]
    assert [trial.rows for trial in study.trials[:8]] == [40] * 8
    assert len(checked) >= 3
    assert {"neighbors": 10} in [trial.options for trial in checked]
    assert study.scores_of(study.best)["rnx-auc"].value == pytest.approx(max(t.value for t in checked))


def test_more_trials_measure_no_more_of_the_data(own_registry):
    measured = []

    @gf.metric
    def counted(data):
        return lambda a, b: measured.append(len(a) * len(b)) or cdist(a, b)

    values, totals = np.random.default_rng(0).standard_normal((2600, 3)), []
    for trials in (2, 4):
        gf.tune(
            values,
            [stretching(lambda space, _: space.neighbors(5), uses_metric=True)],
            trials=trials,
            metric="counted",
        )
        totals.append(sum(measured))
        measured.clear()
    assert totals[1] - totals[0] < 0.1 * len(values) ** 2


def test_a_cluster_gives_the_same_trials():
    from distributed import Client

    with Client(
        processes=False, n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as client:
        remote = gf.tune(VALUES, ["isomap", "pca"], trials=8, client=client)
    local = gf.tune(VALUES, ["isomap", "pca"], trials=8)
    assert [(t.options, t.value) for t in remote.trials] == [(t.options, t.value) for t in local.trials]


def test_the_command_prints_a_method_to_paste(inputs, tmp_path):
    reading, path = [str(inputs / "trees.csv"), "--label", "species"], tmp_path / "study.h5"
    result = CliRunner().invoke(app, ["tune", *reading, "-m", "laplacian", "--trials", "6", "-o", str(path)])
    words = shlex.split(result.stdout.splitlines()[-1].partition(": ")[2])
    assert words == ["--method", gf.open(path).best, "--dims", "2"]
    assert CliRunner().invoke(app, ["compare", *reading, *words, "-c", "stress"]).exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"trials": 0}, "at least 1"),
        ({"criterion": "rnx"}, "rnx-auc"),
        ({"criterion": "knn-accuracy"}, "needs a label"),
        ({"criterion": "knn-accuracy", "label": ["a", "b"] * 2 + [None] * 76}, "too few rows"),
        ({"methods": []}, "no method"),
        ({"methods": ["parametric"]}, "needs class probabilities"),
    ],
)
def test_a_mistake_gets_its_cause(arguments, message):
    with pytest.raises(gf.GlyphfoldError, match=message):
        gf.tune(VALUES, **arguments)


def test_every_built_in_option_that_shapes_a_layout_has_a_range():
    others = {"exact", "landmarks", "steps", "skip", "width"}  # accuracy, or searched by way of another
    for embedder in registry().all(Embedder):
        if registry().origin(embedder).startswith("glyphfold "):
            assert {name for name, option in options_of(embedder).items() if not option.range} <= others
