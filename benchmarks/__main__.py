"""Run every benchmark, each in a process of its own. It takes about 45 minutes."""

import subprocess
import sys

TOPICS = ("criteria", "saidov", "embedders", "reading --large", "storage", "rendering", "scale", "everything")

for topic in TOPICS:
    print(f"\n{topic}", flush=True)
    subprocess.run([sys.executable, "-m", *f"benchmarks.{topic}".split()], check=True)
