"""Putting two studies of the same data together, so that neither loses a result."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import replace
from itertools import count

import numpy as np

from glyphfold.dataset import Categories, Dataset, Matrix, dense, is_sparse
from glyphfold.results import ORIGINAL, Layout, Results, Score
from glyphfold.results.names import parse_spec, write_spec
from glyphfold.runtime.threads import blocks


def merged(stored: Results, new: Results) -> Results:
    """Both studies' layouts and scores, on the stored study's reading of the data.

    A new layout whose name is taken by a different one is kept under a numbered name.
    """
    names = stored_names(stored, new)
    layouts = dict(stored.layouts)
    for name, layout in new.layouts.items():
        gradations = {**_other_orders(stored.data, new.data), **layout.gradations}
        layouts[names[name]] = replace(layout, name=names[name], gradations=gradations)
    data = _merged_data(stored.data, new.data)
    kept = [_by_groups(score, stored.data, data) for score in stored.scores]
    scores = {(score.layout, score.criterion): score for score in kept}
    for score in new.scores:
        score = replace(score, layout=names.get(score.layout, score.layout))
        score = _by_groups(_by_metric(score, new.data, data), new.data, data)
        score = _by_options(score, kept)
        old = scores.get((score.layout, score.criterion))
        if old is None or _worth(score) >= _worth(old):
            scores[score.layout, score.criterion] = score
    done = {*layouts, *(score.criterion for score in scores.values())}
    grouped_alike = [study for study in (stored, new) if _same_categories(study.data.groups, data.groups)]
    return Results(
        data,
        layouts,
        list(scores.values()),
        left_out={name: why for name, why in (stored.left_out | new.left_out).items() if name not in done},
        failures={name: why for name, why in (stored.failures | new.failures).items() if name not in done},
        commands=list(dict.fromkeys(stored.commands + new.commands)),
        seed=stored.seed if stored.scores else new.seed,
        cautions=list(dict.fromkeys(caution for study in grouped_alike for caution in study.cautions)),
        winner=stored.winner if new.winner is None else names.get(new.winner, new.winner),
        trials=list({repr(trial): trial for trial in stored.trials + new.trials}.values()),
    )


def sharing_values(stored: Results, data: Dataset) -> Results:
    """A study of the same data as `data`, without a second copy of the values in memory."""
    ours, theirs = stored.data.values, data.values
    alike = is_sparse(ours) == is_sparse(theirs) and ours.dtype == theirs.dtype
    alike = alike and stored.data.columns == data.columns
    return replace(stored, data=replace(stored.data, values=theirs)) if alike else stored


def difference(old: Dataset, new: Dataset) -> str:
    """Why studies of these two cannot be merged; nothing if they are the same data."""
    if old.kind != new.kind:
        return f"its kind is {old.kind}, not {new.kind}"
    if len(old) != len(new):
        return f"it has {len(old):,} rows, not {len(new):,}"
    new = with_gradations(new, _other_orders(new, old))
    if old.columns != new.columns:
        return "the columns differ"
    if not _same_values(old.values, new.values) or not np.array_equal(old.sample, new.sample):  # type: ignore[arg-type]
        return "the values or their order differ"
    return "" if _same_categories(old.labels, new.labels) else "the labels differ"


def with_gradations(data: Dataset, orders: Mapping[str, tuple[str, ...]]) -> Dataset:
    """The same data, with the categories of the named columns listed in the given orders."""
    if not orders:
        return data
    values, columns = dense(data.values).copy(), list(data.columns)
    for index, column in enumerate(data.columns):
        if column.gradations is not None and (order := orders.get(column.name)):
            place = {name: code for code, name in enumerate(order)}
            codes = np.array([*(place[name] for name in column.gradations), np.nan])
            values[:, index] = codes[np.nan_to_num(values[:, index], nan=-1).astype(np.intp)]
            columns[index] = replace(column, gradations=order)
    return replace(data, values=values, columns=tuple(columns))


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


def _merged_data(old: Dataset, new: Dataset) -> Dataset:
    """The stored reading, on which the stored layouts rest, with the newer of whatever is only shown."""
    newer = ["pictures", "row_names", "color_scale", "groups", "lines", "anndata_key"]
    newer += ["probabilities", "probability_names"] if old.probabilities is None else []
    newer += ["extra_values", "extra_names"] if new.extra_values is not None else []
    changes = {field: value for field in newer if (value := getattr(new, field)) is not None}
    if old.labels and new.labels and new.labels.colors:
        changes["labels"] = _recoded(new.labels, old.labels.names)
    if new.predictions is not None:
        changes["predictions"] = _recoded(new.predictions, old.labels.names if old.labels else ())
    return replace(old, attributes={**old.attributes, **new.attributes}, **changes)


def _other_orders(one: Dataset, other: Dataset) -> dict[str, tuple[str, ...]]:
    """The gradations of each column of `other` that has the same categories as in `one`, in another order."""
    pairs = ((a.gradations, b.gradations, b.name) for a, b in zip(one.columns, other.columns, strict=False))
    return {name: b for a, b, name in pairs if a and b and a != b and sorted(a) == sorted(b)}


def _recoded(categories: Categories, first: tuple[str, ...]) -> Categories:
    """The same categories, with the names in `first` at the front and in that order."""
    if categories.names[: len(first)] == first:
        return categories
    place = {name: code for code, name in enumerate(dict.fromkeys(first + categories.names))}
    codes = np.array([*(place[name] for name in categories.names), -1], np.int32)[categories.codes]
    colors = dict(zip(categories.names, categories.colors, strict=False))
    all_colors = tuple(colors[name] for name in place) if len(colors) == len(place) else ()
    return replace(categories, codes=codes, names=tuple(place), colors=all_colors)


def _same_categories(one: Categories | None, other: Categories | None) -> bool:
    """Whether each row has the same category, in whatever order the categories are listed."""
    if one is None or other is None:
        return one is other
    return np.array_equal(one.codes, _recoded(other, one.names).codes)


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


def _by_metric(score: Score, measured_on: Dataset, data: Dataset) -> Score:
    """A score that was measured against another metric or feature space says so in its name."""
    changed = [
        f"{field}={getattr(measured_on, field)}"
        for field in ("metric", "space")
        if getattr(measured_on, field) != getattr(data, field)
    ]
    if changed and score.layout == ORIGINAL:
        return replace(score, layout=f"{ORIGINAL}:{','.join(changed)}")
    if changed and not score.reads_labels:
        return replace(score, criterion=f"{score.criterion} ({', '.join(changed)})", aspect="other")
    return score


def _by_options(score: Score, stored: list[Score]) -> Score:
    """Scores of one name are ranked together, so options that differ from the stored ones' are named."""
    usual = next((old.options for old in stored if old.criterion == score.criterion and not old.error), {})
    changed = {name: value for name, value in score.options.items() if usual.get(name, value) != value}
    if not changed:
        return score
    spec, bracket, rest = score.criterion.partition(" (")
    name, given = parse_spec(spec)
    return replace(score, criterion=write_spec(name, given | changed) + bracket + rest)


def _by_groups(score: Score, measured_on: Dataset, data: Dataset) -> Score:
    """A score whose splits or shuffles did not follow the study's groups says so, and is no longer ranked."""
    if not (score.reads_labels or score.held_out) or _same_categories(measured_on.groups, data.groups):
        return score
    group = measured_on.groups.name if measured_on.groups else "none"
    return replace(score, criterion=f"{score.criterion} (group={group})", aspect="other", ranked=False)


def _worth(score: Score) -> tuple[bool, ...]:
    return not score.error, score.held_out, score.exact
