"""Run every benchmark, each in a process of its own. It takes about an hour."""

import subprocess
import sys

TOPICS = (
    *("layouts", "layout_quality", "embedders", "saidov", "criteria", "verdicts", "tuning", "analysis"),
    *("rendering", "page", "reading --large", "storage", "scale", "everything"),
)

for topic in TOPICS:
    print(f"\n{topic}", flush=True)
    subprocess.run([sys.executable, "-m", *f"benchmarks.{topic}".split()], check=True)
