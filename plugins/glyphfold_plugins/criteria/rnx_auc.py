"""The area under the R_NX curve (Lee, Peluffo-Ordóñez and Verleysen, 2015)."""

import numpy as np

from glyphfold.api import Criterion, Measurement, Pair


def rnx_auc(pair: Pair) -> Measurement:
    """How many neighbours are kept beyond chance, over every neighbourhood size, the small counting most."""
    curve = pair.curve()
    shown = np.column_stack([curve.k, curve.values.mean(axis=0)])
    return Measurement.of_rows(pair, curve.area, rows=curve.rows, chance=0, details={"curve": shown})


PLUGIN = Criterion("rnx-auc", rnx_auc, bounds=(-1, 1), aspect="neighbourhoods", priority=51, uses=("curve",))
