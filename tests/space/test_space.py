from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

import glyphfold as gf
from glyphfold.inputs import conform
from glyphfold.pipeline.metrics import named_metric
from glyphfold.space import Space
from glyphfold.space.order import canonical_order


def test_gaps_take_the_median_of_the_fitted_rows_only():
    data = gf.load(np.array([[1.0, 0], [2, 0], [9, 0], [np.nan, 1], [500, 0]]))
    assert Space.fitted(data, np.arange(3)).admit(data, np.array([3])).data.values[0, 0] == 2


def test_a_missing_category_is_a_gradation_of_its_own():
    frame = pd.DataFrame({"hue": ["red", None, "blue", "red", None, "blue"], "size": [1.5, 2, 3, 4, 5, 6]})
    expanded = Space.fitted(gf.load(frame, space="expanded")).data
    assert [c.name for c in expanded.columns] == ["hue=blue", "hue=red", "hue=(missing)", "size"]
    assert expanded.values[1].tolist() == [0, 0, 1, 2]


def test_the_reduced_space_sums_the_contributions_of_the_gradations():
    frame = pd.DataFrame({"hue": list("rrrbbb"), "kind": list("aaaabb")})
    values = Space.fitted(gf.load(frame, label="kind", space="reduced")).data.values
    weight = (1 - 2 / 8) * (6 + 2) / (12 + 2)
    assert values[[0, 5], 0] == pytest.approx([weight * 3 / 4, weight * (1 / 4 - 1)])


def test_the_order_depends_on_neither_row_order_nor_labels(inputs):
    data = gf.load(inputs / "survey.csv", label="renewed")
    others = data.take(np.random.default_rng(0).permutation(len(data))), replace(data, labels=None)
    ordered = [d.take(canonical_order(d).rows) for d in (data, *others)]
    assert all(np.array_equal(ordered[0].values, d.values) for d in ordered)
    assert np.array_equal(ordered[0].labels.codes, ordered[1].labels.codes)


@pytest.mark.parametrize("shape", [(60, 4), (30, 2500), (300, 2500)])
def test_rows_with_gaps_and_twins_get_the_same_order_when_shuffled(shape):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(shape) < 0.2, np.nan, rng.integers(9, size=shape))
    values[1:4], values[3, -1] = values[0], 77
    found = [(rows, canonical_order(gf.load(rows))) for rows in (values, rng.permutation(values))]
    assert np.array_equal(*(rows[order.rows] for rows, order in found), equal_nan=True)
    order = found[0][1]
    twins = order.rows[order.first_copy == order.first_copy[order.rows.argmin()]]
    assert sorted(twins) == [0, 1, 2]


LAYOUTS = {
    "cloud": lambda rng: rng.standard_normal((1500, 3)),
    "grid": lambda rng: rng.integers(12, size=(1500, 2)) / 10 + 1e6,
    "line": lambda rng: rng.integers(400, size=(777, 1)) / 7,
    "one point": lambda rng: np.ones((640, 3)),
    "outliers": lambda rng: rng.standard_cauchy((2049, 3)),
}


@pytest.mark.parametrize("k", [1, 20, 32, 63])
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layouts_neighbours_are_those_of_every_distance_with_ties_by_position(name, k):
    positions = LAYOUTS[name](np.random.default_rng(0))
    space = Space.of_positions(positions, None)
    found = space.neighbors(k, exact=True)
    few_at_a_time = np.array_split(np.arange(len(space)), 30)  # too few to be worth any index
    expected = np.vstack([space.neighbors(k, rows=rows, exact=True).indices for rows in few_at_a_time])
    assert np.array_equal(found.indices, expected)
    nearest = np.sort(cdist(positions, positions))[:, 1 : k + 1]
    assert found.distances == pytest.approx(nearest, abs=1e-8)


def test_new_rows_find_their_neighbours_in_a_layout_even_from_far_outside():
    rng = np.random.default_rng(0)
    old, new = rng.random((1000, 2)), 30 * rng.standard_normal((200, 2))
    space = Space.of_positions(old, None)
    found = space.admit_values(new).neighbors(5, among=space)
    assert np.array_equal(found.indices, np.argsort(cdist(new, old))[:, :5])


def test_a_shuffled_matrix_gets_the_same_order():
    points, order = np.random.default_rng(0).random((30, 3)), np.random.default_rng(1).permutation(30)
    rows = [canonical_order(gf.load(cdist(p, p), kind="distances")).rows for p in (points, points[order])]
    assert np.array_equal(rows[0], order[rows[1]])


@pytest.mark.parametrize(("metric", "columns"), [("euclidean", 3), ("euclidean", 30), ("manhattan", 30)])
def test_large_searches_find_nearly_all_neighbours_and_say_if_approximate(metric, columns):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((20_000, 3)) @ rng.standard_normal((3, columns))
    found = Space.fitted(gf.load(values), None, named_metric(metric)).neighbors(10)
    true = NearestNeighbors(n_neighbors=11, metric=metric).fit(values).kneighbors(values[:300])[1][:, 1:]
    assert found.exact == (columns == 3)
    assert (found.indices[:300] == true).mean() >= (1 if found.exact else 0.97)


def test_a_kernel_has_the_distances_of_its_feature_space():
    points = np.random.default_rng(0).standard_normal((20, 3))
    space = Space.fitted(gf.load(points @ points.T, kind="kernel"))
    assert space.distances() == pytest.approx(cdist(points, points), abs=1e-7)


def test_unknown_sparse_distances_are_shortest_paths():
    line = np.arange(8.0)[:, None]
    graph = sparse.csr_array(kneighbors_graph(line, 2, mode="distance"))
    assert Space.fitted(gf.load(graph, kind="distances")).distances() == pytest.approx(cdist(line, line))


@pytest.mark.parametrize(
    "values", [np.random.default_rng(0).random((40, 5)), np.random.default_rng(0).poisson(1, (90, 4))]
)
def test_the_order_of_a_bare_arrays_columns_changes_nothing(values):
    one, other = (canonical_order(gf.load(array)).rows for array in (values, values[:, ::-1]))
    assert np.array_equal(values[one], values[other])


def test_a_new_row_of_a_linear_kernel_gets_its_true_distances():
    old, new = np.split(np.random.default_rng(0).standard_normal((25, 3)), [20])
    data = gf.load(old @ old.T, kind="kernel")
    space = Space.fitted(data)
    assert space.admit(conform(new @ old.T, data)).distances(to=space) == pytest.approx(cdist(new, old))
