"""Pearson's correlation of pairwise distances."""

from glyphfold.api import Array, Criterion, Measurement, Pair
from glyphfold_plugins.criteria._correlation import correlation, correlation_in_words


def pearson(pair: Pair) -> Measurement:
    """How well the layout's distances correlate with the data's."""
    sums, others = pair.sums(), len(pair) - 1

    def pooled(rows: Array) -> float:
        return float(correlation(others * len(rows), *(side[rows].sum() for side in sums)))

    return Measurement.of_rows(
        pair, correlation(others, *sums), figure=pooled, chance=0, in_words=correlation_in_words
    )


PLUGIN = Criterion("pearson", pearson, bounds=(-1, 1), aspect="distances", priority=35, uses=("sums",))
