"""Times reviews that go through kustomize. Run from the repository's root: python -m benchmarks.kustomize"""

import gc
import resource
import time
from collections.abc import Collection, Mapping

from benchmarks import inputs
from bot.config import Config
from bot.review.pipeline import review
from bot.trees.memory import MemoryTree
from bot.trees.tree import Entry, Unreadable

ROUNDS = 5
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      containers:
      - {name: app, image: example.com/NAME}
"""


class CountingTree(MemoryTree):
    """Lists its files once, ahead of the clock, as git and GitHub give ids for free."""

    def __init__(self, files: Mapping[str, str]) -> None:
        super().__init__({path: text.encode() for path, text in files.items()})
        self._entries = super().entries()
        self.files_read = 0

    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Unreadable]:
        self.files_read += len(paths)
        return super().read(paths)


def application(name: str) -> dict[str, str]:
    maps = {f"c{n}.yaml": f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}-{n}}}\n" for n in range(7)}
    files = {"web.yaml": DEPLOYMENT.replace("NAME", name), **maps}
    return {
        **{f"apps/{name}/{path}": text for path, text in files.items()},
        f"apps/{name}/kustomization.yaml": f"namePrefix: {name}-\nresources: [{', '.join(files)}]\n",
        f"prod/{name}/kustomization.yaml": f"namespace: {name}\nresources: [../../apps/{name}]\n",
    }


def cpu_seconds() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(title: str, files: dict[str, str], changed: str) -> None:
    old, new = CountingTree(files), CountingTree(files | {changed: files[changed] + "# Changed.\n"})
    times = []
    for _ in range(ROUNDS):
        started = cpu_seconds()
        report = review(old, new, Config())
        times.append(cpu_seconds() - started)
        if report.skipped:
            raise SystemExit(report.skipped[0].reason)
    print(f"{title}: {min(times):.2f} s of CPU, {(old.files_read + new.files_read) // ROUNDS} files read")


def main() -> None:
    gc.disable()  # As `check` does.
    one = application("app0")
    measure("One base and overlay", one, "apps/app0/web.yaml")
    many = {path: text for number in range(2000) for path, text in application(f"app{number}").items()}
    measure(f"One of {len(many):,} files, 4,000 kustomizations", many, "apps/app1234/web.yaml")
    crd = inputs.big_crd("last")
    measure(f"A changed CRD of {len(crd) / 1e6:.1f} MB", one | {"apps/app0/c0.yaml": crd}, "apps/app0/c0.yaml")


if __name__ == "__main__":
    main()
