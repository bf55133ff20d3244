"""What `compare`, `embed` and `demo` share: from a file to a saved study."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from glyphfold.cli.printing import say
from glyphfold.cli.running import command_line, interruptible, report_faults
from glyphfold.errors import InputError
from glyphfold.runtime.files import PathLike, as_path

if TYPE_CHECKING:
    from glyphfold.dataset import Dataset
    from glyphfold.results import Layout, Results
    from glyphfold.store import Target
    from glyphfold.study import Study


def make_study(
    source: Any,
    reading: dict[str, Any],
    target: Target | None,
    *,
    layouts: list[str] | None = None,
    supervised: list[str] | None = None,
    metrics: list[str] | None = None,
    spaces: list[str] | None = None,
    **comparing: Any,
) -> Study:
    """Read the data, say how, and compare. A target that would be refused is refused before the work."""

    def work() -> Study:
        from glyphfold import inputs
        from glyphfold.workflows import calls

        report_faults()
        first: dict[str, Any] = {
            name: given[0] for name, given in (("metric", metrics), ("space", spaces)) if given
        }
        data = inputs.load(source, **reading, **first)
        say(data.summary())
        if target is not None:
            if isinstance(source, str) and _same_file(source, target.path):
                raise InputError(f"{target.path} is the data itself. Name another file for the study.")
            stored = target.check(data)
            if stored and comparing["dims"] is None and not (layouts or supervised):
                comparing["dims"] = stored.usual_dims
        brought = [_brought(source, data, text, False) for text in layouts or ()]
        brought += [_brought(source, data, text, True) for text in supervised or ()]
        own = brought or inputs.stored_layouts(source)
        study = calls.compare(data, layouts=own, metrics=metrics or (), spaces=spaces or (), **comparing)
        study.commands = [command_line()]
        return study

    return interruptible(work)


def save(study: Study, target: Target) -> None:
    """Write the study, and say what was added to what."""
    from glyphfold.results.merging import stored_names

    output, written = target.path, target.save(study)
    for name, stored in stored_names(written, study).items():
        if stored != name:
            say(f"{output} holds a different layout called {name}, so the new one is called {stored}.")
    say(f"Wrote {output}, with the layouts {', '.join(written.layouts) or '(none)'}.")


def chosen_layout(study: Results, name: str | None) -> Layout:
    """The named layout, or the only one."""
    if name is None and len(study.layouts) != 1:
        raise InputError(f"Choose a layout with --layout: {', '.join(study.layouts)}.")
    return study.layout(name or next(iter(study.layouts)))


def _same_file(one: PathLike, other: PathLike) -> bool:
    try:
        return as_path(one).samefile(as_path(other))
    except OSError:
        return False


def _brought(source: Any, data: Dataset, text: str, supervised: bool) -> Layout:
    from glyphfold import inputs
    from glyphfold.results import Layout

    name, _, where = ("", "", text) if Path(text).exists() else text.rpartition("=")
    in_obsm = str(source).lower().endswith(".h5ad") and not Path(where).exists()
    stored = inputs.stored_layouts(source, [where]) if in_obsm else {}
    positions, notes = (stored[where], []) if where in stored else inputs.read_positions(where, data)
    return Layout(name or Path(where).stem, positions, supervised=supervised, notes=tuple(notes))
