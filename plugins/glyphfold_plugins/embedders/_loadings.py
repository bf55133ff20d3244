"""Explaining axes that are weighted sums of the coordinates, in the user's column names and units."""

from __future__ import annotations

import json
from collections.abc import Sequence

import numpy as np

from glyphfold.api import Explanation, Model, Space

_SHOWN = 20
_LONGEST_FORMULA = 1000
_quoted = json.JSONEncoder(ensure_ascii=False).encode


def explain_linearly(model: Model, space: Space, heading: Sequence[str]) -> Explanation:
    """The loadings and formulas of a model's `axes` about its `mean`."""
    axes, scaling = model["axes"], space.scaling
    shares = np.square(axes).sum(axis=0) / np.square(axes).sum()
    shown = np.argsort(-shares, kind="stable")[:_SHOWN]
    side = max(len(scaling.columns[j].name) for j in shown)
    title = "Loadings" + (" of the standardised columns" if space.data.named else "")
    if len(shares) > _SHOWN:
        title += f" (the {_SHOWN} largest of {len(shares):,})"
    lines = [
        *heading,
        "",
        f"{title}:",
        " " * (side + 2) + "".join(f"{f'axis {axis + 1}':>10}" for axis in range(len(axes))),
        *(
            f"  {scaling.columns[j].name:<{side}}" + "".join(f"{v:10.4f}" for v in axes[:, j].tolist())
            for j in shown
        ),
    ]
    formulas = _formulas(model, space) if len(shares) <= _LONGEST_FORMULA else ()
    if len(shares) <= _SHOWN:
        lines += ["", *(f"axis {axis} = {formula}" for axis, formula in enumerate(formulas, 1))]
    listed = np.arange(len(shares)) if formulas else shown
    return Explanation(
        "\n".join(lines), {scaling.columns[j].name: float(shares[j]) for j in listed}, formulas
    )


def _formulas(model: Model, space: Space) -> tuple[str, ...]:
    scaling = space.scaling
    terms = [
        f"x[{_quoted(column.name)}]" if value is None else f"(x[{_quoted(column.name)}] == {_quoted(value)})"
        for column in space.data.columns
        for value in column.gradations or (None,)
    ]
    used = np.flatnonzero(scaling.scale)
    centres = scaling.centre[used] + model["mean"][used] / scaling.scale[used]
    centred = [
        f"({terms[j]} - {c!r})".replace(" - -", " + ") for j, c in zip(used, centres.tolist(), strict=True)
    ]
    return tuple(
        " ".join(
            f"{'-' if weight < 0 else '+'} {abs(weight):.12g} * {term}"
            for weight, term in zip(weights, centred, strict=True)
        ).removeprefix("+ ")
        for weights in (model["axes"] * scaling.scale)[:, used].tolist()
    )
