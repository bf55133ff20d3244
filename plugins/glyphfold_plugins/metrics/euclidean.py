"""The Euclidean metric."""

from glyphfold.api import Dataset, Distance, Metric


def euclidean(data: Dataset) -> Distance:
    """The straight-line distance, in the columns' own units. Unequal categories differ by 1."""
    return Distance.of_columns(data, 2)


PLUGIN = Metric("euclidean", euclidean)
