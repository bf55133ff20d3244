"""What could make a comparison mislead, each as a sentence with its remedy.

Reports are for sharing, so a caution names columns and lines and never quotes a cell.
"""

from __future__ import annotations

from math import lgamma, log, sqrt

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset, Matrix, dense, grouped, is_sparse, rows_of
from glyphfold.errors import GlyphfoldError, listed
from glyphfold.pipeline.workspace import Workspace
from glyphfold.results.ranking import critical_value
from glyphfold.runtime.threads import blocks
from glyphfold.space import Space
from glyphfold.space.wild import wild_cells

_NAMED = 3
_MOST_COLUMNS = 2000
_MOST_CANDIDATES = 12
_MOST_CLASSES = 50

_GIVEN_AWAY = 0.98
_SCREENED_ROWS, _TESTED_ROWS, _FEWEST_IN_CLASS = 120, 2000, 5
_GROUP_ROWS = 5000
_DRIFT, _DRIFT_IN_RUNS, _IN_RUNS = 0.3, 0.5, 0.85
_PAIRS, _FEWEST_PAIRS = 256, 20
_MOST_DOMINANT = 4
_SHUFFLED_ROWS, _FEWEST_SHUFFLED, _SHUFFLES, _NEAREST = 400, 30, 3, 5


def cautions(workspace: Workspace) -> list[str]:
    """The cautions that apply to the data. An ordinary table has none."""
    found = []
    for check in (_telling_columns, _drift, _wild_cells, _dominant_columns, _unrelated_columns):
        try:
            found += check(workspace)
        except GlyphfoldError:  # a plugin's metric refused rows that were made up for the check
            continue
    return found


def _telling_columns(workspace: Workspace) -> list[str]:
    """Columns from which the label follows: through groups of rows, or outright."""
    data = workspace.data
    if data.labels is None or data.kind != "features" or np.count_nonzero(data.labels.counts) < 2:
        return []
    candidates = _candidates(workspace)
    groups = [] if data.groups else _group_columns(workspace, candidates)
    leaks = [
        name
        for column in candidates
        if (name := data.columns[column].name) not in groups and _gives_label_away(workspace, column)
    ]
    found = []
    if leaks:
        found.append(
            f"{_columns(leaks)} the label away, so the classes will part in any layout. "
            "If it was made from the label, leave it out with --ignore."
        )
    if groups:
        found.append(
            f"Column {listed(groups, _NAMED)} looks like a group, such as a patient: rows that share its "
            "value share a label, which can part the classes by itself. If it is one, name it with --group."
        )
    return found


def _columns(names: list[str]) -> str:
    return (
        f"Column {names[0]} alone gives" if len(names) == 1 else f"Columns {listed(names, _NAMED)} each give"
    )


def _balanced_sample(workspace: Workspace, size: int) -> Array:
    """Rows of the input, about as many of each class. Only one of each group and class is taken."""
    rows, labels, groups = workspace.order.rows, workspace.labels, workspace.data.groups
    if groups is not None:
        cells = groups.codes[rows].astype(np.int64) * (labels.max() + 2) + labels + 1
        kept = np.union1d(np.unique(cells, return_index=True)[1], np.flatnonzero(groups.codes[rows] < 0))
        rows, labels = rows[kept], labels[kept]
    classes = [own for own in grouped(labels + 1)[1:] if len(own) >= _FEWEST_IN_CLASS]
    classes = sorted(classes, key=lambda own: (-len(own), own[0]))[:_MOST_CLASSES]
    most = max(2 * _FEWEST_IN_CLASS, size // max(1, len(classes)))
    return rows[np.sort(np.concatenate([own[:most] for own in classes]))] if len(classes) > 1 else rows[:0]


def _candidates(workspace: Workspace) -> Array:
    """The columns worth testing. Of many, those along which the labels change least often."""
    data, width = workspace.data, len(workspace.data.columns)
    if width <= _MOST_CANDIDATES:
        return np.arange(width)
    rows = _balanced_sample(workspace, _SCREENED_ROWS)
    if not len(rows) or (width > _MOST_COLUMNS and is_sparse(data.values)):
        return rows[:0]
    assert data.labels is not None
    labels = data.labels.codes[rows][np.argsort(dense(rows_of(data.values, rows)), axis=0, kind="stable")]
    return np.sort(np.argsort((labels[1:] != labels[:-1]).sum(axis=0), kind="stable")[:_MOST_CANDIDATES])


def _gives_label_away(workspace: Workspace, column: int) -> bool:
    """Whether the column alone, with a gap as one more value, nearly always tells an unseen row's class."""
    data, rows = workspace.data, _balanced_sample(workspace, _TESTED_ROWS)
    if not len(rows):
        return False
    assert data.labels is not None
    _, labels, sizes = np.unique(data.labels.codes[rows], return_inverse=True, return_counts=True)
    # Among many columns and few rows, one parts the classes by chance.
    orders = lgamma(len(rows) + 1) - sum(lgamma(size + 1) for size in sizes)
    if log(len(data.columns)) + lgamma(len(sizes) + 1) - orders > log(0.01):
        return False
    values = np.nan_to_num(dense(data.values[rows[:, None], [column]]).ravel().astype(float), nan=np.inf)
    distinct, value = np.unique(values, return_inverse=True)
    votes = np.zeros((len(distinct), len(sizes)))
    np.add.at(votes, (value, labels), 1 / sizes[labels])
    # Each row is left out in turn. The rows of its own value vote, and the next two values on each side.
    tally = votes[value]
    tally[np.arange(len(rows)), labels] -= 1 / sizes[labels]
    if not data.columns[column].nominal:
        finite = np.minimum(distinct, 1e300)
        for step in (-2, -1, 1, 2):
            beside = np.clip(value + step, 0, len(distinct) - 1)
            weight = (beside == value + step) / (1 + np.abs(finite[beside] - finite[value]) / _unit(finite))
            tally += 0.1 * weight[:, None] * (votes / votes.sum(axis=1, keepdims=True) / sizes.max())[beside]
    right = (tally.argmax(axis=1) == labels) & (tally.max(axis=1) > 0)
    return bool((np.bincount(labels, right) / sizes).mean() >= _GIVEN_AWAY)


def _unit(ascending: Array) -> float:
    return float(np.median(np.diff(ascending))) if len(ascending) > 1 else 1.0


def _group_columns(workspace: Workspace, candidates: Array) -> list[str]:
    """The features and attributes whose repeated values each have one label."""
    from glyphfold.inputs import looks_like_group

    data, rows = workspace.data, workspace.order.rows[:_GROUP_ROWS]
    assert data.labels is not None
    features = range(len(data.columns)) if data.named and len(data.columns) <= 200 else candidates
    columns = {data.columns[j].name: data.values[:, j : j + 1] for j in features} | dict(data.attributes)
    labels, found = data.labels.codes[rows], []
    for name, cells in columns.items():
        # On a sample first, since most columns repeat no value, or repeat it across the classes.
        order = np.argsort(values := _as_numbers(cells, rows))
        repeats = (np.diff(values[order]) == 0) & (labels[order][1:] >= 0) & (labels[order][:-1] >= 0)
        alike = repeats.any() and (np.diff(labels[order])[repeats] == 0).mean() > 0.8
        if alike and looks_like_group(_as_numbers(cells, slice(None)), data.labels):
            found.append(name)
    return found


def _as_numbers(cells: Matrix | Categories, rows: Array | slice) -> Array:
    """Equal cells get equal numbers, and a gap gets NaN."""
    if isinstance(cells, Categories):
        return np.where(cells.codes[rows] < 0, np.nan, cells.codes[rows])
    if cells.dtype.kind == "f":
        return dense(cells[rows]).ravel().astype(float)
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(text, len(codes)) if text else np.nan for text in cells[rows].tolist()])


def _drift(workspace: Workspace) -> list[str]:
    """Consecutive rows of one class, and not of one group, that are far nearer than others of the class."""
    data = workspace.data
    if data.labels is None or workspace.whole.sample is not None:
        return []
    labels, rng = data.labels.codes, np.random.default_rng(0)
    alike = (labels[:-1] == labels[1:]) & (labels[1:] >= 0)
    if data.groups is not None:
        alike &= (data.groups.codes[:-1] != data.groups.codes[1:]) | (data.groups.codes[1:] < 0)
    if len(first := np.flatnonzero(alike)) < _FEWEST_PAIRS:
        return []
    first = rng.choice(first, min(len(first), _PAIRS), replace=False)
    space = workspace.space(workspace.spec)
    places = workspace.order.restored(np.arange(len(data)))
    distances = space.take(places[first]).distances(to=space.take(places[first + 1]))
    others = (labels[first, None] == labels[first]) & (np.abs(first[:, None] - first) > 1)
    # Where the classes come in long runs, less drift is enough to part them.
    limit = _DRIFT_IN_RUNS if alike.mean() > _IN_RUNS else _DRIFT
    if not others.any() or np.diag(distances).mean() >= limit * distances[others].mean():
        return []
    return [
        "Rows drift with their order in the file: each is much like the next, as in a time series, "
        "which can part the classes by itself. Name a column of runs or sessions with --group."
    ]


def _wild_cells(workspace: Workspace) -> list[str]:
    data, whole = workspace.data, workspace.whole
    rows, columns = wild_cells(data)
    if not len(rows):
        return []
    rows = rows if whole.sample is None else whole.sample[rows]
    first = np.unique(columns, return_index=True)[1]
    shown = np.concatenate([first, np.delete(np.arange(len(rows)), first)])[:_NAMED]
    places = ", ".join(f"{data.columns[columns[i]].name} on {whole.where(rows[i])}" for i in sorted(shown))
    if len(rows) == 1:
        return [f"A wild cell, far from the rest of its column: {places}. If it is a mistake, correct it."]
    more = f" and {len(rows) - _NAMED:,} more" if len(rows) > _NAMED else ""
    return [
        f"Wild cells, far from the rest of their column: {places}{more}. "
        "Correct or clear any that are mistakes or codes."
    ]


def _dominant_columns(workspace: Workspace) -> list[str]:
    """A column's share is that of the variance of the distances which goes with its own differences."""
    data, width = workspace.data, len(workspace.data.columns)
    plain = data.kind == "features" and data.space != "reduced" and not is_sparse(data.values)
    if not plain or not 3 <= width <= _MOST_COLUMNS:
        return []
    space, rows = workspace.space(workspace.spec), workspace.order.rows[: 2 * _PAIRS]
    if (count := len(rows) // 2) < _FEWEST_PAIRS:
        return []
    one, other = data.values[rows[:count]], data.values[rows[count : 2 * count]]
    # Pairs lie along the diagonals of blocks: one block, or small ones where distances are costly.
    runs = blocks(count, 4 if space.distance and space.distance.between else count)
    targets = [space.admit_values(other[run]) for run in runs]
    power = 2 if space.distance and space.distance.norm == 2 and not space.distance.squared else 1

    def distances(values: Array) -> Array:
        rows = space.admit_values(values)
        found = [np.diag(rows.distances(run, to)) for run, to in zip(runs, targets, strict=True)]
        return np.asarray(np.hstack(found) ** power)

    whole = distances(one)
    if not whole.std() > 1e-9 * whole.mean():
        return []
    columns = np.arange(width) if width <= 2 * _MOST_CANDIDATES else _widest(space, data, one)
    parts = [whole - distances(np.where(np.arange(width) == column, other, one)) for column in columns]
    shares = (np.array(parts) @ (whole - whole.mean())) / (count * whole.var())
    # Columns without names usually have one unit, and are meant to count as they are.
    few, most = (_MOST_DOMINANT, 0.75) if data.named else (2, 0.9)
    order = np.argsort(-shares)[: min(few, width // 3)]
    enough = np.flatnonzero(np.cumsum(shares[order]) >= most)
    if not len(enough):
        return []
    named = [f"{data.columns[columns[i]].name} ({min(shares[i], 1):.0%})" for i in order[: enough[0] + 1]]
    remedy = "To even them out, use --metric robust."
    if data.metric == "robust":
        remedy = "Leave out any that should not count so much with --ignore."
    make = "one makes" if len(named) == 1 else "a few make"
    return [f"Of {width:,} columns, {make} up most of the distances: {', '.join(named)}. {remedy}"]


def _widest(space: Space, data: Dataset, values: Array) -> Array:
    """Of many columns, those that most move a row when it takes their extreme values."""
    extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    if space.distance is None or space.distance.norm is None or space.points.shape[1] != values.shape[1]:
        return np.argsort(-np.nan_to_num(np.ptp(extremes, axis=0)))[:_MOST_CANDIDATES]
    spreads = np.empty(values.shape[1])
    numeric = np.delete(np.arange(len(spreads)), data.nominal)
    spreads[numeric] = space.admit_values(values).points[:, : len(numeric)].std(axis=0)
    spreads[data.nominal] = space.distance.mismatch
    return np.argsort(-spreads, kind="stable")[:_MOST_CANDIDATES]


def _unrelated_columns(workspace: Workspace) -> list[str]:
    """By the columns' ranks, rows lie no nearer together than once each column is shuffled by itself."""
    data, rows = workspace.data, workspace.order.rows[:_SHUFFLED_ROWS]
    if data.kind != "features" or not 2 <= len(data.columns) <= _MOST_COLUMNS or len(rows) < _FEWEST_SHUFFLED:
        return []
    columns = dense(rows_of(data.values, rows)).T
    ranks = np.array([np.searchsorted(np.sort(column), column) for column in columns], np.float32)
    if len(ranks := ranks[ranks.std(axis=1) > 0]) < 2:
        return []
    ranks = (ranks - ranks.mean(axis=1, keepdims=True)) / ranks.std(axis=1, keepdims=True)
    # Nearness misses a correlation where the rows take few values.
    if np.abs(np.triu(ranks @ ranks.T, 1)).max() / sqrt(len(rows)) > critical_value(0.005 / len(ranks) ** 2):
        return []
    rng = np.random.default_rng(0)
    shuffled = np.array([_nearness(rng.permuted(ranks, axis=1)) for _ in range(_SHUFFLES)])
    # As the columns keep their values, the mean varies by about half its standard error.
    if _nearness(ranks).mean() <= shuffled.mean() - 2 * shuffled.std() / sqrt(len(rows)):
        return []
    return [
        "The columns seem unrelated to each other, so clumps in a picture may mean nothing. "
        "Trust a clump only where single columns account for it: see glyphfold describe."
    ]


def _nearness(columns: Array) -> Array:
    """Each row's mean distance to its nearest rows."""
    distances = Space.of_positions(columns.T, None).distances()
    return np.asarray(np.sort(distances, axis=1)[:, 1 : _NEAREST + 1].mean(axis=1))
