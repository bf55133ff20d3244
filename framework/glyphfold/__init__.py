"""Glyphfold tells you which picture of your data to trust, and shows it."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glyphfold.dataset import Dataset
    from glyphfold.errors import GlyphfoldError
    from glyphfold.inputs import load
    from glyphfold.plugin.registry import criterion, embedder, metric
    from glyphfold.results import Layout, Score
    from glyphfold.study import Study, open
    from glyphfold.workflows.calls import compare, embed, score
    from glyphfold.workflows.estimator import Estimator
    from glyphfold.workflows.tuning import tune

# Imported on first use, so that the command line and plugins start without pandas or scikit-learn.
_HOMES = {
    "workflows.calls": ("compare", "embed", "score"),
    "dataset": ("Dataset",),
    "errors": ("GlyphfoldError",),
    "workflows.estimator": ("Estimator",),
    "workflows.tuning": ("tune",),
    "inputs": ("load",),
    "plugin.registry": ("criterion", "embedder", "metric"),
    "results": ("Layout", "Score"),
    "study": ("Study", "open"),
}

__all__ = [
    "Dataset",
    "Estimator",
    "GlyphfoldError",
    "Layout",
    "Score",
    "Study",
    "compare",
    "criterion",
    "embed",
    "embedder",
    "load",
    "metric",
    "open",
    "score",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("glyphfold")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"glyphfold.{module}"), name)
    raise AttributeError(f"module 'glyphfold' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
