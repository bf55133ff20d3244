"""Continuity (Venna and Kaski, 2006)."""

from glyphfold.api import Criterion, Measurement, Pair
from glyphfold_plugins.criteria._neighbourhoods import K, rank_excess


def continuity(pair: Pair, *, k: K = 20) -> Measurement:
    """How far the rows that are neighbours in the data stay neighbours in the layout."""
    return rank_excess(pair, k, "in_layout")


PLUGIN = Criterion(
    "continuity", continuity, bounds=(0, 1), aspect="neighbourhoods", priority=50, uses=("ranks",)
)
