"""The rows that a method is fitted on. The others are placed afterwards."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from glyphfold.dataset import Array, is_sparse
from glyphfold.pipeline.recipes import Recipe
from glyphfold.plugin.contract import Embedder
from glyphfold.space import Space
from glyphfold.space.sampling import stratified
from glyphfold.space.wild import refitted, wild_rows

_WILD_SHARE = 0.01


class Selection(NamedTuple):
    rows: Array
    """Positions in the space that they were chosen from, ascending."""
    space: Space
    """Those rows, with their labels only if the method reads them."""
    sampled: bool
    wild: Array
    """Positions of the rows that were left out because they hold a wild cell."""


def select(recipe: Recipe, space: Space, first_copy: Array | None) -> Selection:
    """Leave out what the method cannot use: unlabelled, repeated or wild rows, and those beyond its limit."""
    embedder, wild = recipe.embedder, _set_aside(recipe.embedder, space)
    rows = np.delete(np.arange(len(space)), wild)
    if embedder.reads_labels and embedder.place:
        rows = rows[space.labels[rows] >= 0]
    if embedder.distinct_rows and first_copy is not None and (np.diff(first_copy) <= 0).any():
        rows = rows[np.sort(np.unique(first_copy[rows], return_index=True)[1])]
    is_graph = space.source.pairwise and is_sparse(space.source.values)  # a sample would tear it apart
    limit = embedder.fit_rows if embedder.place and not is_graph else None
    if sampled := bool(limit and len(rows) > limit):
        strata = space.labels[rows] if embedder.reads_labels else np.zeros(len(rows), int)
        rows = rows[stratified(strata, limit or 0, np.random.default_rng(recipe.seed))]
    seen = space if len(rows) == len(space) else subset(space, rows, embedder)
    seen = refitted(seen) if len(wild) else seen
    labels = space.categories.take(rows) if embedder.reads_labels and space.categories else None
    return Selection(rows, seen.relabel(labels), sampled, wild)


def subset(space: Space, rows: Array, embedder: Embedder) -> Space:
    """Some rows, without labels. Methods that measure distances get one `Space`, and so share their work."""
    unlabelled = space.relabel(None)
    if not embedder.uses_metric:
        return unlabelled.take(rows)
    return space.shared(("subset", rows.tobytes()), lambda: unlabelled.take(rows))


def _set_aside(embedder: Embedder, space: Space) -> Array:
    """The rows with a wild cell, if they are few and the method reads the columns rather than distances."""
    none = np.empty(0, np.int64)
    if embedder.uses_metric or not embedder.place or "probabilities" in embedder.needs:
        return none
    wild = wild_rows(space)
    if not 0 < len(wild) <= max(1, _WILD_SHARE * len(space)):
        return none
    if embedder.reads_labels:  # where most of a class is extreme, that is what marks the class
        sizes = np.bincount(space.labels + 1)
        if (2 * np.bincount(space.labels[wild] + 1, minlength=len(sizes)) > sizes)[1:].any():
            return none
    return wild
