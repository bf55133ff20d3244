import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import glyphfold as gf


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "method", ["pca", "linear", "nonlinear", "isomap", "laplacian", "kernel", "kernel-pca", "mds", "lda"]
)
def test_embedder_passes_check_estimator(method):
    results = check_estimator(gf.Estimator(method), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_a_mixed_table_goes_through_a_pipeline(inputs):
    frame = pd.read_csv(inputs / "trees.csv")
    pipeline = make_pipeline(gf.Estimator("nonlinear"), LogisticRegression(C=100))
    assert cross_val_score(pipeline, frame.drop(columns="species"), frame["species"], cv=3).mean() > 0.8


def test_parametric_follows_a_classifiers_probabilities():
    probabilities = np.random.default_rng(0).dirichlet(np.ones(4), 50)
    estimator = gf.Estimator("parametric", kind="probabilities")
    assert estimator.fit_transform(probabilities) == pytest.approx(
        estimator.transform(probabilities), abs=1e-4
    )


@pytest.mark.parametrize("method", ["pca", "isomap"])
def test_pandas_output_in_a_pipeline_changes_no_position(method):
    values = np.random.default_rng(0).standard_normal((80, 4)) * [9, 3, 1, 1]
    plain, framed = (make_pipeline(SimpleImputer(), gf.Estimator(method)) for _ in range(2))
    framed.set_output(transform="pandas")
    assert np.array_equal(plain.fit_transform(values), framed.fit_transform(values))
    assert np.array_equal(plain.transform(values[:5]), framed.transform(values[:5]))


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_a_random_state_gives_the_seed(generator):
    values = np.random.default_rng(0).standard_normal((20, 4))
    seeds = [gf.Estimator(random_state=generator(seed)).fit(values).layout_.seed for seed in (1, 1, 2)]
    assert seeds[0] == seeds[1] != seeds[2]
