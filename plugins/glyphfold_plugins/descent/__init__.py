"""The parts of `tsne`, `umap` and `fold`, from which a plugin can build a method of its own.

A method joins rows to their neighbours, weights those edges by affinities, and moves a start downhill
under attraction along the edges and repulsion between all rows. docs/plugins.md has an example.
"""

from glyphfold_plugins.descent.affinities import fuzzy_affinities, gaussian_affinities
from glyphfold_plugins.descent.attraction import Attraction
from glyphfold_plugins.descent.graph import MOST_ROWS, NeighborGraph
from glyphfold_plugins.descent.placing import place_by_attraction
from glyphfold_plugins.descent.repulsion import Repulsion, SampledRepulsion
from glyphfold_plugins.descent.start import classical_start, start_from
from glyphfold_plugins.descent.steps import adam, descend

__all__ = [
    "MOST_ROWS",
    "Attraction",
    "NeighborGraph",
    "Repulsion",
    "SampledRepulsion",
    "adam",
    "classical_start",
    "descend",
    "fuzzy_affinities",
    "gaussian_affinities",
    "place_by_attraction",
    "start_from",
]
