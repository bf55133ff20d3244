"""The built-in criteria."""

from glyphfold.api import Criterion, hookimpl
from glyphfold_plugins._folder import plugins_in


@hookimpl
def glyphfold_criteria() -> list[Criterion]:
    return plugins_in(__name__)
