import numpy as np
import pytest
from scipy.sparse import csr_array
from tests.plugins.saidov import literal

import glyphfold as gf
from glyphfold.api import Column, NotApplicableError
from glyphfold_plugins.saidov.weights import weigh


def weighed(values, labels):
    columns = tuple(Column(str(j)) for j in range(values.shape[1]))
    return weigh(values, columns, labels, np.unique(labels))


@pytest.mark.parametrize("seed", range(12))
def test_weights_and_cuts_agree_with_the_definition_dense_or_sparse(seed):
    rng = np.random.default_rng(seed)
    rows = [4, 13, 60, 300][seed % 4]
    labels = np.concatenate([[0, 1, 3], rng.choice([1, 3, 3], rows)])  # a class of one, and an absent class
    noise = rng.standard_normal((rows + 3, 7)) + labels[:, None] * (seed % 3) / 3
    shapes = [
        lambda x: x,
        np.round,
        lambda x: np.exp(30 * x),
        lambda x: np.maximum(x, 0),
        lambda x: (abs(x) > 1) * x.round(1),
        lambda x: 1.7e9 + abs(x),
        np.zeros_like,
    ]
    values = np.column_stack([shape(x) for shape, x in zip(shapes, noise.T, strict=True)])
    expected = np.array([[literal.interval(x, labels == k) for x in values.T] for k in (0, 1, 3)])
    for found in (weighed(values, labels), weighed(csr_array(values), labels)):
        np.testing.assert_allclose(found.weight, expected[:, :, 0], atol=1e-14)
        np.testing.assert_array_equal(found.cut, expected[:, :, 1])
        np.testing.assert_array_equal(found.span[0], np.ptp(values, axis=0))


@pytest.mark.parametrize("shift", [0, 0.1, 3])
def test_long_columns_get_the_cut_that_a_full_sort_gives(shift):
    rng = np.random.default_rng(0)
    labels = (rng.random(50_000) < 0.3) * 1
    values = rng.standard_cauchy(50_000) + shift * labels
    a, b = (np.cumsum(labels[values.argsort()] == k, dtype=float) for k in (0, 1))
    alike = sum(u * (u - 1) for u in (a, b, a[-1] - a, b[-1] - b))
    merit = alike * (a * (b[-1] - b) + b * (a[-1] - a))
    assert weighed(values[:, None], labels).cut[0, 0] == np.sort(values)[merit.argmax()]


def test_one_row_of_each_class_is_separated_by_any_cut():
    assert weighed(np.array([[1.0, 5], [2, 5]]), np.array([0, 1])).weight.tolist() == [[1, 0], [1, 0]]


@pytest.mark.parametrize("classes", [2, 4])
def test_interval_weight_takes_each_classs_best_feature(classes):
    for seed in range(10):
        table, labels = literal.awkward(seed, classes)
        score = gf.score(gf.load(table, label=labels), None, ["interval-weight"])["interval-weight"]
        best = {name: max(literal.weight(table[c], labels == name) for c in table) for name in set(labels)}
        assert score.per_class == pytest.approx(best)
        assert score.value == pytest.approx(np.mean([best[name] for name in labels]))


def test_interval_weight_of_a_distance_matrix_needs_a_layout():
    points, labels = np.arange(10.0)[:, None], np.arange(10) // 5
    data = gf.load(abs(points - points.T), kind="distances", label=labels)
    assert gf.score(data, points * [0, 1], ["interval-weight"])["interval-weight"].value == 1
    with pytest.raises(NotApplicableError, match="cuts along features"):
        gf.score(data, None, ["interval-weight"])
