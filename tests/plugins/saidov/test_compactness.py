import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from tests.plugins.saidov import literal

import glyphfold as gf
from glyphfold_plugins.criteria import compactness as criterion
from glyphfold_plugins.criteria.compactness import by_blocks, by_trees

METRICS = ("zhuravlev", "euclidean", "manhattan", "chebyshev")


def compactness(data, layout=None, **options):
    return gf.score(data, layout, ["compactness"], **options)["compactness"]


def assert_literal(score, distances, labels):
    value, shell, related, together = literal.compactness(distances, labels)
    group, links = score.details["group"], score.details["links"]
    assert score.exact
    assert score.value == pytest.approx(value, abs=1e-12)
    np.testing.assert_array_equal(score.details["shell"], shell)
    np.testing.assert_array_equal(group[:, None] == group, together)
    assert related[*links.T].all()
    joined = connected_components(coo_array((np.ones(len(links)), links.T), related.shape), directed=False)[1]
    np.testing.assert_array_equal(joined[:, None] == joined, together)
    for name in set(labels):
        sizes = np.bincount(group[labels == name])
        assert score.per_class[str(name)] == pytest.approx((sizes**2).sum() / sizes.sum() ** 2)


@pytest.fixture(params=["at once", "blocks", "trees"])
def way(request, monkeypatch):
    """Send small tables down the path that large ones take."""
    if request.param != "at once":
        monkeypatch.setattr(by_blocks, "AT_ONCE", 0)
        monkeypatch.setattr(by_blocks, "_BLOCK_CELLS", 500)
        monkeypatch.setattr(by_trees, "_BLOCK", 50)
    if request.param == "blocks":
        monkeypatch.setattr(by_trees, "NARROW", 0)
    return request.param


def test_awkward_tables_agree_with_the_definition(way):
    for seed in range(20 if way == "blocks" else 60):
        shape = {"most_columns": 3 - seed % 2, "nominal": False} if way == "trees" else {}
        table, labels = literal.awkward(seed, 2 + seed % 3, 250, **shape)
        metric = METRICS[seed // 2 % 4]
        score = compactness(gf.load(table, label=labels, metric=metric))
        assert_literal(score, literal.whole_distances(table, metric), labels)


@pytest.mark.parametrize("apart", [0, 50, 10_000])
def test_clouds_near_and_far_agree_with_the_definition(way, apart):
    rng = np.random.default_rng(apart)
    labels = rng.integers(3, size=600)
    points = (
        20 * rng.standard_normal((600, 3))
        + apart * rng.standard_normal((6, 3))[np.arange(600) % 2 * 3 + labels]
    ).round()
    for metric in METRICS:
        distances = literal.whole_distances(pd.DataFrame(points.astype(int)), metric)
        assert_literal(compactness(gf.load(points, label=labels), points, metric=metric), distances, labels)


def test_trees_and_blocks_agree_in_five_dimensions(monkeypatch):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=10_500)
    data = gf.load(rng.standard_normal((10_500, 5)) + labels[:, None], label=labels)
    trees = compactness(data)
    monkeypatch.setattr(by_trees, "WIDE", 0)
    blocks = compactness(data)
    assert trees.exact and blocks.exact
    assert trees.per_class == pytest.approx(blocks.per_class, abs=1e-12)
    np.testing.assert_array_equal(trees.details["shell"], blocks.details["shell"])


def test_distances_that_break_the_triangle_inequality_agree_with_the_definition(way):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        labels = np.arange(50) % 2
        upper = np.triu(rng.integers(1, 60, (50, 50)) + 9 * (labels[:, None] != labels), 1)
        upper[0, 1] = 0  # a row with no ball, which may yet be in the shell
        data = gf.load((upper + upper.T) * 1.0, kind="distances", label=labels)
        assert_literal(compactness(data), upper + upper.T, labels)


def test_sparse_rows_score_as_dense_ones_do(way):
    table, labels = literal.awkward(3, 3, 200, nominal=False)
    score = compactness(gf.load(csr_array(table.to_numpy(float)), label=labels, metric="manhattan"))
    assert_literal(score, literal.whole_distances(table, "manhattan"), labels)


@pytest.mark.parametrize(
    ("file", "label", "value"),
    [
        ("trees.csv", "species", 0.558333),
        ("trees-offset.csv", "species", 0.558333),
        ("trees-gaps.csv", "species", 0.677966),
        ("survey.csv", "renewed", 0.741050),
    ],
)
def test_known_files_give_their_values(inputs, file, label, value):
    assert compactness(gf.load(inputs / file, label=label, metric="zhuravlev")).value == pytest.approx(
        value, abs=1e-6
    )


def test_shuffling_rows_and_columns_changes_no_group(inputs):
    table = pd.read_csv(inputs / "survey.csv")
    before = compactness(gf.load(table, label="renewed"))
    shuffled = table.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
    after = compactness(gf.load(shuffled, label="renewed"))
    np.testing.assert_array_equal(after.per_point, before.per_point[shuffled.index])
    np.testing.assert_array_equal(after.details["shell"], before.details["shell"][shuffled.index])


def test_a_layout_is_scored_whatever_the_units_of_its_axes():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=200)
    points = rng.standard_normal((200, 2)) + labels[:, None]
    data, stretched = gf.load(points, label=labels), points * [1, 1000]
    assert compactness(data, stretched).value == compactness(data, points).value
    assert compactness(data, stretched, metric="euclidean").value != compactness(data, points).value


@pytest.mark.parametrize("rows", [30, 400])
def test_links_are_all_related_pairs_where_few_and_else_the_shortest_that_span(rows):
    labels = np.arange(rows) % 2
    points = np.random.default_rng(0).standard_normal((rows, 2)) + 3 * labels[:, None]
    links, distances = compactness(gf.load(points, label=labels)).details["links"], cdist(points, points)
    lengths = np.triu(distances * literal.compactness(distances, labels)[2])
    expected = lengths if rows == 30 else minimum_spanning_tree(lengths)
    assert distances[*links.T].sum() == pytest.approx(expected.sum())


def test_many_rows_on_a_few_points_are_scored_exactly():
    spot = np.arange(60_000) % 3
    labels = np.where(spot == 2, np.arange(60_000) % 2, spot)  # the third spot holds both classes
    points = np.column_stack([spot * 1.0, np.zeros(60_000)])
    score = compactness(gf.load(points, label=labels), points)
    assert score.exact
    assert score.value == pytest.approx((20_000**2 + 10_000) / 30_000**2)


@pytest.mark.parametrize("width", [2, 12])
def test_rows_too_tied_to_search_are_sampled_and_marked(monkeypatch, width):
    monkeypatch.setattr(by_trees, "_WORK_PER_ROW", 3000)
    for way in (by_trees, by_blocks):
        monkeypatch.setattr(way, "TIED_WORK", 1e5)
    labels = np.arange(4000) % 2
    points = labels[:, None] + 1e-12 * np.random.default_rng(0).standard_normal((4000, width))
    score = compactness(gf.load(points, label=labels))
    assert (score.value, score.exact) == (1, False)
    assert "distances are equal" in score.note


def test_large_wide_data_is_sampled_by_class_unless_exactness_is_asked_for(monkeypatch):
    monkeypatch.setattr(criterion, "_EXACT_WORK", 0)
    labels = np.minimum(np.arange(2600), 2 + np.arange(2600) % 2)  # two classes of one row
    data = gf.load(np.random.default_rng(0).standard_normal((2600, 12)) + labels[:, None], label=labels)
    sampled = compactness(data)
    assert not sampled.exact and "stratified sample" in sampled.note
    assert len(sampled.per_class) == 4
    assert np.isfinite(sampled.per_point[sampled.details["links"]]).all()
    assert np.isfinite(sampled.per_point).sum() == pytest.approx(2000, abs=4)
    assert compactness(data, exact=True).exact
