"""The recall of nearest neighbours: Q_NX(k) of Lee and Verleysen (2009)."""

from glyphfold.api import Criterion, Measurement, Pair
from glyphfold_plugins.criteria._neighbourhoods import K, fitting, kept_in_words, kept_share


def recall(pair: Pair, *, k: K = 20) -> Measurement:
    """The share of each row's nearest rows that the layout keeps."""
    k, note = fitting(k, (len(pair) - 1) // 2)
    kept = kept_share(pair, k)
    return Measurement.of_rows(
        pair, kept, chance=k / (len(pair) - 1), note=note, in_words=kept_in_words(kept, k)
    )


PLUGIN = Criterion("recall", recall, bounds=(0, 1), aspect="neighbourhoods", priority=8, uses=("ranks",))
