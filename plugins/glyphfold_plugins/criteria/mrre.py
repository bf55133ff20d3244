"""The mean relative rank errors (Lee and Verleysen, 2007), false and missing, averaged."""

import numpy as np

from glyphfold.api import Criterion, Measurement, Pair
from glyphfold_plugins.criteria._neighbourhoods import K, fitting


def mrre(pair: Pair, *, k: K = 20) -> Measurement:
    """How well the order of each row's neighbours is kept, the nearest counting most."""
    size = len(pair)
    k, note = fitting(k, size - 1)
    places = np.arange(1, k + 1)
    worst = (np.abs(size - 2 * places + 1) / places).sum()
    errors = sum((np.abs(ranks - places) / places).sum(axis=1) for ranks in pair.ranks(k)) / 2
    by_chance = (places * (places - 1) + (size - places) * (size - places - 1)) / (2 * (size - 1)) / places
    return Measurement.of_rows(
        pair, np.asarray(1 - errors / worst), chance=1 - by_chance.sum() / worst, note=note
    )


PLUGIN = Criterion("mrre", mrre, bounds=(0, 1), aspect="neighbourhoods", priority=52, uses=("ranks",))
