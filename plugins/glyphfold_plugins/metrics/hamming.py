"""The Hamming metric."""

from glyphfold.api import Dataset, Distance, Metric


def hamming(data: Dataset) -> Distance:
    """The number of columns in which two rows differ."""
    return Distance(norm=1, nominal=len(data.columns))


PLUGIN = Metric("hamming", hamming)
