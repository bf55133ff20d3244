"""The built-in embedders."""

from glyphfold.api import Embedder, hookimpl
from glyphfold_plugins._folder import plugins_in


@hookimpl
def glyphfold_embedders() -> list[Embedder]:
    return plugins_in(__name__)
