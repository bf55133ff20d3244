"""Every case on every input, through Python and the command line, ending with the worst ratios.

Name inputs or groups to run only those: `python -m benchmarks.everything 1000 diamonds criteria`.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from math import log
from pathlib import Path
from typing import Any

from benchmarks.inputs import AWKWARD, awkward, blobs
from benchmarks.timing import timed, timed_process

SIZES = {
    "1000": (1000, 50),
    "100000": (100_000, 50),
    "1000000": (1_000_000, 50),
    "100000x200": (100_000, 200),
}
GROUPS = ("embedders", "metrics", "criteria", "readers", "outputs")
_NOTICED = 0.1  # seconds; a quicker job has no goal
_WITH_FILES = ("1000", "100000", "1000000")


def measure(name: str, group: str) -> Iterator[dict[str, Any]]:
    from benchmarks.cases import Cases

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        cases = Cases(*(blobs(*SIZES[name], apart=0.7) if name in SIZES else awkward(name)), Path(folder))
        for case in getattr(cases, group)():
            ours, peer = timed(case.ours, 5, patience=1.5), timed(case.peer, 5, patience=1.5)
            if ours.seconds > 1.5 and cases.rows <= 2000:  # a library's first call compiles
                ours = timed(case.ours, 1)
            goal = case.goal if ours.seconds >= _NOTICED else 0
            found = {
                "input": name,
                "case": f"{group}: {case.name}",
                "seconds": ours.seconds,
                "peak": ours.peak,
            }
            found |= {"against": case.against, "ratio": peer.seconds / ours.seconds, "goal": goal}
            if name in _WITH_FILES:
                Path(folder, "embedded.h5").unlink(missing_ok=True)
                process = timed_process("-m", "glyphfold", *case.command(), repeats=1)
                found |= {"command": process.seconds, "command_peak": process.peak}
            yield found


def line(found: dict[str, Any]) -> str:
    text = "{input:<12} {case:<31} {seconds:8.4f} s {peak:5.2f} GB".format(**found)
    text += " | command {command:6.2f} s {command_peak:5.2f} GB".format(**found) if "command" in found else ""
    verdict = f" (goal {found['goal']:.3g}×, {'met' if found['ratio'] >= found['goal'] else 'MISSED'})"
    return f"{text} | {found['ratio']:7.2f}× {found['against']}{verdict if found['goal'] else ''}"


def summarise(results: list[dict[str, Any]]) -> None:
    seconds = {(found["input"], found["case"]): found["seconds"] for found in results}
    print("\nGrowth: time goes as rows^a from 100,000 to 1,000,000, and as columns^b from 50 to 200")
    for (name, case), base in seconds.items():
        powers = [
            f"{letter} = {log(seconds[other, case] / base, factor):5.2f}"
            for letter, other, factor in (("a", "1000000", 10), ("b", "100000x200", 4))
            if name == "100000" and (other, case) in seconds
        ]
        if powers:
            print(f"{case:<31} {'  '.join(powers)}")
    judged = sorted(
        (found for found in results if found["goal"]), key=lambda found: found["ratio"] / found["goal"]
    )
    missed = [found for found in judged if found["ratio"] < found["goal"]]
    print(f"\n{len(judged) - len(missed)} of {len(judged)} goals met. The others, worst first:")
    print("\n".join(map(line, missed)))


def main(words: list[str]) -> None:
    results = []
    for name in [name for name in (*SIZES, *AWKWARD) if name in words] or (*SIZES, *AWKWARD):
        for group in [group for group in GROUPS if group in words] or GROUPS:
            if name in _WITH_FILES or group in GROUPS[:3]:
                # A process for each, so that peak memory is its own.
                command = [sys.executable, "-m", "benchmarks.everything", "--alone", name, group]
                with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
                    for text in child.stdout or ():
                        results.append(json.loads(text))
                        print(line(results[-1]), flush=True)
                if child.returncode:
                    print(f"{name} {group}: FAILED with status {child.returncode}", flush=True)
    summarise(results)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--alone"]:
        for result in measure(*sys.argv[2:]):
            print(json.dumps(result), flush=True)
    else:
        main(sys.argv[1:])
