"""Putting two studies of the same data together, so that neither loses a result."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace
from itertools import count

import numpy as np

from glyphfold.dataset import Dataset, Matrix, dense, is_sparse
from glyphfold.results import ORIGINAL, Layout, Results, Score
from glyphfold.results.names import write_spec
from glyphfold.runtime.threads import blocks


def merged(stored: Results, new: Results) -> Results:
    """Both studies' layouts and scores, on the stored study's reading of the data.

    A new layout whose name is taken by a different one is kept under a numbered name.
    """
    names = stored_names(stored, new)
    layouts = dict(stored.layouts)
    for name, layout in new.layouts.items():
        layouts[names[name]] = replace(layout, name=names[name])
    scores = {(score.layout, score.criterion): score for score in stored.scores}
    for score in new.scores:
        score = _against(replace(score, layout=names.get(score.layout, score.layout)), stored, new)
        old = scores.get((score.layout, score.criterion))
        if old is not None and old.options != score.options and not old.error:
            changed = {name: value for name, value in score.options.items() if old.options.get(name) != value}
            score = replace(score, criterion=write_spec(score.criterion, changed))
            old = scores.get((score.layout, score.criterion))
        if old is None or _worth(score) >= _worth(old):
            scores[score.layout, score.criterion] = score
    done = {*layouts, *(score.criterion for score in scores.values())}
    # What is only shown follows the newer reading. Probabilities stay: a stored layout may rest on them.
    shown = ["pictures", "row_names", "color_scale", "predictions"]
    shown += ["probabilities", "probability_names"] if stored.data.probabilities is None else []
    return Results(
        replace(
            stored.data,
            attributes={**stored.data.attributes, **new.data.attributes},
            **{field: value for field in shown if (value := getattr(new.data, field)) is not None},
        ),
        layouts,
        list(scores.values()),
        {name: why for name, why in (stored.left_out | new.left_out).items() if name not in done},
        {name: why for name, why in (stored.failures | new.failures).items() if name not in done},
        list(dict.fromkeys(stored.commands + new.commands)),
        stored.seed if stored.scores else new.seed,
    )


def difference(old: Dataset, new: Dataset) -> str:
    """Why studies of these two cannot be merged; nothing if they are the same data."""
    if old.kind != new.kind:
        return f"its kind is {old.kind}, not {new.kind}"
    if len(old) != len(new):
        return f"it has {len(old):,} rows, not {len(new):,}"
    if old.columns != new.columns:
        return "the columns differ"
    if not _same_values(old.values, new.values) or not np.array_equal(old.sample, new.sample):  # type: ignore[arg-type]
        return "the values or their order differ"
    a, b = old.labels, new.labels
    same = a is b if a is None or b is None else a.names == b.names and np.array_equal(a.codes, b.codes)
    return "" if same else "the labels differ"


def stored_names(stored: Results, new: Results) -> dict[str, str]:
    """The name that each new layout has, or gets, among the stored ones."""
    names: dict[str, str] = {}
    for name, layout in new.layouts.items():
        others = {n for n, old in stored.layouts.items() if n.startswith(name) and not _same(old, layout)}
        names[name] = free_name(name, others | (new.layouts.keys() - {name}) | set(names.values()))
    return names


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, or else the first of `name-2`, `name-3`… that is not taken."""
    return next(n for i in count(1) if (n := name if i == 1 else f"{name}-{i}") not in taken)


def _same(one: Layout, other: Layout) -> bool:
    a, b = one.positions, other.positions
    if one.method != other.method or a.shape != b.shape:
        return False
    slack = 1e-9 * float(np.abs(a[:10_000]).max(initial=0))
    parts = blocks(len(a), 1_000_000)
    return all(np.allclose(a[part], b[part], rtol=0, atol=slack) for part in parts)


def _same_values(a: Matrix, b: Matrix) -> bool:
    if a.shape != b.shape:
        return False
    if is_sparse(a) and is_sparse(b):
        unequal = (a != b).nonzero()
        return not len(unequal[0]) or bool(np.isnan(a[unequal]).all() and np.isnan(b[unequal]).all())
    pairs = ((dense(a[rows]), dense(b[rows])) for rows in blocks(a.shape[0], (1 << 18) // a.shape[1]))
    return all(np.array_equal(x, y) or np.array_equal(x, y, equal_nan=True) for x, y in pairs)


def _against(score: Score, stored: Results, new: Results) -> Score:
    """A score that was measured against another metric or feature space says so in its name."""
    changed = [
        f"{field}={getattr(new.data, field)}"
        for field in ("metric", "space")
        if getattr(new.data, field) != getattr(stored.data, field)
    ]
    if changed and score.layout == ORIGINAL:
        return replace(score, layout=f"{ORIGINAL}:{','.join(changed)}")
    if changed and not score.reads_labels:
        return replace(score, criterion=f"{score.criterion} ({', '.join(changed)})", aspect="other")
    return score


def _worth(score: Score) -> tuple[bool, ...]:
    return not score.error, score.held_out, score.exact
