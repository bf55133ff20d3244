"""The Manhattan metric."""

from glyphfold.api import Dataset, Distance, Metric


def manhattan(data: Dataset) -> Distance:
    """The sum of the columns' differences, in their own units. Unequal categories differ by 1."""
    return Distance.of_columns(data, 1)


PLUGIN = Metric("manhattan", manhattan)
