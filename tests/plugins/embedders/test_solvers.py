"""The fast paths that the embedders share, against their literal forms."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from glyphfold_plugins.embedders import _eigen
from glyphfold_plugins.embedders._path_kernels import relax


def with_spectrum(values):
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((len(values), len(values))))[0]
    return axes * values @ axes.T


@pytest.mark.parametrize(
    "spectrum",
    [np.linspace(1, 0, 300), np.r_[2, 2, 2, np.linspace(1, -9, 297)], np.r_[5, 1e-4, np.zeros(298)]],
    ids=["crowded", "repeated", "low rank"],
)
def test_the_leading_eigenpairs_are_found(spectrum):
    matrix = with_spectrum(spectrum)
    found = _eigen.leading(_eigen.multiplying(matrix), 300, 3)
    assert found.converged
    np.testing.assert_allclose(found.values, spectrum[:3], atol=1e-10)
    np.testing.assert_allclose(found.vectors @ matrix, found.values[:, None] * found.vectors, atol=1e-9)
    assert (found.vectors.max(axis=1) > -found.vectors.min(axis=1)).all()


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(_eigen, "_STEPS", 3)
    found = _eigen.leading_of(with_spectrum(np.linspace(1, 0, 300)), 3)
    assert not found.converged
    assert "approximate" in found.notes[0]


def test_products_by_half_a_large_matrix_equal_those_by_all_of_it():
    rng = np.random.default_rng(0)
    matrix, vectors = rng.random((3003, 3003)), rng.standard_normal((5, 3003))
    matrix = matrix + matrix.T
    np.testing.assert_allclose(_eigen.multiplying(matrix)(vectors), vectors @ matrix, atol=1e-9)


@pytest.mark.parametrize("density", [0.005, 0.05])
def test_sweeps_find_the_paths_that_dijkstra_finds(density):
    graph = sparse.random_array((200, 200), density=density, format="csr", rng=0)
    graph = graph.maximum(graph.T)
    paths = np.where(np.eye(200, 37), 0, np.inf)
    relax(graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32), graph.data, paths)
    np.testing.assert_allclose(paths, dijkstra(graph, indices=range(37)).T)
