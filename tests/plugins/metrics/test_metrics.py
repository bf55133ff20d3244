import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, jaccard

import glyphfold as gf
from glyphfold.pipeline.metrics import named_metric
from glyphfold.space import Space

PEERS = {
    "euclidean": "euclidean",
    "manhattan": "cityblock",
    "chebyshev": "chebyshev",
    "cosine": "cosine",
    "correlation": "correlation",
    "hamming": lambda a, b: (a != b).sum(),
    "jensen-shannon": "jensenshannon",
    "bray-curtis": "braycurtis",
    "jaccard": lambda a, b: jaccard(a != 0, b != 0),
}


def distances(data, metric):
    return Space.fitted(gf.load(data), None, named_metric(metric)).distances()


@pytest.mark.parametrize("metric", PEERS)
@pytest.mark.parametrize("form", [np.asarray, np.float32, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("columns", [3, 37, 2100])
def test_metric_agrees_with_scipy(metric, form, columns):
    values = np.random.default_rng(0).poisson(0.8, (40, columns)).astype(float)
    values[:, 0] += values.max(axis=1) + 1
    expected = np.nan_to_num(cdist(values, values, PEERS[metric]))
    assert distances(form(values), metric) == pytest.approx(expected, abs=1e-7)


def test_zhuravlev_adds_shares_of_ranges_and_unequal_categories():
    frame = pd.DataFrame(
        {"a": [0.0, 5.0, 10.0, 0.0], "hue": list("rgbg"), "same": 7.0, "b": [1.5, 1.5, 3.5, 2.0]}
    )
    assert distances(frame, "zhuravlev")[0] == pytest.approx([0, 1.5, 3, 1.25])


@pytest.mark.parametrize(("metric", "expected"), [("euclidean", 1.25), ("manhattan", 1.75), ("chebyshev", 1)])
def test_unequal_categories_differ_by_one(metric, expected):
    frame = pd.DataFrame({"hue": list("bgrr"), "a": [0.0, 0.5, 0.75, 0.1]})
    assert distances(frame, metric)[0, 2] == pytest.approx(expected)


def literal_robust(values, nominal=()):
    total = np.zeros((len(values), len(values)))
    for j, x in enumerate(values.T):
        lo, hi = np.quantile(x, [0.05, 0.95])
        if j in nominal or len(set(x)) <= 2:
            total += 1.5 * (x[:, None] != x)
            continue
        s = (hi - lo) / 4
        if s:
            x = np.array([hi + s * np.log(1 + (v - hi) / s) if v > hi else v for v in x])
            x = np.array([lo - s * np.log(1 + (lo - v) / s) if v < lo else v for v in x])
        total += np.abs(x[:, None] - x) / (x.std() if s else np.ptp(x))
    return total


def awkward_columns(rng, rows=120):
    rare = np.where(np.arange(rows) < 3, np.arange(rows) + 2.0, 0)
    half_empty = rng.standard_normal(rows) * (rng.random(rows) < 0.5)
    mistyped = np.r_[1e9, rng.standard_normal(rows - 1)]
    two_valued = [3.0 + 4 * (rng.random(rows) < 0.5), 7.0 * (rare > 0)]
    return np.column_stack([rng.lognormal(0, 2, rows), mistyped, rare, half_empty, 0 * rare, *two_valued])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_robust_agrees_with_its_definition(form):
    values = awkward_columns(np.random.default_rng(0))
    assert distances(form(values), "robust") == pytest.approx(literal_robust(values), abs=1e-9)


@pytest.mark.parametrize("categories", [1, 6])
def test_under_robust_unequal_categories_differ_by_one_and_a_half(categories):
    rng = np.random.default_rng(1)
    codes, values = rng.integers(0, 3, (120, categories)), awkward_columns(rng)[:, :2] + 1.7e9
    frame = (
        pd.DataFrame(np.array(["red", "green", "blue"])[codes])
        .add_prefix("hue")
        .assign(a=values[:, 0], b=values[:, 1])
    )
    expected = literal_robust(np.column_stack([codes, values - 1.7e9]), range(categories))
    assert distances(frame, "robust") == pytest.approx(expected, abs=1e-5)


def test_far_clusters_and_offsets_cost_no_digits():
    values = np.random.default_rng(0).standard_normal((60, 8)) + 1.7e9
    values[30:] += 1e7
    values[1] = values[0]
    assert distances(values, "euclidean") == pytest.approx(cdist(values, values), rel=1e-7, abs=0)


def test_a_row_of_zeros_has_cosine_distance_one():
    assert distances(np.array([[0.0, 0], [1, 2], [0, 0], [2, 4]]), "cosine")[0] == pytest.approx([0, 1, 0, 1])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_bray_curtis_agrees_with_scipy_on_negative_values(form):
    values = np.random.default_rng(0).standard_normal((20, 5))
    assert distances(form(values), "bray-curtis") == pytest.approx(cdist(values, values, "braycurtis"))


@pytest.mark.parametrize("metric", ["bray-curtis", "jaccard"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_an_empty_row_is_at_one_from_others_and_at_zero_from_its_like(metric, form):
    assert list(distances(form(np.array([[0.0, 0], [1, 2], [0, 0], [0, 4]])), metric)[0]) == [0, 1, 0, 1]


def test_jensen_shannon_refuses_negative_values():
    with pytest.raises(gf.GlyphfoldError, match="negative"):
        distances(np.array([[1.0, -1], [1, 2], [3, 4]]), "jensen-shannon")
