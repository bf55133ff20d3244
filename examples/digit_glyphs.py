"""Handwritten digits as picture glyphs. Usage: python examples/digit_glyphs.py [PICTURE]"""

import sys

import numpy as np
from sklearn.datasets import load_digits

import glyphfold as gf

digits = load_digits()
ink_on_paper = (255 - digits.images * 255 / 16).astype(np.uint8)
data = gf.load(digits.data, label=digits.target, pictures=ink_on_paper)
study = gf.compare(data, ["tsne"], criteria=["trustworthiness", "knn-accuracy"], dims=2)
study.render(
    sys.argv[1] if sys.argv[1:] else "digits.png",
    size=(1200, 1200),
    scale=1.3,
    title="Handwritten digits",
)
