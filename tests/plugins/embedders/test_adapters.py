"""t-SNE and UMAP, which other libraries compute."""

import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import glyphfold as gf


@pytest.mark.parametrize(("method", "library"), [("tsne", "openTSNE"), ("umap", "umap")])
def test_the_metric_drives_the_layout_and_the_seed_fixes_it(method, library):
    pytest.importorskip(library)
    rng = np.random.default_rng(0)
    labels = np.arange(150) % 3  # the classes differ in direction only, and lengths vary far more
    values = (np.eye(3, 5)[labels] + 1 + 0.02 * rng.standard_normal((150, 5))) * 10 ** rng.uniform(
        0, 9, (150, 1)
    )
    data = gf.load(values, metric="cosine")
    layout = gf.embed(data, method)
    nearest = np.argsort(cdist(layout.positions, layout.positions), axis=1)[:, 1:6]
    assert (labels[nearest] == labels[:, None]).all()
    assert np.array_equal(gf.embed(data, method).positions, layout.positions)
    np.testing.assert_allclose(layout.transform(values[:20]), layout.positions[:20], atol=1e-6)


@pytest.mark.parametrize(("method", "library"), [("tsne", "openTSNE"), ("umap", "umap")])
def test_a_missing_extra_gives_the_line_that_installs_it(monkeypatch, method, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ValueError, match=rf"pip install .*\[{method}\]"):
        gf.embed(gf.load(np.random.default_rng(0).random((20, 3))), method)
