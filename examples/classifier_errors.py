"""Where a classifier errs. Usage: python examples/classifier_errors.py [PICTURE]

Parametric Embedding places each row among the centres of the classes that the classifier thought likely.
"""

import sys

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import glyphfold as gf

pixels, truth = load_digits(return_X_y=True)
alike = np.isin(truth, [1, 3, 5, 8, 9])
pixels, truth = pixels[alike], truth[alike]
classifier = LogisticRegression(C=0.1, max_iter=500)
probabilities = cross_val_predict(classifier, pixels / 16, truth, method="predict_proba")
data = gf.load(probabilities, kind="probabilities", label=truth)
study = gf.compare(data, ["parametric"], criteria=["trustworthiness"], dims=2)
path = sys.argv[1] if sys.argv[1:] else "errors.png"
study.render(path, size=(1200, 900), title="Where logistic regression misreads digits")
