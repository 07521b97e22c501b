"""The paths of Argo CD's and Flux's objects."""

import posixpath
from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping, Roundup
from rules.engine.snapshot import Snapshot
from rules.lib.kube.kustomization import KustomizationFile, kustomizations_above
from rules.lib.paths import folders_above
from rules.lib.quoting import code
from rules.lib.severity import Severity


def missing_paths(snapshot: Snapshot) -> Iterator[Finding]:
    for location, kind, name, path in snapshot.dead_ends:
        severity, consequence = _consequence(snapshot, location.path)
        yield Finding(
            location,
            (),
            f"{kind} {code(name)} installs from {code(path)}, which is not in this repository. {consequence}",
            advice="Correct the path, or remove the object together with what it installed.",
            severity=severity,
            key=f"{kind} {name} {path}",
            grouping=Grouping(roundup=Roundup("Other paths that lead nowhere")),
        )


def _consequence(snapshot: Snapshot, path: str) -> tuple[Severity, str]:
    """By whether the kustomizations above the installer's own file install it."""
    repository = snapshot.repository
    above = kustomizations_above(repository, path)
    listed = _listed(above)
    if path not in listed:
        if any(path in it.commented_out() for it in above):
            return "notice", "Its file is commented out of the kustomization."
        earlier = kustomizations_above((snapshot.before or snapshot).repository, path)
        was_named = path in _listed(earlier) or any(path in it.commented_out() for it in earlier)
        if was_named and listed.isdisjoint(folders_above(path)):
            return "notice", "Its file is taken out of the kustomization."
        beside = (entry for entry in listed if posixpath.dirname(entry) == posixpath.dirname(path))
        if any(entry in repository.paths for entry in beside):
            return "warning", "Its file is left out of the kustomization. If it was applied by hand, it stops syncing."
    return "error", "It stops syncing."


def _listed(kustomizations: list[KustomizationFile]) -> set[str]:
    return {entry for it in kustomizations for entry in it.paths_of("resource", "patch")}
