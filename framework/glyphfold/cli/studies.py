"""What `compare`, `embed` and `demo` share: from a file to a saved study."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glyphfold.cli.printing import say, wrapped
from glyphfold.cli.running import command_line, interruptible, report_faults, stdout_kept_clean
from glyphfold.errors import InputError, listed
from glyphfold.runtime.files import check_not_input
from glyphfold.runtime.shell import command_text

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
    dims: int | None = None,
    usual_dims: int | None = None,
    wrap: bool = False,
    **comparing: Any,
) -> Study:
    """Read the data, say how, and compare. A target that would be refused is refused before the work.

    Without `dims`, those of the user's layouts or of the study at `target` serve, and else `usual_dims`.
    """

    def work() -> Study:
        from glyphfold.workflows import calls

        if target is not None:
            check_not_input(target.path, layout_files(layouts, supervised))
        metric, space = (given[0] if given else None for given in (metrics, spaces))
        data, stored = read_data(source, reading, target, metric=metric, space=space, wrap=wrap)
        own = [_layout(source, data, text, False) for text in layouts or ()]
        own += [_layout(source, data, text, True) for text in supervised or ()]
        wanted = dims
        if dims is None and not own:
            wanted = (stored and stored.usual_dims) or (None if data.layouts else usual_dims)
        study = calls.compare(
            data, layouts=own or None, metrics=metrics or (), spaces=spaces or (), dims=wanted, **comparing
        )
        study.commands = [command_line()]
        return study

    return interruptible(work)


def read_data(
    source: Any,
    reading: dict[str, Any],
    target: Target | None,
    *,
    wrap: bool = False,
    **distances: str | None,
) -> tuple[Dataset, Results | None]:
    """The data, and any study of it at `target`, whose `metric` and `space` serve where none is given."""
    from glyphfold.inputs import load

    report_faults()
    given: dict[str, Any] = {name: value for name, value in distances.items() if value}
    data, stored = load(source, **reading, **given), None
    if target is not None:
        check_not_input(target.path, [source, *reading.values()])
        if stored := target.check(data):
            given = {"metric": stored.data.metric, "space": stored.data.space} | given
            data = replace(data, **given)
    say_how_read(data, wrap=wrap)
    return data, stored


def say_how_read(data: Dataset, *, wrap: bool) -> None:
    say("\n".join(wrapped(data.summary())) if wrap else data.summary())


def save(study: Study, target: Target) -> None:
    """Write the study, and say what was added to what. Layouts that meet there are scored alike."""
    from glyphfold.results.merging import stored_names
    from glyphfold.scoring.updating import complete_scores

    output, written = target.path, target.save(study)
    for name, stored in stored_names(written, study).items():
        if stored != name:
            say(f"{output} holds a different layout called {name}, so the new one is called {stored}.")
    if study.scores and written is not study:
        with stdout_kept_clean():
            added = complete_scores(written)
        if added:
            written = target.save(written)
            say(f"Scores added, so that all its layouts compare: {added}.")
    say(f"Wrote {output}, with the layouts {listed(written.layouts, 3) or '(none)'}.")


def next_step(source: str | None, study: Path | None) -> list[str]:
    """The lines that say what to run next: open the study, or else make one."""
    if study is not None:
        return [f"Next: {command_text(['glyphfold', 'view', study])}"]
    name = f"{Path(source or '-').name.partition('.')[0].strip('-')[:20] or 'data'}-study.h5"
    again = f"Next: {command_line()} {command_text(['-o', name])}"
    fits = source != "-" and len(wrapped(again)) == 1
    return [
        again if fits else f"Next: add {command_text(['-o', name])} to this command, to keep the layouts.",
        f"Then: {command_text(['glyphfold', 'view', name])}",
    ]


def chosen_layout(study: Results, name: str | None) -> Layout:
    """The named layout, or the only one."""
    if name is None and len(study.layouts) != 1:
        raise InputError(f"Choose a layout with --layout: {', '.join(study.layouts)}.")
    return study.layout(name or next(iter(study.layouts)))


def layout_files(*given: list[str] | None) -> list[str]:
    """The files that --layout and its like name."""
    return [_name_and_file(text)[1] for texts in given for text in texts or ()]


def _name_and_file(text: str) -> tuple[str, str]:
    name, _, file = ("", "", text) if Path(text).exists() else text.rpartition("=")
    return name or Path(file).stem, file


def _layout(source: Any, data: Dataset, text: str, supervised: bool) -> Layout:
    """From `[NAME=]FILE`, where FILE may also be a key of an .h5ad file's obsm."""
    from glyphfold.inputs import stored_layouts
    from glyphfold.pipeline.external_layouts import external_layout
    from glyphfold.pipeline.workspace import Workspace

    name, file = _name_and_file(text)
    in_obsm = str(source).lower().endswith(".h5ad") and not Path(file).exists()
    stored = stored_layouts(source, [file]) if in_obsm else {}
    return replace(external_layout(Workspace(data), name, stored.get(file, file)), supervised=supervised)
