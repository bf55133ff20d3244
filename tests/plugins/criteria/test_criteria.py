import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.manifold import trustworthiness
from sklearn.metrics import balanced_accuracy_score, silhouette_score
from sklearn.neighbors import NearestNeighbors

import glyphfold as gf
from glyphfold.space import ScoringCache, Space


def cloud(rows, columns=8, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=rows)
    values = rng.standard_normal((rows, columns)) + 1.5 * rng.standard_normal((classes, columns))[labels]
    return values, labels, values[:, :2] + 0.3 * rng.standard_normal((rows, 2))


def literal_ranks(values):
    """Ties go to the lower position, and a row comes before all others."""
    distances = cdist(values, values, "sqeuclidean")
    np.fill_diagonal(distances, -1)
    return np.argsort(np.argsort(distances, axis=1, kind="stable"), axis=1)


def test_every_shared_criterion_agrees_with_zadu():
    from zadu import ZADU

    values, labels, layout = cloud(400)
    ids = ["tnc", "mrre", "lcmc", "nh", "dsc", "sn_stress", "pr", "srho"]
    peer = {}
    for found in ZADU([{"id": name, "params": {}} for name in ids], values).measure(layout, labels):
        peer |= {name.replace("_", "-"): value for name, value in found.items()}
    peer["mrre"] = (peer.pop("mrre-false") + peer.pop("mrre-missing")) / 2
    for ours, theirs in {
        "stress": "scale-normalized-stress",
        "pearson": "pearson-r",
        "spearman": "spearman-rho",
    }.items():
        peer[ours] = peer.pop(theirs)
    scores = gf.score(gf.load(values, label=labels), layout, list(peer))
    assert len(peer) == 9
    assert {name: score.value for name, score in scores.items()} == pytest.approx(peer, abs=1e-7)


@pytest.mark.parametrize("rows", [60, 4200])
def test_trustworthiness_and_silhouette_agree_with_scikit_learn(rows):
    values, labels, layout = cloud(rows)
    scores = gf.score(gf.load(values, label=labels), layout, ["trustworthiness", "silhouette"], k=7)
    assert scores["trustworthiness"].value == pytest.approx(
        trustworthiness(values, layout, n_neighbors=7), abs=1e-7
    )
    assert scores["silhouette"].value == pytest.approx(silhouette_score(layout, labels), abs=1e-7)


def test_knn_accuracy_is_the_balanced_accuracy_of_the_vote():
    values, labels, layout = cloud(300, classes=2)
    votes = labels[NearestNeighbors(n_neighbors=9).fit(layout).kneighbors()[1]].mean(axis=1) > 0.5
    score = gf.score(gf.load(values, label=labels), layout, ["knn-accuracy"], k=9)["knn-accuracy"]
    assert score.value == pytest.approx(balanced_accuracy_score(labels, votes))
    assert np.array_equal(score.per_point, votes == labels)


def test_rnx_auc_follows_its_formula():
    values, _, layout = cloud(90)
    worst, size = np.maximum(literal_ranks(values), literal_ranks(layout)), len(values)
    k = np.arange(1, size - 1)
    kept = np.array([((worst <= n).sum() - size) / (n * size) for n in k])
    curve = ((size - 1) * kept - k) / (size - 1 - k)
    score = gf.score(values, layout, ["rnx-auc"])["rnx-auc"]
    assert score.value == pytest.approx((curve / k).sum() / (1 / k).sum())
    assert score.details["curve"][:, 1] == pytest.approx(curve[score.details["curve"][:, 0].astype(int) - 1])


@given(st.integers(0, 10_000), st.integers(4, 330), st.integers(1, 6), st.integers(1, 5), st.integers(1, 40))
def test_ranks_equal_a_stable_sort_under_ties_and_repeats(seed, rows, columns, levels, k):
    rng = np.random.default_rng(seed)
    values, layout = (rng.integers(levels, size=(rows, width)) for width in (columns, 2))
    k = min(k, rows - 1)
    # Tenths are not exact in binary, so these ties hold only up to rounding.
    spaces = [Space.of_positions(array * 0.1 + 3.3, None) for array in (values, layout)]
    found = ScoringCache(spaces[0], spaces[1:]).pair(0).ranks(k)
    in_data, in_layout = literal_ranks(values), literal_ranks(layout)
    assert np.array_equal(found.in_data, np.take_along_axis(in_data, in_layout.argsort()[:, 1 : k + 1], 1))
    assert np.array_equal(found.in_layout, np.take_along_axis(in_layout, in_data.argsort()[:, 1 : k + 1], 1))


def test_spearman_averages_the_ranks_of_ties():
    values = np.random.default_rng(0).integers(4, size=(50, 4))
    upper = np.triu_indices(50, 1)
    expected = spearmanr(*(cdist(side, side, "sqeuclidean")[upper] for side in (values, values[:, :2])))
    assert gf.score(values * 0.1, values[:, :2] * 0.1, ["spearman"])["spearman"].value == pytest.approx(
        expected[0]
    )


def test_the_survey_as_its_own_layout_is_perfect(inputs):
    data = gf.load(inputs / "survey.csv", label="renewed", metric="euclidean")
    names = ["trustworthiness", "continuity", "mrre", "rnx-auc", "pearson", "spearman"]
    assert [score.value for score in gf.score(data, data.values, names).values()] == pytest.approx([1] * 6)


def test_equal_rows_with_unequal_positions_score_alike_in_any_order(inputs):
    frame = pd.read_csv(inputs / "survey.csv")
    rng = np.random.default_rng(0)
    layout, order = rng.integers(6, size=(len(frame), 2)), rng.permutation(len(frame))
    before = gf.score(gf.load(frame, label="renewed"), layout)
    after = gf.score(gf.load(frame.iloc[order], label="renewed"), layout[order])
    assert {name: s.value for name, s in before.items()} == {name: s.value for name, s in after.items()}


def test_a_formula_for_chance_is_the_mean_over_shuffles():
    values, labels, layout = cloud(60)
    names = [
        "trustworthiness",
        "continuity",
        "mrre",
        "lcmc",
        "rnx-auc",
        "stress",
        "pearson",
        "neighborhood-hit",
    ]
    data, rng = gf.load(values, label=labels), np.random.default_rng(0)
    shuffled = [gf.score(data, rng.permutation(layout), names, k=8) for _ in range(60)]
    for name, score in gf.score(data, layout, names, k=8).items():
        assert score.chance == pytest.approx(np.mean([s[name].value for s in shuffled]), abs=0.008), name


def test_a_layout_of_one_point_scores_chance():
    values, labels, layout = cloud(500)
    names = ["trustworthiness", "continuity", "pearson", "spearman", "stress", "neighborhood-hit"]
    for name, score in gf.score(gf.load(values, label=labels), 0 * layout, names).items():
        assert score.value == pytest.approx(1 if name == "stress" else score.chance, abs=0.06), name


def test_intervals_cover_the_exact_value_about_95_times_in_100(monkeypatch):
    values, labels, layout = cloud(700)
    data = gf.load(values, label=labels)
    names = ["trustworthiness", "lcmc", "stress", "pearson", "knn-accuracy", "silhouette"]
    exact = gf.score(data, layout, names)
    monkeypatch.setattr("glyphfold.space.pair.EXACT_ROWS", 0)
    monkeypatch.setattr("glyphfold.space.pair.QUERIES", 240)
    runs = [gf.score(data, layout, names, seed=seed) for seed in range(120)]
    covered = np.array([[run[n].low <= exact[n].value <= run[n].high for n in names] for run in runs])
    assert not any(score.exact for score in runs[0].values())
    assert 0.93 <= covered.mean() <= 0.975
    assert covered.mean(axis=0).min() >= 0.89
    assert gf.score(data, layout, names, exact=True)["lcmc"].value == exact["lcmc"].value


def test_sampled_pairs_give_spearman_an_honest_interval(monkeypatch):
    values, _, layout = cloud(300)
    exact = gf.score(values, layout, ["spearman"])["spearman"].value
    monkeypatch.setattr("glyphfold.space.pair.ALL_PAIRS_ROWS", 0)
    runs = [gf.score(values, layout, ["spearman"], seed=seed)["spearman"] for seed in range(20)]
    assert sum(not run.exact and run.low <= exact <= run.high for run in runs) >= 17


def test_a_rare_class_is_measured_although_rows_are_sampled(monkeypatch):
    values, labels, layout = cloud(3000, classes=2)
    labels[:4] = 2
    monkeypatch.setattr("glyphfold.space.pair.EXACT_ROWS", 0)
    monkeypatch.setattr("glyphfold.space.pair.QUERIES", 100)
    score = gf.score(gf.load(values, label=labels), layout, ["knn-accuracy"])["knn-accuracy"]
    assert np.isfinite(score.per_point[:4]).all()


def test_recall_is_the_share_of_neighbours_kept_and_says_so():
    values, _, layout = cloud(120)
    worst = np.maximum(literal_ranks(values), literal_ranks(layout))
    kept = ((worst <= 20).sum(axis=1) - 1) / 20
    score = gf.score(values, layout, ["recall"])["recall"]
    assert score.per_point == pytest.approx(kept)
    assert score.in_words == f"keeps {round(20 * kept.mean())} of each row's 20 nearest rows"


def test_the_balanced_vote_weighs_each_vote_by_the_size_of_its_class():
    values, _, layout = cloud(330)
    labels = (np.arange(330) < 15).astype(int)
    nearest = literal_ranks(layout).argsort()[:, 1:42]  # twice 315 / 15, less one
    rare_wins = labels[nearest].sum(axis=1) / 15 > (1 - labels[nearest]).sum(axis=1) / 315
    score = gf.score(gf.load(values, label=labels), layout, ["balanced-vote"])["balanced-vote"]
    assert score.value == pytest.approx(balanced_accuracy_score(labels, rare_wins))


def test_the_balanced_vote_is_perfect_on_many_small_clusters_despite_a_stray_label():
    rng, labels = np.random.default_rng(0), np.arange(300) // 6
    layout = 100 * rng.random((50, 2))[labels] + 0.01 * rng.random((300, 2))
    labels[0] = 50
    score = gf.score(gf.load(layout, label=labels), layout, ["balanced-vote"])["balanced-vote"]
    assert (score.value, score.exact, len(score.per_class)) == (1, True, 50)


@pytest.mark.parametrize("name", ["balanced-vote", "knn-accuracy", "neighborhood-hit"])
def test_rows_of_one_group_never_vote_for_each_other(name):
    rng, group = np.random.default_rng(0), np.arange(1200) // 30
    layout = rng.random((40, 2))[group] + 0.001 * rng.random((1200, 2))
    alone, grouped = (gf.load(layout, label=group % 2, group=given) for given in (None, group))
    assert gf.score(alone, layout, [name])[name].value > 0.99
    assert gf.score(grouped, layout, [name])[name].value < 0.7


def test_estimates_from_thinned_samples_agree_with_measuring_every_row(monkeypatch):
    values, labels, layout = cloud(24_000)
    data = gf.load(values, label=labels)
    names = ["recall", "trustworthiness", "continuity", "mrre", "rnx-auc", "stress", "pearson", "silhouette"]
    monkeypatch.setattr("glyphfold.space.pair.QUERIES", 600)
    thinned = gf.score(data, layout, names)
    monkeypatch.setattr("glyphfold.space.pair._THINNED_ROWS", np.inf)
    monkeypatch.setattr("glyphfold_plugins.criteria.silhouette._SUMMARISED_ROWS", np.inf)
    for name, whole in gf.score(data, layout, names).items():
        assert abs(thinned[name].value - whole.value) < whole.margin / 3, name
        assert thinned[name].margin < 1.1 * whole.margin, name


def test_thinned_samples_score_a_perfect_layout_1_and_miss_no_outlier(monkeypatch):
    monkeypatch.setattr("glyphfold.space.pair.QUERIES", 200)
    grid = np.random.default_rng(0).integers(12, size=(24_000, 2)).astype(float)
    scores = gf.score(grid, grid, ["recall", "trustworthiness", "rnx-auc", "pearson"])
    assert [score.value for score in scores.values()] == pytest.approx([1] * 4)
    flung = np.vstack([[1e7, 0], grid[1:]])
    assert gf.score(grid, flung, ["pearson"])["pearson"].value < 0.05
