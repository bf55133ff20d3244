"""What nearest neighbours say about the shape of the data."""

from __future__ import annotations

import numpy as np

from glyphfold.space import Neighbors, Space

_MOST_DIMENSIONS = 100.0


def is_squared(space: Space) -> bool:
    """Whether distances grow with the square of differences, as cosine distances do."""
    return space.distance is not None and space.distance.squared


def lengths_of(space: Space, near: Neighbors) -> Neighbors:
    """The neighbours, with distances that grow in proportion to differences."""
    return near._replace(distances=np.sqrt(np.maximum(near.distances, 0))) if is_squared(space) else near


def intrinsic_dimension(near: Neighbors) -> float:
    """From how much farther a row's last neighbour lies than its middle one: 2^(1/dimension) times."""
    depth = near.distances.shape[1]
    middle, last = near.distances[:, (depth - 1) // 2], near.distances[:, -1]
    if not middle.any():
        return 1.0
    growth = np.median(np.log(last[middle > 0] / middle[middle > 0]))
    return float(np.clip(np.log(depth / ((depth + 1) // 2)) / max(growth, 1e-9), 1, _MOST_DIMENSIONS))
