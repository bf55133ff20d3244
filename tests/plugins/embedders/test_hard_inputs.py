"""Awkward data gives a sound layout or a clear refusal."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph

import glyphfold as gf

BY_METRIC = ["isomap", "laplacian", "kernel", "kernel-pca", "mds"]
METHODS = ["pca", "lda", *BY_METRIC]
VALUES, LABELS = make_blobs(240, 5, centers=4, cluster_std=4, random_state=0)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def assert_separate_clouds(positions, labels):
    distances, same = cdist(positions, positions), labels[:, None] == labels
    np.fill_diagonal(distances, np.inf)
    assert same[np.arange(len(labels)), distances.argmin(axis=1)].all()
    for label in np.unique(labels):
        assert positions[labels == label].std(axis=0).min() > 1e-3 * np.ptp(positions)


@pytest.mark.parametrize("method", ["isomap", "laplacian", "kernel"])
@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("metric", ["zhuravlev", "euclidean"])
def test_islands_are_separate_clouds_with_their_own_spread(inputs, method, dims, metric):
    data = gf.load(inputs / "islands.csv", label="island", metric=metric)
    layout = gf.embed(data, method, dims=dims)
    assert_separate_clouds(layout.positions, data.labels.codes)
    assert any("5 pieces" in note for note in layout.notes)


@pytest.mark.parametrize("between", [0, 1e-30, 1e-7])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_faintly_joined_blocks_of_a_kernel_keep_their_spread(between, form):
    kernel = np.where(LABELS[:, None] == LABELS, np.exp(-cdist(VALUES, VALUES, "sqeuclidean") / 200), between)
    assert_separate_clouds(gf.embed(gf.load(form(kernel), kind="kernel"), "kernel").positions, LABELS)


def test_isomap_bridges_more_pieces_than_one_round_joins():
    rng = np.random.default_rng(0)
    centres = np.vstack([rng.random((15, 3)) + far for far in (0, 50)]) * 1000
    values = np.repeat(centres, 5, axis=0) + rng.random((150, 3))
    layout = gf.embed(gf.load(values), "isomap", neighbors=3)
    assert np.corrcoef(pdist(layout.positions), pdist(values))[0, 1] > 0.99


def test_far_stragglers_do_not_squeeze_the_other_rows_into_a_point():
    values = np.random.default_rng(0).standard_cauchy((300, 4))
    positions = gf.embed(gf.load(values), "kernel").positions
    assert np.median(pdist(positions)) > 0.01 * np.ptp(positions)


def test_a_kernel_so_narrow_that_it_underflows_gives_finite_positions():
    kernel = np.exp(-4 * cdist(VALUES, VALUES, "sqeuclidean"))
    assert np.isfinite(gf.embed(gf.load(kernel, kind="kernel"), "kernel").positions).all()


def test_a_long_curve_is_put_in_order():
    along = np.linspace(0, 1, 6000) ** 1.2
    layout = gf.embed(
        gf.load(np.column_stack([np.cos(30 * along), np.sin(30 * along), 8 * along])), "laplacian"
    )
    assert layout.exact
    assert abs(spearmanr(layout.positions[:, 0], along).statistic) > 0.9999


def test_a_large_sparse_matrix_of_distances_serves_as_the_neighbour_graph():
    values = np.random.default_rng(0).random((2100, 2)) * [2, 1]
    graph = kneighbors_graph(values, 10, mode="distance")
    layout = gf.embed(gf.load(graph.maximum(graph.T), kind="distances"), "isomap", dims=2)
    np.testing.assert_allclose(pdist(layout.positions[:99]), pdist(values[:99]), atol=0.15)
    assert not layout.exact


@pytest.mark.parametrize("method", METHODS)
def test_a_large_offset_changes_nothing(inputs, method):
    plain, offset = (
        gf.embed(gf.load(inputs / name, label="species"), method).positions
        for name in ("trees.csv", "trees-offset.csv")
    )
    np.testing.assert_allclose(offset, plain, atol=1e-4 * np.ptp(plain))
    plain, offset = (
        gf.embed(gf.load(VALUES + shift, label=LABELS), method).positions for shift in (0, 1.7e9)
    )
    np.testing.assert_allclose(offset, plain, atol=1e-4 * np.ptp(plain))


@pytest.mark.parametrize("method", METHODS)
def test_equal_rows_get_equal_positions_in_any_row_order(inputs, method):
    frame = pd.read_csv(inputs / "survey.csv")
    positions = gf.embed(gf.load(frame, label="renewed"), method).positions
    equal = cdist(*[frame.drop(columns="renewed")] * 2) == 0
    assert np.array_equal(positions, positions[equal.argmax(axis=1)])
    assert np.array_equal(gf.embed(gf.load(frame[::-1], label="renewed"), method).positions[::-1], positions)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [3, 5, 12])
def test_fewer_rows_than_neighbours_still_lie_apart(method, rows):
    positions = gf.embed(gf.load(VALUES[:rows], label=np.arange(rows) % 2), method).positions
    assert np.median(pdist(positions)) > 0.05 * np.ptp(positions)


@pytest.mark.parametrize("method", ["pca", "mds", "lda"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_axis_without_variance_is_exactly_zero(method, dtype):
    values = (VALUES[:, :2] @ VALUES[:2]).astype(dtype)
    positions = gf.embed(gf.load(values, label=LABELS), method).positions
    assert positions.any(axis=0).tolist() == [True, True, False]


@pytest.mark.parametrize("method", BY_METRIC)
def test_features_and_their_distances_give_the_same_layout(method):
    from_features = gf.embed(gf.load(VALUES, metric="chebyshev"), method).positions
    from_matrix = gf.embed(gf.load(cdist(VALUES, VALUES, "chebyshev"), kind="distances"), method).positions
    np.testing.assert_allclose(pdist(from_features), pdist(from_matrix), atol=1e-6 * np.ptp(from_matrix))


@pytest.mark.parametrize("method", ["isomap", "laplacian", "mds"])
def test_a_linear_kernel_gives_the_layout_of_its_features(method):
    from_features = gf.embed(gf.load(VALUES), method).positions
    from_matrix = gf.embed(gf.load(VALUES @ VALUES.T, kind="kernel"), method).positions
    np.testing.assert_allclose(pdist(from_features), pdist(from_matrix), atol=1e-6 * np.ptp(from_matrix))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_lda_on_wide_rows_sorts_new_rows_too(form):
    values, labels = make_blobs(200, 1000, centers=3, center_box=(-0.3, 0.3), random_state=0)
    layout = gf.embed(gf.load(form(values[:100]), label=labels[:100]), "lda")
    classifier = KNeighborsClassifier().fit(layout.positions, labels[:100])
    assert classifier.score(layout.transform(form(values[100:])), labels[100:]) > 0.95
    assert not layout.exact


def test_lda_uses_a_column_that_is_constant_within_each_class():
    positions = gf.embed(gf.load(np.column_stack([VALUES, LABELS % 2]), label=LABELS), "lda").positions
    assert abs(np.corrcoef(positions[:, 0], LABELS % 2)[0, 1]) > 0.999


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("isomap", {"neighbors": 0}),
        ("isomap", {"landmarks": 3}),
        ("laplacian", {"neighbors": 1}),
        ("kernel", {"width": 0.0}),
        ("kernel-pca", {"width": -1.0}),
        ("lda", {"components": 0}),
        ("tsne", {"perplexity": 0.0}),
        ("umap", {"min_dist": 2.0}),
    ],
)
def test_an_option_out_of_range_is_refused_by_name(method, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gf.embed(gf.load(VALUES, label=LABELS), method, **options)


def test_a_kernel_that_relates_no_rows_is_refused():
    with pytest.raises(ValueError, match="No two rows"):
        gf.embed(gf.load(np.eye(20), kind="kernel"), "kernel")
