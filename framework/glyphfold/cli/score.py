"""`glyphfold score`."""

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import Full, print_scores, say
from glyphfold.cli.running import command_line, interruptible, report_faults
from glyphfold.cli.studies import next_step, say_how_read


def score(
    path: a.StudyFile,
    criterion: a.Criteria = None,
    exact: a.Exact = False,
    form: a.OutputFormat = a.Format.table,
    full: Full = False,
    scheduler: a.Scheduler = None,
) -> None:
    """Add the scores that a study lacks, and print its ranking."""
    import glyphfold

    report_faults()
    study = glyphfold.open(path)
    full = full or bool(criterion)
    say_how_read(study.data, wrap=form == "table" and not full)
    added = interruptible(lambda: study.score(criterion or None, exact=exact, client=scheduler))
    try:
        if added:
            study.commands.append(command_line())
            study = study.save(path)
        say(f"Scores added to {path}: {added}." if added else f"No score was missing from {path}.")
    finally:
        print_scores(study, form, full=full, next_step=next_step(None, path))
