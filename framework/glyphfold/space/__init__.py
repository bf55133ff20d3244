"""Rows with their distances, neighbours and ranks: computed once, and shared by all who ask."""

from glyphfold.space.distance import Distance
from glyphfold.space.features import gradation_contributions, one_hot
from glyphfold.space.neighbors import Neighbors
from glyphfold.space.pair import Pair, ScoringCache
from glyphfold.space.space import Space
from glyphfold.space.sweep import Curve, Ranks, Sums

__all__ = [
    "Curve",
    "Distance",
    "Neighbors",
    "Pair",
    "Ranks",
    "ScoringCache",
    "Space",
    "Sums",
    "gradation_contributions",
    "one_hot",
]
