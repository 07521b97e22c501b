"""Times `manifest-review check` against Trivy, as whole processes in turn, and how it scales.

python -m benchmarks.command_line                    on generated input
python -m benchmarks.command_line FOLDER [--base OLD]  on any folder or file; Trivy reads only FOLDER
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from operator import truediv
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import inputs
from tests.cli.shell import write

OURS = [str(Path(sys.executable).with_name("manifest-review")), "check"]
TRIVY = ["trivy", "config", "--skip-check-update", "--skip-version-check", "--disable-telemetry", "--quiet"]


class Cost(NamedTuple):
    wall: float
    cpu: float  # Children included.
    mib: float  # The peak of the largest process.

    def __str__(self) -> str:
        return f"{self.wall:.3f} s, {self.cpu:.3f} s CPU, {self.mib:.0f} MiB"


def measure(command: Sequence[str], folder: Path) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{command[0]} ended with status {process.returncode}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def typical(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def race(name: str, target: Path, base: Path | None, rounds: int, earlier: str | None) -> None:
    folder, path = (target, ".") if target.is_dir() else (target.parent, target.name)
    arguments = [path, *(["--base", str(base)] if base else [])]
    rivals = {"Trivy": [*TRIVY, path], **({"earlier": [earlier, "check", *arguments]} if earlier else {})}
    commands = {"ours": [*OURS, *arguments], **rivals}
    turns = [{who: measure(command, folder) for who, command in commands.items()} for _ in range(rounds + 1)][1:]
    print(name)
    for who in commands:
        print(f"  {who}: {typical([turn[who] for turn in turns])}")
    for who in rivals:
        ratio = typical([Cost(*map(truediv, turn[who], turn["ours"])) for turn in turns])
        print(
            f"  {who} / ours, median: {ratio.wall:.2f}x the time, {ratio.cpu:.2f}x the CPU, {ratio.mib:.1f}x the memory"
        )


def _generated(scratch: Path, count: int) -> Path:
    return Path(write(scratch / str(count), inputs.many_manifests(count)))


def scale(scratch: Path, rounds: int) -> None:
    with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts at this process's, which must stay small.
        folders = {count: pool.submit(_generated, scratch, count).result() for count in (200, 2_000, 20_000)}
    # In turn, so that a machine whose speed drifts slows all sizes alike.
    turns = [{count: measure(OURS, folder) for count, folder in folders.items()} for _ in range(5)]
    costs = {count: typical([turn[count] for turn in turns]) for count in folders}
    for count in folders:
        growth = f", {costs[count].wall / costs[count // 10].wall:.1f}x the time" if count // 10 in costs else ""
        print(f"{count} manifests, one in ten with a fix: {costs[count]}{growth}")
    folder = folders[20_000]
    who = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in ["init", "-q"], ["add", "-A"], [*who, "-c", "gc.auto=0", "commit", "-qm", "base"]:
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    write(folder, {"apps/0/app1.yaml": inputs.deployment("app1", has_fault=True)})
    print("One changed file among them:", typical([measure([*OURS, "--base", "HEAD"], folder) for _ in range(rounds)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--base", type=Path, help="a folder that holds the old tree")
    parser.add_argument("--rounds", type=int, default=9, help="after one to warm up")
    parser.add_argument("--earlier", metavar="COMMAND", help="another version's manifest-review, to run in turn too")
    arguments = parser.parse_args()
    if arguments.folder:
        base = arguments.base and arguments.base.resolve()
        race(str(arguments.folder), arguments.folder.resolve(), base, arguments.rounds, arguments.earlier)
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        small = write(scratch / "small", {"app.yaml": inputs.deployment("web", has_fault=True)})
        race("One small manifest with a fix", small, None, arguments.rounds, arguments.earlier)
        old = write(scratch / "old", {"crd.yaml": inputs.big_crd("secretRef")})
        new = write(scratch / "new", {"crd.yaml": inputs.big_crd("secret")})
        race("A 2 MB CRD that renames a field", new, old, arguments.rounds, arguments.earlier)
        scale(scratch, arguments.rounds)


if __name__ == "__main__":
    main()
