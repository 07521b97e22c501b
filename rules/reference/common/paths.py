"""The paths of Argo CD's and Flux's objects."""

import posixpath
import re
from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.lib.kube.kustomization import KustomizationFile, joined, possible_paths
from rules.lib.kube.repository import Repository
from rules.lib.paths import folders_above
from rules.lib.quoting import code
from rules.lib.severity import Severity

_COMMENTED_OUT = r"(?m)^[ \t]*#[ \t#]*-[ \t]*([^\s#]+)"


def missing_paths(snapshot: Snapshot) -> Iterator[Finding]:
    for location, kind, name, path in snapshot.dead_ends:
        severity, consequence = _consequence(snapshot.repository, location.path)
        yield Finding(
            location,
            (),
            f"{kind} {code(name)} installs from {code(path)}, which is not in this repository. {consequence}",
            advice="Correct the path, or remove the object together with what it installed.",
            severity=severity,
            key=f"{kind} {name} {path}",
        )


def _consequence(repository: Repository, path: str) -> tuple[Severity, str]:
    """By whether the kustomizations above the installer's own file install it."""
    places = (place for folder in folders_above(path) for place in possible_paths(folder))
    above = [KustomizationFile(file) for file in repository.files(places)]
    listed = {entry for it in above for entry in it.paths_of("resource", "patch")}
    if path not in listed:
        if any(joined(it.folder, entry) == path for it in above for entry in re.findall(_COMMENTED_OUT, it.file.text)):
            return "notice", "Its file is commented out of the kustomization."
        beside = (entry for entry in listed if posixpath.dirname(entry) == posixpath.dirname(path))
        if any(entry in repository.paths for entry in beside):
            return "warning", "Its file is left out of the kustomization. If it was applied by hand, it stops syncing."
    return "error", "It stops syncing."
