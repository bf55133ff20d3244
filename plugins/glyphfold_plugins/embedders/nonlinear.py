"""Saidov's nonlinear mapping: "Data Visualization and its Proof by Compactness Criterion", IJISA, 2017."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from glyphfold.api import (
    Array,
    Dataset,
    Embedder,
    Embedding,
    Explanation,
    InputError,
    Model,
    NotApplicableError,
    Range,
    Space,
    blocks,
    dense,
    in_threads,
    require_memory,
    stratified,
)
from glyphfold_plugins._formulas import Inputs, Steps, number, plain, program, shifted, summed
from glyphfold_plugins._formulas import exact as in_full
from glyphfold_plugins.saidov.classes import axes_of, axis_titles, first_classes, summarised, too_slow
from glyphfold_plugins.saidov.explaining import explanation, feature_table
from glyphfold_plugins.saidov.grouping import Grouping, Merge, group
from glyphfold_plugins.saidov.weights import Weights, weigh

FEATURES = 64
FIT_ROWS = 100_000
_GROUPING_WORK = 1e8  # pairs times rows: about half a second of one core
_FEWEST_ROWS, _ROWS_A_CLASS = 2000, 100


def nonlinear(
    space: Space,
    dims: int,
    seed: int,
    *,
    features: Annotated[
        int, "how many of the strongest features enter the grouping", Range(4, FEATURES, log=True)
    ] = FEATURES,
    skip: Annotated[int, "pass over this many of the strongest latent features, to see the weaker"] = 0,
    exact: Annotated[bool, "group the features on every row, however long that takes"] = False,
) -> Embedding:
    """Saidov's nonlinear mapping: features merged in pairs into formulas that tell the classes apart."""
    if features < 1 or skip < 0:
        raise InputError(f"features must be 1 or more and skip 0 or more, not {features} and {skip}.")
    data, labels = space.data, space.labels
    firsts, width = first_classes(labels, space.classes), len(data.columns)
    kept, notes = min(features, width), []
    sample, classes = data, labels
    if sampled := not exact and (count := _rows_to_group(len(space), len(firsts), kept)) < len(space):
        rows = stratified(labels, count, np.random.default_rng(seed))
        sample, classes = data.take(rows), labels[rows]
        notes.append(f"Features were grouped on {len(rows):,} of {len(space):,} rows; exact=true uses all.")
    weights = weigh(sample.values, data.columns, classes, firsts)
    require_memory(
        8.0 * (4 * kept * len(classes) + len(space) * len(firsts)) + 200.0 * kept**2,
        f"Grouping {kept:,} features for {len(firsts):,} classes",
        "Lower the option features, or merge small classes.",
    )
    fits = in_threads(
        lambda fit: _grouped(sample, weights, fit, classes == firsts[fit], features),
        range(len(firsts)),
        "Grouping features for each class" if len(firsts) > 1 else "",
    )
    # One numbering for all fits: the columns, then every merge. −1 is a fit with no feature to use.
    members, merges, latents = list[Array](), list[Merge](), list[tuple[int, int]]()
    for fit, (chosen, grouping) in enumerate(fits):
        numbers = np.concatenate([chosen, width + len(merges) + np.arange(len(grouping.merges))])
        members += [numbers[list(pair)] for pair in grouping.members]
        merges += grouping.merges
        roots = numbers[grouping.latents]
        if skip and skip >= len(roots):
            raise NotApplicableError(f"There are only {len(roots)} latent features. Lower the option skip.")
        latents += [(fit, root) for root in roots[skip:][: 1 if len(firsts) > 1 else None]] or [(fit, -1)]
    table = np.array(latents, np.int64)
    used = np.arange(len(table))[: dims if len(firsts) == 1 else None]
    model = vars(weights) | {
        "members": np.array(members, np.int64).reshape(-1, 2),
        "merges": np.array(merges, float).reshape(-1, len(Merge._fields)),
        "latents": table,
        "used": used,
    }
    scores = np.vstack([_scores(model, data.take(rows)) for rows in blocks(len(space), 1 << 14)])
    model |= summarised(scores, labels, firsts[table[used, 0]], dims)
    if (weights.weight > 0).sum(axis=1).max() > features:
        notes.append(f"Only the {features:,} strongest of {width:,} features were grouped (option features).")
    return Embedding(
        axes_of(model, scores),
        model,
        not sampled,
        tuple(notes),
        axes=axis_titles(model, space.classes),
    )


def _rows_to_group(rows: int, fits: int, features: int) -> int:
    """All, or a sample. Grouping tries about features² pairs for each fit, and each reads every row."""
    affordable = int(_GROUPING_WORK / (fits * features**2))
    return rows if rows <= affordable else min(rows, max(affordable // 2, _FEWEST_ROWS, _ROWS_A_CLASS * fits))


def _grouped(data: Dataset, weights: Weights, fit: int, first: Array, most: int) -> tuple[Array, Grouping]:
    """The columns that enter one fit, and their grouping."""
    chosen = weights.ranked(fit, data.columns)[:most]
    values = _leaves(data, weights, fit, chosen).take(np.argsort(~first, kind="stable"), axis=1)
    # Features alike in weight and means are told apart by how they go with all the others.
    overlap = (values @ values.sum(axis=0) ** 2 / len(first)).round(8)
    order = np.lexsort((overlap, -weights.weight[fit, chosen].round(10)))
    chosen, values = chosen[order], values[order]
    weight, span = weights.weight[fit, chosen], weights.span[fit, chosen]
    nominal = span == 0
    cut = (weights.cut - weights.low)[fit, chosen] / np.where(nominal, 1, span)
    facts = np.column_stack([weight, cut, np.where(nominal, 1, weight), nominal])
    return chosen, group(values, facts, int(first.sum()))


def _leaves(data: Dataset, weights: Weights, fit: int, columns: Array) -> Array:
    """A row for each of some features: a quantitative one scaled to [0, 1], a nominal one's contributions."""
    values, tables = (
        np.array(dense(data.values[:, columns]).T, float, order="C"),
        weights.tables(data.columns),
    )
    for row, j in zip(values, columns, strict=True):
        if j in tables:
            row[:] = tables[j][fit][row.astype(np.intp)]
        else:
            row -= weights.low[fit, j]
            row /= weights.span[fit, j]
    return values


def _tree(model: Model, root: int) -> list[int]:
    """The columns and merges that make a latent feature, each after its members."""
    nodes, width = [root] if root >= 0 else [], model["weight"].shape[1]
    for node in nodes:
        nodes += model["members"][node - width].tolist() if node >= width else []
    return sorted(nodes)


def _scores(model: Model, data: Dataset) -> Array:
    """The latent features that the axes are made from."""
    weights, width = Weights.of_model(model), len(data.columns)
    scores = np.zeros((data.values.shape[0], len(model["used"])))
    for score, (fit, root) in zip(scores.T, model["latents"][model["used"]], strict=True):
        nodes = _tree(model, root)
        columns = np.array([node for node in nodes if node < width], np.intp)
        values = dict(zip(columns, _leaves(data, weights, fit, columns), strict=True))
        for node in nodes[len(columns) :]:
            values[node] = Merge(*model["merges"][node - width]).of(
                *map(values.pop, model["members"][node - width])
            )
        if root >= 0:
            slope, cut = _normalising(weights, fit, root)
            score[:] = slope * (values[root] - cut)
    return scores


def _normalising(weights: Weights, fit: int, node: int) -> tuple[float, float]:
    """A quantitative feature that was never merged is shown by its normalised value."""
    if node >= weights.span.shape[1] or not weights.span[fit, node]:
        return 1, 0
    return weights.weight[fit, node], (weights.cut[fit, node] - weights.low[fit, node]) / weights.span[
        fit, node
    ]


def place(model: Model, fitted: Space, new: Space) -> Array:
    return axes_of(model, _scores(model, new.data))


def explain(model: Model, space: Space) -> Explanation:
    weights, inputs = Weights.of_model(model), Inputs(space)
    columns, many = inputs.columns, "loadings" in model
    account = ["Saidov's nonlinear mapping. A weight of 1 means that one cut separates the classes."]
    for fit in range(len(weights.weight)):
        account += ["", f"{plain(space.classes[model['firsts'][fit]])} against the rest"]
        account += feature_table(weights, fit, columns)
        account += ["", "  Its leading latent feature" if many else "  Latent features, strongest first"]
        for root in (root for owner, root in model["latents"] if owner == fit and root >= 0):
            account += [f"  {line}" for line in _drawn(model, inputs, fit, root)]
    scores = [_steps(model, inputs, fit, root) for fit, root in model["latents"][model["used"]]]
    names = [steps[-1][0] for steps in scores]
    if many:
        every_step = list(dict(step for steps in scores for step in steps).items())
        centred = [shifted(name, number(mean)) for name, mean in zip(names, model["centre"], strict=True)]
        formulas = [
            program(every_step, summed(zip(axis, centred, strict=True))) for axis in model["loadings"]
        ]
    else:
        formulas = list(map(program, scores, names))
    return explanation(model, space.classes, columns, account, names, formulas)


def _drawn(model: Model, inputs: Inputs, fit: int, node: int) -> list[str]:
    """The merge tree below a node."""
    if node < len(inputs.columns):
        return [f"{plain(inputs.columns[node].name)}: weight {model['weight'][fit, node]:.6f}"]
    index = node - len(inputs.columns)
    merge = Merge(*model["merges"][index])
    (head, *rest), (last, *below) = (_drawn(model, inputs, fit, n) for n in sorted(model["members"][index]))
    return [
        f"b{index + 1}: weight {merge.weight:.6f}, margin {merge.margin:.3f}, η {merge.eta:g}",
        f"├ {head}",
        *(f"│ {line}" for line in rest),
        f"└ {last}",
        *(f"  {line}" for line in below),
    ]


def _steps(model: Model, inputs: Inputs, fit: int, root: int) -> Steps:
    """`_scores` for one latent feature, in Python. The last step is the feature itself."""
    weights, width = Weights.of_model(model), len(inputs.columns)
    tables, names, steps = weights.tables(inputs.columns), dict[int, str](), Steps()
    for node in _tree(model, root):
        if node in tables:
            name = f"m{node + 1}" + (f"_{fit + 1}" if "loadings" in model else "")
            text = summed(inputs.terms(node, tables[node][fit]))
        elif node < width:
            name, low = f"s{node + 1}", in_full(weights.low[fit, node])
            text = f"{shifted(inputs.value(node), low)} / {number(weights.span[fit, node])}"
        else:
            name, merge = f"b{node - width + 1}", Merge(*model["merges"][node - width])
            left, right = (names[member] for member in model["members"][node - width])
            terms = zip(merge[5::2], (left, right, f"{left} * {right}"), merge[6::2], strict=True)
            text = summed((slope, shifted(member, number(cut))) for slope, member, cut in terms)
        names[node] = name
        steps.append((name, text))
    if root < width:
        slope, cut = _normalising(weights, fit, root)
        steps.append((f"n{fit + 1}", summed([(slope, shifted(names[root], number(cut)))] if steps else [])))
    return steps


def unsuited(space: Space) -> str | None:
    features = min(space.width, FEATURES)
    rows = _rows_to_group(min(len(space), FIT_ROWS), max(1, len(space.classes)), features)
    return too_slow(space, rows, 2 * (rows + 500) * features**2)


PLUGIN = Embedder(
    "nonlinear",
    nonlinear,
    needs=("labels", "features"),
    reads_labels=True,
    place=place,
    explain=explain,
    fit_rows=FIT_ROWS,
    unsuited=unsuited,
)
