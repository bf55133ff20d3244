"""Progress of long work, on standard error: bars on a terminal, and lines in a log if they are asked for."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf

_PATIENCE = 0.7  # seconds; quicker work shows nothing
_LOG_PATIENCE = 3.0


@dataclass(eq=False)
class _Stage:
    title: str
    steps: int | None
    started: float
    done: int = 0

    def advance(self) -> None:
        self.done += 1


class _Watcher(threading.Thread):
    """Shows the stages that have run for a while, until the outermost one ends."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.stages: list[_Stage] = []
        self.finished = threading.Event()

    def run(self) -> None:
        if not self.finished.wait(_PATIENCE):
            (self._draw_bars if sys.stderr.isatty() else self._write_lines)()

    def _older_than(self, seconds: float) -> list[_Stage]:
        return [stage for stage in list(self.stages) if time.monotonic() - stage.started > seconds]

    def _draw_bars(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
            tasks = {}
            while not self.finished.wait(0.1):
                shown = self._older_than(_PATIENCE)
                for stage in shown:
                    if stage not in tasks:
                        tasks[stage] = bars.add_task(stage.title, total=stage.steps)
                    bars.update(tasks[stage], completed=stage.done)
                for stage in tasks.keys() - shown:
                    bars.remove_task(tasks.pop(stage))

    def _write_lines(self) -> None:
        while not self.finished.wait(0.5):
            for stage in self._older_than(_LOG_PATIENCE):
                if stage.title not in _logged:
                    _logged.add(stage.title)
                    print(f"{stage.title}…", file=sys.stderr, flush=True)


_lock = threading.Lock()
_watcher: _Watcher | None = None
_logging = False
_logged: set[str] = set()


def log_progress() -> None:
    """Where standard error is not a terminal, write a line for each long stage from now on."""
    global _logging
    _logging = True


@contextmanager
def stage(title: str, steps: int | None = None, *, at_once: bool = False) -> Iterator[Callable[[], None]]:
    """Announce a stage of work. Call the context's value once after each of its `steps`."""
    global _watcher
    current = _Stage(title, steps, started=-inf if at_once else time.monotonic())
    if not title or not (_logging or (sys.stderr and sys.stderr.isatty())):
        yield current.advance
        return
    with _lock:
        if _watcher is None:
            _watcher = _Watcher()
            _watcher.start()
        watcher = _watcher
        watcher.stages.append(current)
    try:
        yield current.advance
    finally:
        with _lock:
            watcher.stages.remove(current)
            if not watcher.stages:
                clear_progress()


def clear_progress() -> None:
    """Take the bars off the terminal."""
    global _watcher
    if (watcher := _watcher) is not None:
        _watcher = None
        watcher.finished.set()
        watcher.join()
