"""On small inputs the embedders give what scikit-learn or a dense eigensolver gives."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import decomposition, manifold
from sklearn.datasets import load_wine, make_blobs, make_swiss_roll
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import glyphfold as gf

ROLL = make_swiss_roll(500, random_state=0)[0]
CLOUD = np.random.default_rng(0).standard_normal((300, 6)) * [3, 2, 1.5, 1, 1, 0.5]


def assert_same_axes(found, expected, tolerance=1e-6):
    signs = np.sign(np.sum(found * expected, axis=0))
    np.testing.assert_allclose(found * signs, expected, atol=tolerance * np.abs(expected).max())


def positions(values, method, options=None, **spec):
    return gf.embed(gf.load(values, **spec), method, **options or {}).positions


def laplacian_axes(kernel, normalised):
    weights = np.maximum(kernel, 0) * (1 - np.eye(len(kernel)))
    degrees = np.diag(weights.sum(axis=1))
    return linalg.eigh(degrees - weights, degrees if normalised else None)[1][:, 1:4]


@pytest.mark.parametrize("shape", [(300, 6), (700, 300), (60, 900), (260, 900)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_pca_agrees_with_scikit_learn(shape, form):
    rng = np.random.default_rng(1)
    values = rng.random(shape) * (rng.random(shape) < 0.5)
    assert_same_axes(
        positions(form(values), "pca"), decomposition.PCA(3, svd_solver="full").fit_transform(values)
    )


def test_pca_of_long_and_wide_rows_finds_the_planted_axes():
    rng = np.random.default_rng(0)
    planted = rng.standard_normal((2010, 3)) * [3, 2, 1]
    values = planted @ np.linalg.qr(rng.standard_normal((2020, 3)))[0].T + 5
    assert_same_axes(positions(values, "pca"), decomposition.PCA(3).fit_transform(planted))


@pytest.mark.parametrize(("offset", "last"), [(0, 1), (1000, 1), (0, 1e-4)])
def test_pca_of_large_float32_rows_keeps_its_digits(offset, last):
    rng = np.random.default_rng(0)
    planted = rng.standard_normal((170_000, 3)) * [3, 2, last]
    axes = np.linalg.qr(rng.standard_normal((100, 3)))[0].T
    found = positions(planted.astype(np.float32) @ axes.astype(np.float32) + np.float32(offset), "pca")
    scales = planted.std(axis=0)
    assert_same_axes(found / scales, decomposition.PCA(3).fit_transform(planted) / scales, 5e-3)


def test_pca_standardises_named_columns_and_expands_categories(inputs):
    frame = pd.read_csv(inputs / "trees.csv")
    expanded = pd.get_dummies(frame.drop(columns="species")).astype(float)
    expected = decomposition.PCA(3).fit_transform((expanded - expanded.mean()) / expanded.std(ddof=0))
    assert_same_axes(positions(frame, "pca", label="species"), expected)


@pytest.mark.parametrize("method", ["pca", "lda"])
@pytest.mark.parametrize("name", ["trees.csv", "trees-offset.csv"])
def test_the_formulas_give_the_positions_back(inputs, method, name):
    layout = gf.embed(gf.load(inputs / name, label="species"), method, dims=2)
    rows = pd.read_csv(inputs / name).to_dict("records")
    computed = [[eval(formula, {"x": row}) for formula in layout.explanation.formulas] for row in rows]
    np.testing.assert_allclose(computed, layout.positions, atol=1e-6)
    assert all(formula in layout.explanation.text for formula in layout.explanation.formulas)


@pytest.mark.parametrize("space", ["original", "expanded", "reduced"])
def test_the_formulas_hold_for_rows_with_gaps(space):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.random(40), 'b"': rng.random(40), "hue": list("rgbr") * 10})
    frame = frame.mask(rng.random(frame.shape) < 0.15)
    layout = gf.embed(gf.load(frame, label=np.arange(40) % 2, space=space), "pca", dims=2)
    rows = frame.to_dict("records")
    computed = [[eval(formula, {"x": row}) for formula in layout.explanation.formulas] for row in rows]
    np.testing.assert_allclose(computed, layout.positions, atol=1e-9)


def test_the_explanation_of_wide_data_stays_short():
    explanation = gf.embed(gf.load(np.random.default_rng(0).random((30, 3000))), "pca").explanation
    assert "20 largest of 3,000" in explanation.text
    assert len(explanation.text.splitlines()) < 30


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_isomap_agrees_with_scikit_learn(metric):
    expected = manifold.Isomap(n_neighbors=12, n_components=3, metric=metric).fit_transform(CLOUD)
    assert_same_axes(positions(CLOUD, "isomap", {"neighbors": 12}, metric=metric), expected)


@pytest.mark.filterwarnings("ignore")
def test_isomap_bridges_pieces_as_scikit_learn_does():
    values = make_blobs(200, 5, centers=4, random_state=0)[0]
    expected = manifold.Isomap(n_neighbors=10, n_components=3).fit_transform(values)
    assert_same_axes(positions(values, "isomap"), expected)


@pytest.mark.parametrize("values", [ROLL, CLOUD, CLOUD[:80]], ids=len)
def test_laplacian_agrees_with_scikit_learn(values):
    expected = manifold.SpectralEmbedding(3, n_neighbors=12, random_state=0).fit_transform(values)
    assert_same_axes(positions(values, "laplacian", {"neighbors": 12}), expected)


@pytest.mark.parametrize("laplacian", ["normalised", "plain"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_kernel_agrees_with_a_dense_eigensolver(laplacian, form):
    values = np.random.default_rng(0).random((300, 3)) * [3, 2, 1]
    kernel = np.exp(-2 * cdist(values, values, "sqeuclidean")) - 0.01
    found = positions(form(kernel), "kernel", {"laplacian": laplacian}, kind="kernel")
    assert_same_axes(found, laplacian_axes(kernel, laplacian == "normalised"))


def test_the_kernel_of_features_is_an_rbf_as_wide_as_the_median_distance():
    distances = pdist(CLOUD)
    kernel = np.exp(-0.5 * squareform(distances / np.median(distances)) ** 2)
    assert_same_axes(positions(CLOUD, "kernel"), laplacian_axes(kernel, normalised=True))


def test_negative_similarities_become_zero(inputs):
    layout = gf.embed(gf.load(inputs / "kernel-negative.csv", kind="kernel"), "kernel")
    kernel = np.loadtxt(inputs / "kernel-negative.csv", delimiter=",")
    assert_same_axes(layout.positions, laplacian_axes(kernel, normalised=True))
    assert "Negative similarities count as 0." in layout.notes


def test_kernel_pca_agrees_with_scikit_learn():
    expected = decomposition.KernelPCA(3, kernel="rbf", gamma=1 / 32).fit_transform(CLOUD)
    assert_same_axes(positions(CLOUD, "kernel-pca", {"width": 4.0}), expected)
    kernel = np.exp(-cdist(CLOUD, CLOUD) / 4)
    expected = decomposition.KernelPCA(3, kernel="precomputed").fit_transform(kernel)
    assert_same_axes(positions(kernel, "kernel-pca", kind="kernel"), expected)
    assert_same_axes(positions(CLOUD, "kernel-pca", {"width": 4.0, "kernel": "exponential"}), expected)


@pytest.mark.parametrize(("metric", "scipy_name"), [("euclidean", "euclidean"), ("manhattan", "cityblock")])
def test_mds_agrees_with_a_dense_eigensolver(metric, scipy_name):
    centring = np.eye(len(CLOUD)) - 1 / len(CLOUD)
    values, vectors = linalg.eigh(-0.5 * centring @ cdist(CLOUD, CLOUD, scipy_name) ** 2 @ centring)
    assert_same_axes(positions(CLOUD, "mds", metric=metric), vectors[:, :-4:-1] * np.sqrt(values[:-4:-1]))


@pytest.mark.parametrize("landmarks", [None, 10])
def test_mds_gives_the_distances_back(inputs, landmarks):
    layout = gf.embed(gf.load(inputs / "distances.csv", kind="distances"), "mds", landmarks=landmarks)
    given = np.loadtxt(inputs / "distances.csv", delimiter=",")
    np.testing.assert_allclose(squareform(pdist(layout.positions)), given, atol=1e-2)
    assert layout.exact == (landmarks is None)


@pytest.mark.parametrize("method", ["isomap", "kernel", "kernel-pca"])
def test_landmarks_come_close_to_the_exact_layout_and_say_so(method):
    data = gf.load(np.random.default_rng(0).random((1200, 4)) * [4, 3, 2, 1])
    rough, exact = gf.embed(data, method, landmarks=400), gf.embed(data, method, landmarks=400, exact=True)
    assert np.corrcoef(pdist(rough.positions[:300]), pdist(exact.positions[:300]))[0, 1] > 0.95
    assert exact.exact and not rough.exact
    assert any("400 landmarks" in note for note in rough.notes)


def test_lda_agrees_with_scikit_learn():
    values, labels = load_wine(return_X_y=True)
    expected = LinearDiscriminantAnalysis(solver="eigen").fit_transform(values, labels)
    assert_same_axes(
        positions(values, "lda", {"dims": 2}, label=labels), expected - expected.mean(axis=0), 1e-4
    )
