"""Ranks, leaders, the best layout and the verdict's words."""

import numpy as np

import glyphfold as gf
from glyphfold.results import Layout, Results, Score
from glyphfold.results.ranking import best_first, verdict

ASPECTS = {"recall": "neighbourhoods", "pearson": "distances"}


def invented(figures, row_error=0.0, **made):
    """Layouts with the given recall and correlation. `made` says how some of them were made."""
    results = Results(gf.load(np.eye(4, 3)))
    for name, values in figures.items():
        results.layouts[name] = Layout(name, np.zeros((4, 2)), **{"method": name} | made.get(name, {}))
        for (criterion, aspect), value in zip(ASPECTS.items(), values, strict=False):
            results.scores.append(
                Score(name, criterion, value, value, chance=0, perfect=1, aspect=aspect, row_error=row_error)
            )
    return results


def by_name(study):
    return study.table.set_index(["layout", "criterion"]).sort_index()


def test_a_lead_too_small_to_matter_is_a_tie():
    results = invented({"a": [0.662], "b": [0.661], "c": [0.63], "d": [0.004]})
    assert results.table["rank"].tolist() == [1, 1, 3, 4]
    assert results.table["beats_chance"].tolist() == [True, True, True, False]
    assert results.leaders == {"neighbourhoods": ["a", "b"], "distances": [], "classes": []}


def test_seeds_of_one_method_are_one_entrant_and_others_are_held_against_their_spread():
    seeds = {f"s{seed}": {"method": "umap", "seed": seed, "stochastic": True} for seed in range(4)}
    figures = {"s0": [0.60], "s1": [0.62], "s2": [0.64], "s3": [0.66], "near": [0.58], "far": [0.4]}
    assert invented(figures, **seeds).leaders["neighbourhoods"] == ["s3", "s2", "s1", "s0", "near"]


def test_one_fit_of_a_method_that_depends_on_its_seed_needs_a_wider_lead():
    figures = {"a": [0.62], "b": [0.60]}
    assert invented(figures, 0.01).leaders["neighbourhoods"] == ["a"]
    assert invented(figures, 0.01, a={"stochastic": True}).leaders["neighbourhoods"] == ["a", "b"]


def test_the_best_layout_keeps_both_and_read_no_labels_if_another_is_as_good():
    figures = {"local": [0.7, 0.5], "global": [0.2, 0.95], "lda": [0.652, 0.9], "both": [0.65, 0.9]}
    assert best_first(invented(figures, lda={"supervised": True})) == ["both", "lda", "local", "global"]
    assert invented(figures | {"lda": [0.69, 0.9]}, lda={"supervised": True}).best == "lda"


def test_a_layout_that_lacks_a_comparable_figure_is_named_and_not_ranked():
    assert verdict(invented({"a": [0.5], "b": []})).endswith("; not yet scored like the others: b.")


def test_the_verdict_says_how_good_and_when_none_is():
    rng = np.random.default_rng(0)
    flat, noise = rng.random((200, 2)) @ rng.random((2, 6)), rng.standard_normal((200, 60))
    assert gf.compare(flat, ["pca"], dims=2).verdict == (
        "pca keeps the neighbourhoods (it keeps 20 of each row's 20 nearest rows); "
        "pca keeps the distances (it has a correlation of 1.00 with the true distances)."
    )
    poor = gf.compare(noise, ["pca", "laplacian"], dims=2)
    assert verdict(poor, brief=True) == "None keeps the neighbourhoods well; none keeps the distances well."
    assert "pca does not keep the distances well (" in gf.compare(noise, ["pca"], dims=2).verdict


def test_adding_to_a_study_scores_every_layout_with_each_option(inputs, tmp_path):
    data, path = gf.load(inputs / "survey.csv"), tmp_path / "study.h5"
    gf.compare(data, ["pca"], criteria=["recall"], k=5).save(path)
    gf.compare(data, ["mds"], criteria=["recall"], k=100).save(path)
    for name, k in (("recall", 5), ("recall:k=100", 100)):
        at_once = gf.compare(data, ["pca", "mds"], criteria=["recall"], k=k)
        assert by_name(gf.open(path)).xs(name, level=1).equals(by_name(at_once).xs("recall", level=1))


def test_a_supervised_layout_that_joins_a_study_has_the_others_held_out_too(inputs, tmp_path):
    data, path = gf.load(inputs / "trees.csv", label="species"), tmp_path / "study.h5"
    for method in ("pca", "linear"):
        gf.compare(data, [method], criteria=["balanced-vote"]).save(path)
    at_once = gf.compare(data, ["pca", "linear"], criteria=["balanced-vote"])
    assert by_name(gf.open(path)).equals(by_name(at_once))


def test_a_flat_view_is_scored_as_a_layout_of_its_own(inputs):
    from glyphfold.scoring.updating import ViewScorer

    study = gf.compare(inputs / "trees.csv", ["lda"], label="species", criteria=["recall", "knn-accuracy"])
    flat = study.layouts["lda"].positions[:, :1] * [1, 0]
    (score,) = ViewScorer(study)("lda", flat, ["recall", "knn-accuracy"])
    assert score.value == gf.score(study.data, flat, ["recall"])["recall"].value
