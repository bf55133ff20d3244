"""Measuring time and memory, and printing a result beside its peer and its goal."""

from __future__ import annotations

import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak: float
    """The most resident memory of the whole process, in GB."""
    result: Any = None


def timed(work: Callable[[], Any], repeats: int = 3, patience: float = 3.0) -> Timed:
    """The best of a few runs. It stops repeating once it has spent `patience` seconds."""
    process, times = psutil.Process(), []
    with _Peak(process) as peak:
        while len(times) < repeats and sum(times) < patience:
            result = None
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
    return Timed(min(times), peak.gigabytes, result)


def timed_process(*arguments: object, repeats: int = 3, patience: float = 10.0, **options: Any) -> Timed:
    """The best of a few runs of `python ARGUMENTS`, as a whole process. The result is its output."""
    runs: list[Timed] = []
    while len(runs) < repeats and sum(run.seconds for run in runs) < patience:
        start = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        child = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
        with _Peak(child) as peak:
            output, errors = child.communicate()
        if child.returncode:
            raise RuntimeError(f"{command} failed:\n{errors}")
        runs.append(Timed(time.perf_counter() - start, peak.gigabytes, output))
    return min(runs, key=lambda run: run.seconds)


def show(
    what: str, ours: Timed, peer_name: str = "", peer: Timed | None = None, goal: float = 2, note: str = ""
) -> None:
    """Print one line. `goal` is the least wanted of the peer's time over ours."""
    line = f"{what:<58} {ours.seconds:8.3f} s {ours.peak:5.2f} GB"
    if peer is not None:
        ratio = peer.seconds / ours.seconds
        verdict = "met" if ratio >= goal else "MISSED"
        line += f" | {peer_name} {peer.seconds:.3f} s | {ratio:.2f}× (goal {goal:.3g}×, {verdict})"
    print(f"{line} {note}".rstrip(), flush=True)


class _Peak(threading.Thread):
    def __init__(self, process: psutil.Process) -> None:
        super().__init__(daemon=True)
        self._process, self._done, self.gigabytes = process, threading.Event(), 0.0

    def run(self) -> None:
        try:
            while True:
                self.gigabytes = max(self.gigabytes, self._process.memory_info().rss / 1e9)
                if self._done.wait(0.02):
                    return
        except psutil.NoSuchProcess:
            return

    def __enter__(self) -> _Peak:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self.join()
