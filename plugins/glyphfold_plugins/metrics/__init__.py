"""The built-in metrics."""

from glyphfold.api import Metric, hookimpl
from glyphfold_plugins._folder import plugins_in


@hookimpl
def glyphfold_metrics() -> list[Metric]:
    return plugins_in(__name__)
