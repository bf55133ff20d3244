"""The Chebyshev metric."""

from math import inf

from glyphfold.api import Dataset, Distance, Metric


def chebyshev(data: Dataset) -> Distance:
    """The largest difference in any column, in its own units. Unequal categories differ by 1."""
    return Distance.of_columns(data, inf)


PLUGIN = Metric("chebyshev", chebyshev)
