"""The correlation distance."""

from glyphfold.api import Dataset, Distance, Metric
from glyphfold_plugins.metrics._angles import angular


def correlation(data: Dataset) -> Distance:
    """One minus Pearson's correlation between two rows. Categories become 0/1 columns."""
    return angular(data, centred=True)


PLUGIN = Metric("correlation", correlation)
