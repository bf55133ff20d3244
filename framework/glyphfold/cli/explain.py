"""`glyphfold explain`."""

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import plain
from glyphfold.cli.studies import chosen_layout
from glyphfold.errors import InputError


def explain(path: a.StudyFile, layout: a.LayoutName = None) -> None:
    """Print a layout's feature weights and the formulas of its axes."""
    import glyphfold

    study = glyphfold.open(path)
    chosen = chosen_layout(study, layout)
    if chosen.explanation is None:
        others = ", ".join(name for name, other in study.layouts.items() if other.explanation)
        remedy = f"These have: {others}." if others else "Add a layout by pca, linear or nonlinear."
        raise InputError(f"The axes of {chosen.name} have no formula in the columns. {remedy}")
    print(plain(chosen.explanation.text))
