"""`glyphfold plugins`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from glyphfold.cli.printing import console, plain
from glyphfold.cli.running import interruptible, report_faults

if TYPE_CHECKING:
    from glyphfold.plugin.contract import Descriptor


def plugins(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show this plugin and its options.")
    ] = None,
    check: Annotated[
        str | None, typer.Option(metavar="NAME", help="Run the conformance checks; exit with 1 if any fails.")
    ] = None,
) -> None:
    """List the embedders, metrics and criteria, describe one, or check one."""
    from glyphfold.plugin.contract import Descriptor
    from glyphfold.plugin.registry import registry
    from glyphfold.results.names import parse_spec

    report_faults()
    if (asked := check or name) is None:
        return _list()
    asked, options = parse_spec(asked)
    found = registry().find(Descriptor, asked).name
    named = [descriptor for descriptor in registry().all(Descriptor) if descriptor.name == found]
    if check is None:
        print(plain("\n\n".join(map(_described, named))))
    elif sum(_failed_checks(descriptor, options) for descriptor in named):
        raise typer.Exit(1)
    return None


def _list() -> None:
    from rich.table import Table

    from glyphfold.plugin.registry import HOOKS, registry

    out = console()
    for kind, hook in HOOKS.items():
        grid = Table(box=None, show_header=False)
        grid.add_column(style="bold", no_wrap=True)
        for descriptor in registry().all(kind):
            origin = registry().origin(descriptor)
            credit = "" if origin.startswith("glyphfold ") else f" [{origin}]"
            grid.add_row(descriptor.name, plain(descriptor.summary + credit))
        out.print(hook.removeprefix("glyphfold_").capitalize(), style="bold underline")
        out.print(grid, "")
    out.print("`glyphfold plugins NAME` shows a plugin's options.")


def _described(descriptor: Descriptor) -> str:
    from glyphfold.plugin.contract import Criterion, Embedder
    from glyphfold.plugin.options import REQUIRED, options_of
    from glyphfold.plugin.registry import kind_of, registry

    facts = [f"Needs {need}." for need in descriptor.needs]
    if isinstance(descriptor, Embedder | Criterion) and descriptor.reads_labels:
        facts.append("Reads the labels.")
    if isinstance(descriptor, Embedder):
        facts += ["Driven by the metric."] * descriptor.uses_metric + ["Places new rows."] * bool(
            descriptor.place
        )
    if isinstance(descriptor, Criterion):
        facts.append(f"{'Higher' if descriptor.higher_is_better else 'Lower'} is better.")
    lines = [
        f"{descriptor.name}: {kind_of(descriptor)}, from {registry().origin(descriptor)}",
        descriptor.summary,
    ]
    options = options_of(descriptor).values()
    lines += [
        " ".join(facts),
        f"Options, as in {descriptor.name}:option=value" if options else "It has no options.",
    ]
    for option in options:
        default = "required" if option.default is REQUIRED else f"default {option.default}"
        lines.append(f"  {option.name} ({option.expects}; {default})  {option.help}".rstrip())
    return "\n".join(filter(None, lines))


def _failed_checks(descriptor: Descriptor, options: dict[str, str]) -> int:
    from glyphfold.testing import checks_for

    failed = 0
    for check in checks_for(descriptor, **options):
        try:
            skipped = interruptible(check)
            print(f"skipped {check}: {skipped}" if skipped else f"passed  {check}")
        except AssertionError as error:
            failed += 1
            print(plain(f"FAILED  {check}: {error}"))
    return failed
