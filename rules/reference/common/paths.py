"""The paths of Argo CD's and Flux's objects."""

from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.lib.quoting import code


def missing_paths(snapshot: Snapshot) -> Iterator[Finding]:
    for location, kind, name, path in snapshot.dead_ends:
        yield Finding(
            location,
            (),
            f"{kind} {code(name)} installs from {code(path)}, which is not in this repository. It stops syncing.",
            advice="Correct the path, or remove the object together with what it installed.",
            key=f"{kind} {name} {path}",
        )
