"""Each row's nearest rows, with the rows renumbered so that neighbours lie near each other in memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from glyphfold.api import Array, Embedding, Neighbors, Space, require_memory
from glyphfold_plugins.embedders._graph import find_neighbors

MOST_ROWS = 2_000_000
"""A `fit_rows` at which a descent takes a few minutes and about 8 GB."""

_BYTES_AN_EDGE = 36  # the neighbours, and the affinities while they are made symmetric
_STRIP_ROWS = 32


@dataclass(frozen=True)
class NeighborGraph:
    """Affinities, `start` and the positions of a descent all have their rows in the graph's `order`."""

    neighbors: Neighbors
    """In the space's own order."""
    order: Array
    """The space's row that each row of the graph is."""
    start: Array
    notes: tuple[str, ...]

    @classmethod
    def of(cls, space: Space, k: int, start: Array) -> NeighborGraph:
        """Join each row to its `k` nearest, or to all where there are fewer. `start` is a rough layout."""
        most = min(k, len(space) - 1)
        what = f"A graph of {len(space):,} rows with {most:,} neighbours each"
        require_memory(
            _BYTES_AN_EDGE * len(space) * most, what, "Ask for fewer neighbours, or load a sample."
        )
        neighbors, notes = find_neighbors(space, k)
        # Strips across the start, each in order along its length, keep near rows in the same cache.
        ranks = np.argsort(np.argsort(start[:, 0]))
        order = np.lexsort((start[:, -1], ranks // (_STRIP_ROWS * int(len(start) ** 0.5))))
        return cls(neighbors, order, start[order], notes)

    def embedding(self, positions: Array, notes: tuple[str, ...] = ()) -> Embedding:
        """A descent's result in the space's order, with the model that `place_by_attraction` takes."""
        restored = np.empty_like(positions)
        restored[self.order] = positions
        model = {"anchors": restored}
        return Embedding(restored, model, self.neighbors.exact, (*self.notes, *notes), axes=())
