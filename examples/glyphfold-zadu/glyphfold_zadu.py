"""Two of ZADU's measures (Jeon and others, 2023) as criteria."""

from typing import Annotated, Any

from glyphfold.api import Criterion, Measurement, Pair, hookimpl

MOST_ROWS = 1000  # ZADU wants whole distance matrices


def kl_divergence(
    pair: Pair, *, sigma: Annotated[float, "The width of the density kernel."] = 0.1
) -> Measurement:
    """How much the density around each row differs between the data and the layout."""
    from zadu.measures import kl_divergence

    return _measured(pair, kl_divergence.measure, sigma=sigma)


def non_metric_stress(pair: Pair) -> Measurement:
    """How far the layout's distances are from any rising function of the data's."""
    from zadu.measures import non_metric_stress

    return _measured(pair, non_metric_stress.measure)


def _measured(pair: Pair, measure: Any, **options: float) -> Measurement:
    rows = slice(None if pair.insists_on_exact else MOST_ROWS)  # any run of rows is a fair sample
    in_data = pair.shared("zadu distances", lambda: pair.data.take(rows).distances())
    positions, matrices = pair.positions[rows], (in_data, pair.layout.take(rows).distances())
    (value,) = measure(in_data, positions, distance_matrices=matrices, **options).values()
    return Measurement(value, exact=len(positions) == len(pair))


@hookimpl
def glyphfold_criteria() -> list[Criterion]:
    return [
        Criterion("kl-divergence", kl_divergence, higher_is_better=False),
        Criterion("non-metric-stress", non_metric_stress, higher_is_better=False, aspect="distances"),
    ]
