"""Whether the data has what a plugin declares that it needs."""

from __future__ import annotations

import numpy as np

from glyphfold.dataset import Dataset
from glyphfold.errors import NotApplicableError
from glyphfold.plugin.contract import Descriptor


def check_needs(descriptor: Descriptor, data: Dataset) -> None:
    """Refuse a plugin that the data does not suit, with the reason."""
    labels, needs = data.labels, set(descriptor.needs)
    if "labels" in needs or getattr(descriptor, "reads_labels", False):
        if labels is None or np.count_nonzero(labels.counts) < 2:
            raise NotApplicableError("It needs a label with two classes or more.")
        if labels.counts.max() < 2:
            raise NotApplicableError("It needs classes, and no two rows have the same label.")
    if "features" in needs and data.pairwise:
        raise NotApplicableError("It needs features, and the data is a matrix of rows against rows.")
    if "probabilities" in needs and data.probabilities is None:
        raise NotApplicableError("It needs class probabilities.")
