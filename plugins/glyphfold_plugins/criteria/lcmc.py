"""The local continuity meta-criterion (Chen and Buja, 2009)."""

from glyphfold.api import Criterion, Measurement, Pair
from glyphfold_plugins.criteria._neighbourhoods import K, fitting, kept_in_words, kept_share


def lcmc(pair: Pair, *, k: K = 20) -> Measurement:
    """The share of each row's neighbours that the layout keeps, less the share that chance would."""
    k, note = fitting(k, len(pair) - 2)
    kept = kept_share(pair, k)
    return Measurement.of_rows(
        pair, kept - k / (len(pair) - 1), chance=0, note=note, in_words=kept_in_words(kept, k)
    )


PLUGIN = Criterion("lcmc", lcmc, bounds=(-1, 1), aspect="neighbourhoods", priority=53, uses=("ranks",))
