"""Running a command's work so that Ctrl-C is answered at once, and standard output holds only results."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any, TypeVar

from glyphfold.cli.printing import say
from glyphfold.runtime.progress import clear_progress
from glyphfold.runtime.shell import command_text

Result = TypeVar("Result")


def stdout_kept_clean() -> AbstractContextManager[Any]:
    """Send whatever plugins and libraries print to standard error."""
    return redirect_stdout(sys.stderr)


def interruptible(work: Callable[[], Result]) -> Result:
    """Do work that writes no file. It runs aside, since a library's long call would hold Ctrl-C back."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        with stdout_kept_clean():
            worker = threading.Thread(target=run, daemon=True)
            worker.start()
            while worker.is_alive():
                worker.join(0.1)
    except KeyboardInterrupt:
        clear_progress()
        say("Stopped. Nothing was written.")
        os._exit(130)  # an ordinary exit would wait for the threads
    return outcome.result()


def report_faults() -> None:
    """Name each plugin that could not be loaded."""
    from glyphfold.plugin.registry import registry

    with stdout_kept_clean():
        for fault in registry().faults:
            say(f"Faulty plugin {fault.plugin}: {fault.message}")


def command_line() -> str:
    """The running command, to record in a study."""
    return command_text(["glyphfold", *sys.argv[1:]])
