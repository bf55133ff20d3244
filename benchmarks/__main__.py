"""Run every benchmark, each in a process of its own. It takes about an hour."""

import subprocess
import sys

for topic in ("criteria", "saidov", "embedders", "reading", "storage", "rendering", "scale", "everything"):
    print(f"\n{topic}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{topic}"], check=True)
