import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_softmax, softmax

import glyphfold as gf
from glyphfold_plugins.embedders.parametric import objective


def votes(rows, classes, seed=0):
    rng = np.random.default_rng(seed)
    centres = 1.5 * rng.standard_normal((classes, 3))
    points = centres[rng.integers(classes, size=rows)] + rng.standard_normal((rows, 3))
    return softmax(points @ centres.T - (centres**2).sum(axis=1) / 2, axis=1)


def log_q(p, positions, centres):
    return log_softmax(np.log(p.mean(axis=0)) - ((positions[:, None] - centres) ** 2).sum(axis=2) / 2, axis=1)


def literal_objective(p, positions, centres):
    penalties = 1e-3 * (positions**2).sum() + 1e-4 * len(p) * (centres**2).sum()
    return penalties - (p * log_q(p, positions, centres)).sum()


def fitted(p, **options):
    layout = gf.embed(gf.load(p, kind="probabilities"), "parametric", **options)
    return layout, np.array(list(layout.centres.values()))


@pytest.mark.parametrize("dims", [2, 3])
def test_the_gradient_agrees_with_finite_differences(dims):
    p, centres = votes(40, 5), np.random.default_rng(1).standard_normal((5, dims))
    function = objective(p, np.full(40, 1 / 40), p.mean(axis=0), 1e-3, 1e-4)
    numeric = approx_fprime(centres.ravel(), lambda flat: function(flat.reshape(5, dims))[0], 1e-6)
    np.testing.assert_allclose(function(centres)[1].ravel(), numeric, atol=1e-4)


@pytest.mark.parametrize("dims", [2, 3])
def test_the_layout_is_a_minimum_of_the_literal_objective(dims):
    p = votes(40, 5)
    layout, centres = fitted(p, dims=dims)
    slopes = approx_fprime(
        np.vstack([layout.positions, centres]).ravel(),
        lambda flat: literal_objective(p, *np.split(flat.reshape(-1, dims), [40])),
        1e-7,
    )
    assert np.abs(slopes[: 40 * dims]).max() < 1e-4
    assert np.abs(slopes).max() < 1e-2


def test_a_sample_comes_within_a_percent_of_all_rows_and_says_so():
    p = votes(5000, 8)
    (rough, rough_centres), (exact, exact_centres) = fitted(p), fitted(p, exact=True)
    best = literal_objective(p, exact.positions, exact_centres)
    assert literal_objective(p, rough.positions, rough_centres) < 1.01 * best
    assert np.mean(log_q(p, rough.positions, rough_centres).argmax(axis=1) == p.argmax(axis=1)) > 0.95
    assert exact.exact and not rough.exact


def test_exact_zeros_give_finite_positions_and_named_centres(inputs):
    layout = gf.embed(gf.load(inputs / "forest-votes.csv", kind="probabilities", label="truth"), "parametric")
    assert np.isfinite(layout.positions).all()
    assert sorted(layout.centres) == ["ham", "news", "promo", "spam"]
    backwards = pd.read_csv(inputs / "forest-votes.csv").iloc[:, ::-1]
    np.testing.assert_allclose(layout.transform(backwards), layout.positions, atol=1e-9)


def test_two_classes_give_a_line_and_an_unused_class_gets_no_centre():
    layout, centres = fitted(np.pad(votes(100, 2), ((0, 0), (0, 1))))
    assert layout.positions.any(axis=0).tolist() == [True, False, False]
    assert len(centres) == 2


def test_probabilities_may_accompany_features():
    p = votes(100, 4)
    data = gf.load(np.random.default_rng(0).random((100, 2)), probabilities=p)
    layout = gf.embed(data, "parametric")
    centres = np.array(list(layout.centres.values()))
    assert np.mean(log_q(p, layout.positions, centres).argmax(axis=1) == p.argmax(axis=1)) > 0.95
