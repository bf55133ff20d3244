"""A million points, every one drawn. Usage: python examples/million_points.py [PICTURE]

The data is invented: eight noisy arcs of a trefoil knot, turned into twelve dimensions. PCA finds it again.
"""

import sys

import numpy as np

import glyphfold as gf

rng = np.random.default_rng(0)
turn = rng.uniform(0, 2 * np.pi, 1_000_000)
knot = np.column_stack(
    [np.sin(turn) + 2 * np.sin(2 * turn), np.cos(turn) - 2 * np.cos(2 * turn), -np.sin(3 * turn)]
)
knot += rng.normal(size=knot.shape) * (0.17 + 0.07 * np.cos(8 * turn + np.pi))[:, None]
rotation = np.linalg.qr(rng.normal(size=(12, 3)))[0]
data = gf.load(knot @ rotation.T, label=(turn * 4 / np.pi).astype(int) + 1)
study = gf.compare(data, ["pca"], criteria=["pearson"], dims=3)
study.render(sys.argv[1] if sys.argv[1:] else "million.png", size=(1200, 900), title="A million points")
