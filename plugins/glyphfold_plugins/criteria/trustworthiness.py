"""Trustworthiness (Venna and Kaski, 2006)."""

from glyphfold.api import Criterion, Measurement, Pair
from glyphfold_plugins.criteria._neighbourhoods import K, rank_excess


def trustworthiness(pair: Pair, *, k: K = 20) -> Measurement:
    """How far the rows that look like neighbours in the layout really are neighbours in the data."""
    return rank_excess(pair, k, "in_data")


PLUGIN = Criterion(
    "trustworthiness", trustworthiness, bounds=(0, 1), aspect="neighbourhoods", priority=10, uses=("ranks",)
)
