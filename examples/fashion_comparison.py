"""Four layouts of Fashion-MNIST (Zalando Research), from Debian's package dataset-fashion-mnist.

Usage, in the repository's folder: python -m examples.fashion_comparison [PICTURE]
"""

import sys

import numpy as np
from benchmarks.inputs import fashion_50

import glyphfold as gf

GARMENTS = (
    "T-shirt",
    "trousers",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
)

rows, classes = fashion_50()
data = gf.load(rows, label=np.array(GARMENTS)[classes])
study = gf.compare(data, ["fold", "tsne", "umap", "metric-mds"], dims=2)
study.render(
    sys.argv[1] if sys.argv[1:] else "fashion.png", size=(1500, 1400), title="70,000 pictures of clothes"
)
