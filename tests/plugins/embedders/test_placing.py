"""Every embedder places new rows, and a fitted row at its own position."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import decomposition, manifold

import glyphfold as gf

RNG = np.random.default_rng(0)
FITTED, NEW = (RNG.random((rows, 3)) * [4, 3, 2] for rows in (400, 50))
METHODS = ["pca", "lda", "isomap", "laplacian", "kernel", "kernel-pca", "mds"]


def assert_placed_where_fitted(layout, rows):
    np.testing.assert_allclose(layout.transform(rows), layout.positions, atol=1e-6 * np.ptp(layout.positions))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["trees-gaps.csv", "islands.csv"])
def test_a_reopened_study_places_fitted_rows_where_they_were(inputs, tmp_path, method, name):
    data = gf.load(inputs / name, label="island" if name == "islands.csv" else "species")
    gf.compare(data, [method], criteria=["stress"]).save(tmp_path / "study.h5")
    assert_placed_where_fitted(gf.open(tmp_path / "study.h5").layouts[method], inputs / name)


@pytest.mark.parametrize("method", ["isomap", "kernel", "kernel-pca", "mds"])
def test_a_layout_from_landmarks_places_fitted_rows_where_they_were(method):
    assert_placed_where_fitted(
        gf.embed(gf.load(FITTED, metric="manhattan"), method, landmarks=60), FITTED.copy()
    )


@pytest.mark.parametrize(
    ("method", "options"), [("kernel", {}), ("kernel", {"laplacian": "plain"}), ("kernel-pca", {})]
)
@pytest.mark.parametrize("diagonal", ["linear", "one", "zero"])
def test_the_rows_of_a_kernel_are_placed_where_they_were(method, options, diagonal):
    kernel = FITTED @ FITTED.T - 5 if diagonal == "linear" else np.exp(-cdist(FITTED, FITTED, "sqeuclidean"))
    if diagonal == "zero":
        kernel *= (kernel > 0.1) & (kernel < 1)
    assert_placed_where_fitted(gf.embed(gf.load(kernel, kind="kernel"), method, **options), kernel.copy())


@pytest.mark.parametrize("method", ["isomap", "laplacian", "mds"])
@pytest.mark.parametrize("kind", ["kernel", "distances"])
def test_a_row_that_does_not_give_its_distance_to_itself_is_still_recognised(method, kind):
    distances = cdist(FITTED, FITTED)
    matrix = FITTED @ FITTED.T if kind == "kernel" else sparse.csr_array(distances * (distances < 1))
    assert_placed_where_fitted(gf.embed(gf.load(matrix, kind=kind), method), matrix.copy())


@pytest.mark.parametrize("method", METHODS)
def test_new_rows_land_beside_the_rows_that_they_are_like(method):
    layout = gf.embed(gf.load(FITTED, label=FITTED[:, 0].astype(int)), method)
    moved = layout.transform(FITTED + 0.02) - layout.positions
    assert 0 < np.abs(moved).mean() < 0.01 * np.ptp(layout.positions)


@pytest.mark.parametrize(
    ("method", "options", "peer"),
    [
        ("isomap", {}, manifold.Isomap(n_neighbors=10, n_components=3)),
        ("kernel-pca", {"width": 1.0}, decomposition.KernelPCA(3, kernel="rbf", gamma=0.5)),
    ],
)
def test_new_rows_are_placed_as_scikit_learn_places_them(method, options, peer):
    layout = gf.embed(gf.load(FITTED), method, **options)
    signs = np.sign(np.sum(peer.fit_transform(FITTED) * layout.positions, axis=0))
    np.testing.assert_allclose(layout.transform(NEW) * signs, peer.transform(NEW), atol=1e-6)


@pytest.mark.parametrize("method", ["kernel", "laplacian"])
def test_a_row_far_from_all_others_stays_in_the_picture(method):
    layout = gf.embed(gf.load(FITTED), method)
    assert np.abs(layout.transform(NEW + 1e6)).max() <= 1.3 * np.abs(layout.positions).max()
