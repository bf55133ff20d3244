"""`tsne`, `umap`, `fold` and `metric-mds`: their quality, their invariances, and awkward input."""

import os
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn import datasets, decomposition, manifold
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph

import glyphfold as gf
from glyphfold.space import neighbors

HERE = Path(__file__).parent
BY_NEIGHBOURS = ["tsne", "umap", "fold"]
METHODS = [*BY_NEIGHBOURS, "metric-mds"]
DIGITS, NUMERALS = (part[::2][:700] for part in datasets.load_digits(return_X_y=True))
BLOBS, CLASSES = datasets.make_blobs(150, 5, centers=3, random_state=0)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def embed(values, method, dims=2, **options):
    return gf.embed(
        values if isinstance(values, gf.Dataset) else gf.load(values), method, dims=dims, **options
    )


def nearest(rows, k=10):
    return np.argsort(cdist(rows, rows), axis=1)[:, 1 : k + 1]


def recall(rows, positions):
    return (nearest(rows)[:, :, None] == nearest(positions)[:, None]).sum() / (10 * len(rows))


def spearman(rows, positions):
    return spearmanr(pdist(rows), pdist(positions)).statistic


def purity(positions, classes):
    return (classes[nearest(positions, 5)] == classes[:, None]).mean()


def test_tsne_matches_opentsne_in_recall_divergence_and_placing():
    from openTSNE import TSNE

    old, new = DIGITS[:500], DIGITS[500:]
    theirs, ours = TSNE(random_state=0).fit(old), embed(old, "tsne")
    p = theirs.affinities.P.toarray()

    def divergence(positions):
        q = 1 / (1 + cdist(positions, positions, "sqeuclidean"))
        return np.sum(p[p > 0] * np.log(p[p > 0] / q[p > 0] * (q.sum() - len(q))))

    def vote(fitted, placed):
        return KNeighborsClassifier().fit(fitted, NUMERALS[:500]).score(placed, NUMERALS[500:])

    assert recall(old, ours.positions) > recall(old, np.asarray(theirs)) - 0.005
    assert divergence(ours.positions) < 1.01 * divergence(np.asarray(theirs))
    assert vote(ours.positions, ours.transform(new)) > vote(theirs, theirs.transform(new)) - 0.011


def test_fold_keeps_the_neighbours_of_tsne_and_the_distances_of_pca():
    fold, tsne, umap = (embed(DIGITS, method).positions for method in ("fold", "tsne", "umap"))
    assert recall(DIGITS, fold) > max(0.95 * recall(DIGITS, tsne), recall(DIGITS, umap))
    assert spearman(DIGITS, fold) > spearman(DIGITS, decomposition.PCA(2).fit_transform(DIGITS)) - 0.02


def test_balance_trades_neighbours_for_distances_and_ends_in_metric_mds():
    layouts = [embed(DIGITS, "fold", balance=balance) for balance in (0, 0.5, 0.8, 0.999, 1)]
    assert np.diff([recall(DIGITS, layout.positions) for layout in layouts[:4]]).max() < 0
    assert np.diff([spearman(DIGITS, layout.positions) for layout in layouts[:4]]).min() > 0
    assert spearman(layouts[3].positions, layouts[4].positions) > 0.999
    assert np.array_equal(layouts[4].positions, embed(DIGITS, "metric-mds").positions)
    np.testing.assert_allclose(layouts[4].transform(DIGITS[:9]), layouts[4].positions[:9])


def test_min_dist_sets_how_closely_umap_packs_rows():
    def packing(min_dist):
        return np.median(np.sort(cdist(*[embed(DIGITS, "umap", min_dist=min_dist).positions] * 2))[:, 1])

    assert packing(0.0) < packing(0.3) / 1.5 < packing(1.0) / 2.25


@pytest.mark.parametrize("options", [{}, {"landmarks": 300}])
def test_metric_mds_is_within_two_percent_of_smacof(options):
    rows = DIGITS[:400]
    start = decomposition.PCA(2).fit_transform(rows)
    theirs = manifold.smacof(cdist(rows, rows), init=start, n_init=1)[0]
    layout = embed(rows, "metric-mds", **options)
    ours, least = (np.square(pdist(rows) - pdist(at)).sum() for at in (layout.positions, theirs))
    assert ours < 1.02 * least
    assert layout.exact == (not options)


def test_metric_mds_gives_back_distances_that_fit():
    positions = embed(BLOBS[:, :2], "metric-mds", dims=3).positions
    np.testing.assert_allclose(pdist(positions), pdist(BLOBS[:, :2]), atol=1e-4)
    assert not positions[:, 2].any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_the_metric_drives_the_layout(method, dims):
    rng = np.random.default_rng(0)  # the classes differ in direction only, and lengths vary far more
    values = (np.eye(3, 5)[CLASSES] + 1 + 0.02 * rng.standard_normal((150, 5))) * 10 ** rng.uniform(
        0, 9, (150, 1)
    )
    positions = embed(gf.load(values, metric="cosine"), method, dims).positions
    assert positions.shape == (150, dims)
    assert purity(positions, CLASSES) > 0.98


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["plugin", "sparse", "distances", "graph", "kernel", "probabilities"])
def test_every_kind_of_input_is_laid_out_and_places_its_own_rows(method, kind, own_registry):
    gf.metric(lambda data: lambda a, b: cdist(a, b, "minkowski", p=3), name="cubic")
    graph, likely = kneighbors_graph(BLOBS, 60, mode="distance"), np.exp(-cdist(BLOBS, BLOBS[:8]) / 2)
    source, options = {
        "plugin": (BLOBS, {"metric": "cubic"}),
        "sparse": (sparse.csr_array(BLOBS), {}),
        "distances": (cdist(BLOBS, BLOBS), {"kind": "distances"}),
        "graph": (graph.maximum(graph.T), {"kind": "distances"}),
        "kernel": (BLOBS @ BLOBS.T, {"kind": "kernel"}),
        "probabilities": (likely / likely.sum(axis=1, keepdims=True), {"kind": "probabilities"}),
    }[kind]
    layout = embed(gf.load(source, **options), method)
    assert purity(layout.positions, CLASSES) > 0.97
    np.testing.assert_allclose(
        layout.transform(source), layout.positions, atol=1e-5 * np.ptp(layout.positions)
    )


@pytest.mark.parametrize("method", METHODS)
def test_equal_rows_get_equal_positions_in_any_row_order(inputs, method):
    frame = pd.read_csv(inputs / "survey.csv").drop(columns="renewed")
    positions = embed(frame, method).positions
    assert np.array_equal(positions, positions[(cdist(frame, frame) == 0).argmax(axis=1)])
    assert np.array_equal(embed(frame[::-1], method).positions[::-1], positions)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs a limit on the cores")
@pytest.mark.parametrize("method", ["fold:steps=6", "umap"])
def test_the_seed_fixes_the_layout_whatever_the_number_of_threads(method):
    values, cores = datasets.make_blobs(16_000, 60, centers=30, random_state=0)[0], os.sched_getaffinity(0)
    layout = embed(values, method)
    try:
        os.sched_setaffinity(0, {min(cores)})
        assert np.array_equal(embed(values, method).positions, layout.positions)
    finally:
        os.sched_setaffinity(0, cores)
    assert len(layout.fitted_rows) == len(values)
    assert not layout.exact
    assert any("approximate" in note and "%" in note for note in layout.notes)


def test_a_comparison_searches_for_neighbours_once_and_changes_no_layout(monkeypatch):
    from glyphfold.space import space

    searches = []
    monkeypatch.setattr(space, "nearest", lambda *a, **k: searches.append(a[2]) or neighbors.nearest(*a, **k))
    study = gf.compare(gf.load(DIGITS), criteria=["stress"], dims=2)
    assert {*METHODS, "isomap", "laplacian"} <= set(study.layouts)
    assert len(searches) == 1
    for method in METHODS:
        assert np.array_equal(embed(DIGITS, method).positions, study.layouts[method].positions)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("rows", [3, 4, 12])
def test_a_few_rows_lie_apart(method, dims, rows):
    positions = embed(BLOBS[:rows], method, dims).positions
    assert pdist(positions).min() > 0
    assert np.median(pdist(positions)) > 0.05 * np.ptp(positions)


@pytest.mark.parametrize("method", METHODS)
def test_equal_rows_alone_are_refused(method):
    with pytest.raises(gf.GlyphfoldError, match="All rows are equal"):
        embed(np.ones((20, 3)), method)


@pytest.mark.parametrize("method", METHODS)
def test_rows_that_are_all_equally_far_apart_get_finite_positions(method):
    assert pdist(embed(np.eye(40, 41), method).positions).min() > 0


@pytest.mark.parametrize("method", BY_NEIGHBOURS)
def test_pieces_of_a_disconnected_graph_are_separate_clouds(method):
    values, classes = datasets.make_blobs(600, 5, centers=5, center_box=(-1e4, 1e4), random_state=0)
    positions = embed(values, method).positions
    assert purity(positions, classes) == 1
    assert min(positions[classes == one].std(axis=0).min() for one in range(5)) > 0.005 * np.ptp(positions)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [1e3, 1e9])
def test_a_far_outlier_neither_squeezes_nor_scrambles_the_other_rows(method, size):
    values = DIGITS[:300].copy()
    values[0, 20] = size
    positions, plain = embed(values, method).positions, embed(values[1:], method).positions
    assert recall(values[1:], positions[1:]) > recall(values[1:], plain) - 0.05
    assert method == "metric-mds" or np.ptp(positions[1:]) > 0.5 * np.ptp(positions)


@pytest.mark.parametrize("method", ["tsne:perplexity=1e9", "fold:perplexity=500", "umap:neighbors=9999"])
def test_a_neighbourhood_beyond_the_rows_is_cut_down_with_a_note(method):
    layout = embed(BLOBS, method)
    assert purity(layout.positions, CLASSES) > 0.97
    assert any("too few rows" in note for note in layout.notes)


@pytest.mark.parametrize("method", ["fold:balance=1.5", "tsne:steps=0", "umap:neighbors=1"])
def test_an_option_out_of_range_is_refused_by_name(method):
    with pytest.raises(gf.GlyphfoldError, match=method.split(":")[1].split("=")[0]):
        embed(BLOBS, method)


def test_ctrl_c_stops_a_descent():
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "import glyphfold as gf, numpy as np; x = np.random.rand(300, 4); gf.embed(x, 'tsne');"
        "print(flush=True); gf.embed(x, 'tsne', steps=10**7)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        time.sleep(0.3)
        run.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in run.communicate(timeout=30)[1]


@pytest.mark.parametrize("method", ["tsne", "umap"])
def test_a_layout_saved_in_format_1_places_rows_as_it_did(method):
    """The second file has new rows, and the positions that the version which saved the study gave them."""
    new = pd.read_csv(HERE / "format-1-placed.csv")
    placed = gf.open(HERE / "format-1.h5").layouts[method].transform(new[["a", "b", "c"]])
    np.testing.assert_allclose(placed, new[[f"{method}_0", f"{method}_1"]], atol=1e-9)


def test_the_example_builds_a_variant_from_the_parts(own_registry):
    runpy.run_path(HERE.parents[2] / "examples" / "multiscale_tsne.py")
    layout = embed(DIGITS, "multiscale-tsne")
    assert purity(layout.positions, NUMERALS) > 0.95
    np.testing.assert_allclose(layout.transform(DIGITS[:5]), layout.positions[:5])


def test_a_large_neighbour_graph_is_laid_out_by_its_paths_from_landmarks():
    values = np.random.default_rng(0).random((3200, 2)) * [2, 1]
    graph = kneighbors_graph(values, 12, mode="distance")
    layout = embed(gf.load(graph.maximum(graph.T), kind="distances"), "metric-mds", landmarks=100)
    np.testing.assert_allclose(pdist(layout.positions[:99]), pdist(values[:99]), atol=0.15)
