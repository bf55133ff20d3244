"""`glyphfold score`."""

from glyphfold.cli import arguments as a
from glyphfold.cli.printing import print_scores, say
from glyphfold.cli.running import command_line, interruptible, report_faults


def score(
    path: a.StudyFile,
    criterion: a.Criteria = None,
    exact: a.Exact = False,
    form: a.OutputFormat = a.Format.table,
    scheduler: a.Scheduler = None,
) -> None:
    """Add the scores that a study lacks, and print its ranking."""
    import glyphfold

    report_faults()
    study = glyphfold.open(path)
    say(study.data.summary())
    added = interruptible(lambda: study.score(criterion or None, exact=exact, client=scheduler))
    try:
        if added:
            study.commands.append(command_line())
            study = study.save(path)
        say(f"Scores added to {path}: {added}." if added else f"No score was missing from {path}.")
    finally:
        print_scores(study, form)
