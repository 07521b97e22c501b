"""The CPU time of `check` on a change to one template of a chart, and on one to its helpers.

    python -m benchmarks.large_charts CLONE CHART_FOLDER TEMPLATE HELPERS

TEMPLATE and HELPERS are names in the chart. A space is put before the colon of every tenth key of the one, and of every
key of the other. CLONE is a working tree, and is left as it was.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path


def measure(clone: Path, file: Path, every: int) -> str:
    original = file.read_bytes()
    lines = original.split(b"\n")
    keys = [index for index, line in enumerate(lines) if re.match(rb"\s*[\w./-]+:( [^|>]*)?$", line)]
    for index in keys[::every]:
        lines[index] = lines[index].replace(b":", b" :", 1)
    try:
        file.write_bytes(b"\n".join(lines))
        started = sum(os.times()[2:4])
        command = [sys.executable, "-P", "-m", "bot", "check", "--base", "HEAD", "--format", "json"]
        done = subprocess.run(command, cwd=clone, capture_output=True, check=False)
        seconds = sum(os.times()[2:4]) - started
    finally:
        file.write_bytes(original)
    report = json.loads(done.stdout)
    counts = (f"{len(report[key])} {key}" for key in ("reviewed", "findings", "skipped"))
    return f"{file.relative_to(clone)}: {len(keys[::every])} lines, {seconds:.1f} s, {', '.join(counts)}"


if __name__ == "__main__":
    clone, folder, template, helpers = map(Path, sys.argv[1:])
    print(measure(clone, clone / folder / template, every=10))
    print(measure(clone, clone / folder / helpers, every=1))
