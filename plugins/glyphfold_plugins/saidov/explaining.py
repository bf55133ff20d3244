"""The text that `explain` gives for both mappings."""

from __future__ import annotations

from collections.abc import Sequence

from glyphfold.api import Column, Explanation, Model
from glyphfold_plugins._formulas import exact, plain
from glyphfold_plugins.saidov.weights import Weights

_LISTED = 64


def feature_table(weights: Weights, fit: int, columns: tuple[Column, ...]) -> list[str]:
    """Each feature's weight, with its cut or its gradations' contributions."""
    ranked, tables = weights.ranked(fit, columns), weights.tables(columns)
    rows = [("feature", "weight", "cut, or each category's contribution")]
    for j in ranked[:_LISTED]:
        if j in tables:
            named = zip(columns[j].gradations or (), tables[j][fit], strict=False)
            detail = ", ".join(f"{plain(name)} {share:+.6f}" for name, share in named)
        else:
            detail = exact(weights.cut[fit, j]) + (" (days since 1970)" if columns[j].is_time else "")
        rows.append((plain(columns[j].name), f"{weights.weight[fit, j]:.6f}", detail))
    width = max(len(row[0]) for row in rows)
    lines = [f"  {name:<{width}}  {weight:<8}  {detail}" for name, weight, detail in rows]
    if len(ranked) > _LISTED:
        lines.append(f"  Weaker features, not listed: {len(ranked) - _LISTED:,}.")
    if len(ranked) < len(columns):
        lines.append(f"  Features of weight 0, which take no part: {len(columns) - len(ranked):,}.")
    return lines


def explanation(
    model: Model,
    classes: tuple[str, ...],
    columns: tuple[Column, ...],
    account: Sequence[str],
    subjects: Sequence[str],
    formulas: Sequence[str],
) -> Explanation:
    """The method's own `account`, a rule for each score in `subjects`, and each axis's formula."""
    lines = [*account, "", "Decision rules (the shares are of the fitted rows, so they flatter)"]
    if "loadings" not in model:
        subjects = [f"axis {axis + 1}" for axis in range(len(formulas))]
    for subject, first, (weight, threshold, own, rest) in zip(
        subjects, model["firsts"], model["rules"], strict=True
    ):
        name = plain(classes[first])
        sign, own, rest = (">", own, 1 - rest) if own >= rest else ("<=", 1 - own, rest)
        other = plain(classes[1 - first]) if len(classes) == 2 else f"not {name}"
        lines.append(
            f"  {name} if {subject} {sign} {exact(threshold)}, else {other}: "
            f"weight {weight:.6f}; right for {own:.1%} of {name} and {rest:.1%} of the rest"
        )
    lines += ["", 'Formulas, in Python: x["name"] is a row\'s value, and a category is text.']
    if "loadings" in model:
        lines.append(f"The axes are the principal components of {', '.join(subjects)}.")
    for axis, formula in enumerate(formulas):
        lines += ["", f"axis {axis + 1} = {formula}"]
    mean = model["weight"].mean(axis=0)
    weights = {columns[j].name: float(mean[j]) for j in (-mean).argsort(kind="stable")}
    return Explanation("\n".join(lines), weights, tuple(formulas))
