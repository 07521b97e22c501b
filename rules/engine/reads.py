"""The words with which a rule says what it reads, and whether a snapshot has any of that."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from rules.engine.pod_pairing import all_pods
from rules.engine.snapshot import Snapshot
from rules.lib.images import is_dockerfile
from rules.lib.kube.groups import is_custom_group
from rules.lib.kube.kustomization import bundle_roots
from rules.lib.paths import folders_above

_FILES = "files:"  # Before a glob for a touched file's whole path, in which `*` also crosses folders.
_CHANGED = "changed:"  # Before what a rule only compares, so that it needs an old tree.
_GRANT_ENDINGS = ("Role", "RoleBinding", "ClusterServiceVersion", "SecurityContextConstraints")


def _kinds(snapshot: Snapshot) -> set[str]:
    return {resource.kind for unit in snapshot.units for resource in (*unit.resources, *unit.dormant)}


def _touches_project_with_bundle(snapshot: Snapshot) -> bool:
    folders = {folder for path in snapshot.touched for folder in folders_above(path)}
    return any(bundle_roots(snapshot.repository, folder) for folder in folders)


WORDS: dict[str, Callable[[Snapshot], object]] = {
    "any object": lambda it: it.shared(_kinds),
    "objects besides CRDs": lambda it: it.shared(_kinds) - {"CustomResourceDefinition"},
    "workloads": lambda it: it.shared(all_pods),
    "custom resources": lambda it: any(is_custom_group(resource.group) for resource in it.resources),
    "grants": lambda it: any(kind.endswith(_GRANT_ENDINGS) for kind in it.shared(_kinds)),
    "charts": lambda it: any(unit.kind == "chart" for unit in it.units),
    "kustomizations": lambda it: any(unit.kind == "kustomization" for unit in it.units),
    "bundles": lambda it: any(unit.kind == "bundle" for unit in it.units),
    "catalogs": lambda it: any(unit.kind == "catalog" for unit in it.units),
    "bundle sources": _touches_project_with_bundle,
    "failed renders": lambda it: any(unit.failure for unit in it.units),
    "manifest files": lambda it: it.files,
    "dockerfiles": lambda it: any(map(is_dockerfile, it.touched)),
}


def is_readable(what: str) -> bool:
    what = what.removeprefix(_CHANGED)
    return what in WORDS or what.startswith(_FILES) or (what.isalnum() and what[0].isupper())


def has(snapshot: Snapshot, what: str) -> bool:
    """`what` is one of `WORDS`, a glob for files, or a kind."""
    if what.startswith(_CHANGED):
        sides = (snapshot, snapshot.before) if snapshot.before and snapshot.before.repository.paths else ()
        return any(has(side, what.removeprefix(_CHANGED)) for side in sides)
    if what in WORDS:
        return bool(WORDS[what](snapshot))
    if what.startswith(_FILES):
        return any(fnmatchcase(path, what.removeprefix(_FILES)) for path in snapshot.touched)
    return what in snapshot.shared(_kinds)
