"""The cosine distance."""

from glyphfold.api import Dataset, Distance, Metric
from glyphfold_plugins.metrics._angles import angular


def cosine(data: Dataset) -> Distance:
    """One minus the cosine of the angle between two rows. Categories become 0/1 columns."""
    return angular(data, centred=False)


PLUGIN = Metric("cosine", cosine)
