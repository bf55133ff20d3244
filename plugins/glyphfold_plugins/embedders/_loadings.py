"""Explaining axes that are weighted sums of the coordinates, in the user's column names and units."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from glyphfold.api import Explanation, Model, Space
from glyphfold_plugins._formulas import Inputs, exact, plain, shifted, summed

_SHOWN = 20
_LONGEST_FORMULA = 1000


def explain_linearly(model: Model, space: Space, heading: Sequence[str]) -> Explanation:
    """The loadings and formulas of a model's `axes` about its `mean`."""
    axes, scaling = model["axes"], space.scaling
    shares = np.square(axes).sum(axis=0) / np.square(axes).sum()
    shown = np.argsort(-shares, kind="stable")[:_SHOWN]
    names = {j: plain(scaling.columns[j].name) for j in shown.tolist()}
    side = max(map(len, names.values()))
    title = "Loadings" + (" of the standardised columns" if space.data.named else "")
    if len(shares) > _SHOWN:
        title += f" (the {_SHOWN} largest of {len(shares):,})"
    lines = [
        *heading,
        "",
        f"{title}:",
        " " * (side + 2) + "".join(f"{f'axis {axis + 1}':>10}" for axis in range(len(axes))),
        *(
            f"  {name:<{side}}" + ("{:10.4f}" * len(axes)).format(*axes[:, j].tolist())
            for j, name in names.items()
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
    scaling, inputs = space.scaling, Inputs(space)
    terms = [
        term
        for j, column in enumerate(inputs.columns)
        for term in (inputs.tests(j) if column.nominal else [inputs.value(j)])
    ]
    used = np.flatnonzero(scaling.scale)
    centres = scaling.centre[used] + model["mean"][used] / scaling.scale[used]
    centred = [
        shifted(terms[j], exact(centre)) for j, centre in zip(used.tolist(), centres.tolist(), strict=True)
    ]
    slopes = (model["axes"] * scaling.scale)[:, used].tolist()
    return tuple(summed(zip(axis, centred, strict=True)) for axis in slopes)
