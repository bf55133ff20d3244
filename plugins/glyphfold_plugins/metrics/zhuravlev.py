"""Zhuravlev's metric for mixed tables, as in Saidov (2017): Gower's distance times the number of features."""

from glyphfold.api import Dataset, Distance, Metric


def zhuravlev(data: Dataset) -> Distance:
    """The sum of each column's difference as a share of its range, plus 1 for each category that differs."""
    return Distance.of_columns(data, 1, by_range=True)


PLUGIN = Metric("zhuravlev", zhuravlev)
