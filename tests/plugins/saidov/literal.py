"""Slow, literal forms of Saidov's formulas, and awkward tables to try them on."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd


def awkward(seed, classes=2, most_rows=40, most_columns=5, nominal=True):
    """Ties, repeated rows, a row repeated under another label, a constant column and a class of one."""
    rng = np.random.default_rng(seed)
    rows, width = rng.integers(8, most_rows), rng.integers(1, most_columns + 1)
    labels = rng.integers(classes, size=rows)
    if seed % 5 == 0:
        labels[labels == 0] = 1
    labels[:classes] = np.arange(classes)
    levels = rng.choice([2, 3, 7, 1000], width)
    shift = rng.integers(3, size=(classes, width)) * (levels // 3)
    table = pd.DataFrame(rng.integers(levels, size=(rows, width)) + shift[labels]).add_prefix("q")
    for name in ("n0", "n1")[: rng.integers(3) * nominal]:
        table[name] = np.array(list("abcd"))[rng.integers(rng.integers(2, 4), size=rows) + (labels > 0)]
    if seed % 2:
        table["constant"] = 4
    table.iloc[:2, 0] = [0, 1]
    table = table.iloc[[*range(rows), 2, 3, 3, 4]].reset_index(drop=True)
    return table, np.array([f"class {k}" for k in [*labels, *labels[[2, 3, 3]], max(1, labels[4] - 1)]])


def is_nominal(column):
    return not pd.api.types.is_numeric_dtype(column)


def larger_class(labels):
    return labels == min(set(labels), key=lambda name: (-(labels == name).sum(), name))


def interval(values, first):
    """A quantitative feature's weight and cut."""
    n = [int(first.sum()), int((~first).sum())]
    best, best_cut = 0, values.min()
    for cut in np.unique(values)[:-1]:
        u = [[int((part & side).sum()) for side in (first, ~first)] for part in (values <= cut, values > cut)]
        cells = list(product((0, 1), repeat=2))
        alike = Fraction(sum(u[d][i] * (u[d][i] - 1) for d, i in cells), sum(m * (m - 1) for m in n))
        apart = Fraction(sum(u[d][i] * (n[1 - i] - u[d][1 - i]) for d, i in cells), 2 * n[0] * n[1])
        if alike * apart > best:
            best, best_cut = alike * apart, cut
    return float(best), best_cut


def normalised(values, first):
    weight, cut = interval(values, first)
    return weight * (values - cut) / (np.ptp(values) or 1)


def contributions(values, first):
    """A nominal feature's weight, and the contribution of each row's gradation."""
    gradations, n = sorted(set(values)), [first.sum(), (~first).sum()]
    g = [{t: (values[side] == t).sum() for t in gradations} for side in (first, ~first)]
    apart = 1 - sum(g[0][t] * g[1][t] for t in gradations) / (n[0] * n[1])
    present = [sum(count > 0 for count in counts.values()) for counts in g]
    most = sum(
        (m - k + 1) * (m - k) if len(gradations) > 2 else m * (m - 1) for m, k in zip(n, present, strict=True)
    )
    weight = apart * sum(c * (c - 1) for counts in g for c in counts.values()) / most if most else 0
    return weight, np.array([weight * (g[0][t] / n[0] - g[1][t] / n[1]) for t in values])


def weight(column, first):
    return (contributions if is_nominal(column) else interval)(column.to_numpy(), first)[0]


def estimates(table, first):
    """The generalized estimate under every choice of signs, and under those of the class means."""
    columns = [table[name] for name in table]
    base = sum(contributions(c.to_numpy(), first)[1] for c in columns if is_nominal(c))
    terms = np.array([normalised(c.to_numpy(), first) for c in columns if not is_nominal(c)])
    by_means = np.where(terms[:, first].mean(axis=1) < terms[:, ~first].mean(axis=1) - 1e-12, -1, 1)
    return [base + np.array(t) @ terms for t in product((1, -1), repeat=len(terms))], base + by_means @ terms


def margin(values, first):
    return values[first].min() - values[~first].max()


def _merged(one, other, first):
    """The weight, margin and values of a pair's best candidate."""
    (_, x, x_nominal), (_, y, y_nominal) = one, other
    u, v = (x if x_nominal else normalised(x, first)), (y if y_nominal else normalised(y, first))
    both, mixed = normalised((x * y).round(13), first), x_nominal or y_nominal
    candidates = [
        eta * (s * u + t * v) + (1 - eta) * r * both
        for eta in ([1] if mixed else np.arange(11) / 10)
        for s, t, r in product((1, -1)[: 2 - x_nominal], (1, -1)[: 2 - y_nominal], (1, -1))
    ]
    scored = [(margin(b, first) / np.ptp(b), b) for b in candidates if np.ptp(b) > 1e-12]
    if not scored:
        return 0, 0, None
    widest = max(found for found, _ in scored)
    found, b = next(item for item in scored if item[0] >= widest - 1e-12)
    return interval(b.round(12), first)[0], found, b


def latents(table, first):
    """Each latent feature's weight and values, strongest first. Ties go to the earlier column."""
    remaining = []
    for column in (table[name] for name in table):
        values = column.to_numpy()
        if is_nominal(column):
            remaining.append((*contributions(values, first), True))
        else:
            remaining.append((weight(column, first), (values - values.min()) / (np.ptp(values) or 1), False))
    remaining, finished, last = [feature for feature in remaining if feature[0]], [], None
    while True:
        pairs = [
            (*_merged(remaining[i], remaining[j], first), i, j)
            for i, j in combinations(range(len(remaining)), 2)
        ]
        pairs = [p for p in pairs if p[0] >= max(remaining[p[3]][0], remaining[p[4]][0])]
        z, found, b, i, j = max(pairs, key=lambda p: (p[0], round(p[1], 11)), default=(0, 0, None, 0, 0))
        if z and (last is None or z > last[0] or (z == last[0] and found > last[1] + 1e-12)):
            remaining[i], last = (z, b, False), (z, found, i)
            del remaining[j]
        elif last:
            finished.append(remaining.pop(last[2]))
            last = None
        else:
            return sorted((feature[:2] for feature in finished + remaining), key=lambda feature: -feature[0])


def whole_distances(table, metric):
    """For a table of integers, whole numbers that are ordered as the distances are: no rounding enters."""
    spans = {name: int(np.ptp(table[name])) or 1 for name in table if not is_nominal(table[name])}
    unit = int(np.lcm.reduce(list(spans.values()))) if metric == "zhuravlev" else 1
    gaps = []
    for name in table:
        values = table[name].to_numpy()
        if name in spans:
            gaps.append(abs(values[:, None] - values) * (unit // spans[name] if metric == "zhuravlev" else 1))
        else:
            gaps.append((values[:, None] != values) * unit)
    return (
        np.max(gaps, axis=0)
        if metric == "chebyshev"
        else sum(g ** (1 + (metric == "euclidean")) for g in gaps)
    )


def compactness(distances, labels):
    """Overall compactness, the shell, which rows are related, and which are in one group."""
    same = labels[:, None] == labels
    radius = np.array([row[~alike].min() for row, alike in zip(distances, same, strict=True)])
    balls, shell = same & (distances < radius[:, None]), np.zeros(len(labels), bool)
    for row in np.flatnonzero(balls.any(axis=1)):
        for enemy in np.flatnonzero(~same[row] & (distances[row] == radius[row])):
            shell |= balls[row] & (distances[enemy] == distances[enemy, balls[row]].min())
    related = (balls & shell) * 1.0 @ balls.T > 0
    together = related | np.eye(len(labels), dtype=bool)
    while not np.array_equal(wider := together * 1.0 @ together > 0, together):
        together = wider
    return (together.sum(axis=1) / same.sum(axis=1)).mean(), shell, related, together
