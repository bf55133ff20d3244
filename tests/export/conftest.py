import numpy as np
import pytest

from glyphfold.dataset import Categories, Column, Dataset
from glyphfold.results import Layout, Results, Score


@pytest.fixture
def results():
    """Six rows with awkward names, pictures and predictions, in a flat layout and a better solid one."""
    rng = np.random.default_rng(0)
    classes = ("=1+1", "oak #2")
    data = Dataset(
        rng.random((6, 1)),
        (Column("height"),),
        labels=Categories("species", np.array([0, 0, 1, 1, 1, -1]), classes),
        predictions=Categories("predicted", np.array([0, 1, 1, 1, 0, 0]), classes),
        row_names=np.array(["a\neval bgcolor 1", "$HOME", 'say "é"', "-size 9", "back\\", ""], dtype=object),
        attributes={"row": np.array([1.5, np.nan, -3, 4, 5, 6])},
        pictures=rng.integers(1, 256, (6, 6, 2), dtype=np.uint8),
    )
    layouts = {"flat": Layout("flat", rng.random((6, 2))), "iso:k=5": Layout("iso:k=5", rng.random((6, 3)))}
    details = {"group": np.arange(6) // 2, "shell": np.arange(6) % 2, "links": np.array([[0, 1], [2, 4]])}
    scores = [
        Score("iso:k=5", "compactness", 0.9, details=details, aspect="classes"),
        Score("iso:k=5", "lcmc", 0.9, per_point=np.array([1, np.nan, 0, 0, 0, 0.5])),
    ]
    return Results(data, layouts, scores)
