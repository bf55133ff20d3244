"""The `glyphfold` command. Each command's file imports what is heavy only when the command runs."""

from __future__ import annotations

import atexit
import gc
import os
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from glyphfold.cli.arguments import PluginFiles
from glyphfold.cli.failures import reporting_failures
from glyphfold.cli.signatures import with_options
from glyphfold.runtime.progress import log_progress

_COMMANDS = (
    "demo",
    "compare",
    "tune",
    "embed",
    "score",
    "describe",
    "doubts",
    "view",
    "render",
    "report",
    "export",
    "explain",
    "place",
    "plugins",
    "new_plugin",
)


class _BareFlags:
    """Typer's help would put `<bool>` after a flag, as if it took a value."""

    def get_params(self, ctx: Any) -> Any:
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        return parameters


class _Group(_BareFlags, TyperGroup): ...


class _Command(_BareFlags, TyperCommand): ...


app = typer.Typer(name="glyphfold", cls=_Group, no_args_is_help=True, pretty_exceptions_enable=False)
for _name in _COMMANDS:
    _command = getattr(import_module(f"glyphfold.cli.{_name}"), _name)
    app.command(cls=_Command)(with_options(_command, {"plugin": PluginFiles}))


def _print_version(asked: bool) -> None:
    if asked:
        print(import_module("glyphfold").__version__)
        raise typer.Exit


@app.callback()
def _glyphfold(
    plugin: PluginFiles = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Tells you which picture of your data to trust, and shows it."""


def main() -> None:
    """A user's mistake is one message and exit status 2."""
    # Collecting garbage at exit would take a seventh of a small comparison's time, and BLAS's idle threads
    # would spin for long enough to take a core from the next step.
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    log_progress()
    with reporting_failures():
        app(prog_name="glyphfold")
