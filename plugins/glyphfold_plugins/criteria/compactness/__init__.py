"""Compactness of classes: Saidov, "Data Visualization and its Proof by Compactness Criterion", IJISA, 2017.

A row's *radius* is its distance to the nearest row of another class, its *enemy*, and its *ball* is the
rows strictly nearer than that. The row of a ball that is nearest to the enemy belongs to the *shell*. Rows
whose balls share a shell row are *related*, and chains of related rows make *groups*.
"""

from __future__ import annotations

from dataclasses import replace
from math import inf, isqrt
from typing import Annotated

import numpy as np

from glyphfold.api import Array, Criterion, Measurement, NotApplicableError, Pair, Space, stratified
from glyphfold_plugins.criteria.compactness import by_blocks, by_trees
from glyphfold_plugins.criteria.compactness.relation import Relation, TooManyTiesError, distinct

_EXACT_WORK = 1e11  # rows² × the cost of a distance that takes a few seconds
_SAMPLE_WORK = 2e9


def compactness(
    pair: Pair,
    *,
    metric: Annotated[
        str | None,
        "how to measure distance; by default zhuravlev in a layout, and the data's own in the data",
    ] = None,
) -> Measurement:
    """How far each class hangs together in one group, unbroken by rows of other classes (Saidov)."""
    if np.count_nonzero(np.bincount(pair.labels)) < 2:
        raise NotApplicableError("It needs rows of at least two classes.")
    space = pair.layout if pair.is_original and metric is None else pair.layout_under(metric or "zhuravlev")
    # Held-out rows give the interval, so a sample of them is as large as can be afforded.
    affordable, sampled = (
        max(by_blocks.AT_ONCE, isqrt(int(work / (space.cost + 30))))
        for work in (_EXACT_WORK, _SAMPLE_WORK if pair.share == 1 else _EXACT_WORK)
    )
    why = "there are too many for exact compactness under this metric in this many dimensions"
    try:
        if relation := _related(space, inf if pair.insists_on_exact else affordable):
            return _measured(relation, pair.labels, pair.classes)
        rows = stratified(pair.labels, min(affordable, sampled), pair.random(), rare=1)
        relation = _related(space.take(rows), len(rows))
    except TooManyTiesError:
        why = "too many of their distances are equal, or nearly so"
        rows = stratified(pair.labels, by_blocks.AT_ONCE // 2, pair.random(), rare=1)
        relation = _related(space.take(rows), inf)
    assert relation is not None
    note = f"From a stratified sample of {len(rows):,} of {len(pair):,} rows, since {why}."
    found = _measured(relation._replace(links=rows[relation.links]), pair.labels[rows], pair.classes)
    return replace(found, rows=rows, exact=False, note=note)


def _related(space: Space, affordable: float) -> Relation | None:
    """The relation among all rows; None if it would take blocks of more than `affordable` distinct rows."""
    kept, twins = distinct(space)
    count, limited = len(space) if kept is None else len(kept), affordable < inf
    if by_trees.suit(space, count, limited):
        relation = by_trees.relate(space, kept, limited)
    elif count <= affordable:
        relation = by_blocks.relate(space, kept, limited and count > by_blocks.AT_ONCE)
    else:
        return None
    return relation if kept is None else relation.with_twins(kept, twins)


def _measured(relation: Relation, labels: Array, classes: tuple[str, ...]) -> Measurement:
    sizes, group_sizes = np.bincount(labels), np.bincount(relation.group)
    share = group_sizes[relation.group] / sizes[labels]
    totals = np.bincount(labels, share)
    present = np.flatnonzero(group_sizes)
    numbers = np.empty(len(group_sizes), np.int64)  # the largest group is 0
    numbers[present[np.argsort(-group_sizes[present], kind="stable")]] = np.arange(len(present))
    return Measurement(
        float(share.mean()),
        share,
        per_class={classes[k]: float(totals[k] / sizes[k]) for k in np.flatnonzero(sizes)},
        per_row={"group": numbers[relation.group], "shell": relation.shell.astype(np.int8)},
        links=relation.links,
    )


PLUGIN = Criterion(
    "compactness",
    compactness,
    needs=("labels",),
    reads_labels=True,
    bounds=(0, 1),
    needs_layout=False,
    aspect="classes",
    priority=30,
    featured=True,
    thread_safe=True,
)
