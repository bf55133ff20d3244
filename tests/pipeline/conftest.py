import numpy as np
import pandas as pd
import pytest

import glyphfold as gf


@pytest.fixture
def frame(inputs):
    return pd.read_csv(inputs / "trees.csv")


@pytest.fixture
def trees(frame):
    return gf.load(frame, label="species")


@pytest.fixture
def noise():
    def make(seed=0, rows=80, columns=200):
        rng = np.random.default_rng(seed)
        return gf.load(rng.standard_normal((rows, columns)), label=rng.integers(2, size=rows))

    return make
