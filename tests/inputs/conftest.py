import numpy as np
import pandas as pd
import pytest

from glyphfold.dataset import dense


@pytest.fixture
def trees(inputs):
    return pd.read_csv(inputs / "trees.csv")


@pytest.fixture
def written(tmp_path):
    """Save text, or lines of it, and return the path."""

    def write(content, name="table.csv", encoding="utf-8"):
        text = content if isinstance(content, str) else "\n".join(content) + "\n"
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def assert_same():
    """Two data sets have the same columns, values and classes."""

    def check(data, expected):
        assert data.columns == expected.columns
        np.testing.assert_allclose(dense(data.values), dense(expected.values), rtol=1e-12)
        assert (data.labels is None) == (expected.labels is None)
        if data.labels is not None:
            assert data.labels.names == expected.labels.names
            np.testing.assert_array_equal(data.labels.codes, expected.labels.codes)

    return check
