"""All that a plugin imports. It loads nothing heavier than NumPy."""

from glyphfold.dataset import Array, Categories, Column, Columns, Dataset, Matrix, dense, grouped, is_sparse
from glyphfold.errors import InputError, NotApplicableError
from glyphfold.plugin.contract import Criterion, Embedder, Embedding, Measurement, Metric, Model, Range
from glyphfold.plugin.hooks import hookimpl
from glyphfold.results import Explanation
from glyphfold.runtime.compiled import compiled
from glyphfold.runtime.memory import require_memory
from glyphfold.runtime.progress import stage
from glyphfold.runtime.threads import as_tasks, blocks, in_threads, one_blas_thread, shares
from glyphfold.space import (
    Curve,
    Distance,
    Neighbors,
    Pair,
    Ranks,
    Space,
    Sums,
    gradation_contributions,
    one_hot,
)
from glyphfold.space.sampling import stratified

__all__ = [
    "Array",
    "Categories",
    "Column",
    "Columns",
    "Criterion",
    "Curve",
    "Dataset",
    "Distance",
    "Embedder",
    "Embedding",
    "Explanation",
    "InputError",
    "Matrix",
    "Measurement",
    "Metric",
    "Model",
    "Neighbors",
    "NotApplicableError",
    "Pair",
    "Range",
    "Ranks",
    "Space",
    "Sums",
    "as_tasks",
    "blocks",
    "compiled",
    "dense",
    "gradation_contributions",
    "grouped",
    "hookimpl",
    "in_threads",
    "is_sparse",
    "one_blas_thread",
    "one_hot",
    "require_memory",
    "shares",
    "stage",
    "stratified",
]
