"""The search in cells finds nine in ten of the true neighbours on any data, and says how many."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import glyphfold as gf
from glyphfold.pipeline.metrics import named_metric
from glyphfold.space import Space, neighbors

RNG = np.random.default_rng(0)
ROWS = 6000
SHEET = np.tanh(RNG.standard_normal((ROWS, 5)) @ RNG.standard_normal((5, 20)) / 2)
DATA = {
    "a sheet": SHEET,
    "noise": RNG.standard_normal((ROWS, 12)),
    "wide noise": RNG.standard_normal((ROWS, 60)),
    "tiny clumps": SHEET[RNG.integers(300, size=ROWS)] + 1e-6 * RNG.standard_normal((ROWS, 20)),
    "a far row": np.vstack([SHEET[1:], np.full(20, 1e25)]),
    "an offset": SHEET + 1e9,
}


@pytest.fixture(autouse=True)
def always_approximate(monkeypatch):
    monkeypatch.setattr(neighbors, "_EXACT_WORK", 0)


def space_of(values, metric="euclidean"):
    return Space.fitted(gf.load(values), None, named_metric(metric))


def found_share(found, distances, k):
    true = np.argsort(distances, axis=1)[:, 1 : k + 1]
    return (found.indices[: len(true), :k, None] == true[:, None]).sum() / true.size


@pytest.mark.parametrize("name", DATA)
def test_nine_in_ten_are_found_and_the_stated_recall_is_true(name):
    values, space = DATA[name], space_of(DATA[name])
    distances = cdist(values[:1000], values)
    for k in (5, 15, 90):
        found = space.neighbors(k)
        assert found_share(found, distances, k) > 0.9
        assert found.recall == pytest.approx(found_share(found, distances, k), abs=0.03)
    np.testing.assert_allclose(
        found.distances[:1000], np.take_along_axis(distances, found.indices[:1000], 1), 0.01
    )


@pytest.mark.parametrize(
    ("metric", "form"), [("cosine", np.asarray), ("manhattan", np.asarray), ("euclidean", sparse.csr_array)]
)
def test_other_metrics_and_sparse_rows_are_searched_in_cells_too(metric, form):
    found = space_of(form(SHEET), metric).neighbors(10)
    distances = cdist(SHEET[:500], SHEET, metric.replace("manhattan", "cityblock"))
    assert not found.exact
    assert found_share(found, distances, 10) > 0.9
    np.testing.assert_allclose(
        found.distances[:500], np.take_along_axis(distances, found.indices[:500], 1), 1e-3
    )


def test_earlier_searches_change_no_later_one():
    space = space_of(SHEET)
    space.neighbors(140)
    assert np.array_equal(space.neighbors(10).indices, space_of(SHEET).neighbors(10).indices)


def test_a_row_is_never_its_own_neighbour_among_many_equal_rows():
    found = space_of(SHEET[np.arange(ROWS) % 40]).neighbors(20)
    assert not found.distances.any()
    assert (found.indices != np.arange(ROWS)[:, None]).all()


@pytest.mark.parametrize("values", [2, 9, 40])
def test_a_tree_breaks_ties_by_position(values):
    positions = np.random.default_rng(0).integers(values, size=(4500, 2)).astype(float)
    distances = cdist(positions[:300], positions)
    np.fill_diagonal(distances, np.inf)
    found = Space.of_positions(positions, None).neighbors(12, exact=True)
    assert np.array_equal(found.indices[:300], np.argsort(distances, axis=1, kind="stable")[:, :12])
