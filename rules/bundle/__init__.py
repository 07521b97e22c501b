"""OLM bundles."""

from rules.engine.snapshot import Snapshot
from rules.lib.kube.kustomization import bundle_roots
from rules.lib.paths import folders_above


def concerns(snapshot: Snapshot) -> bool:
    folders = {folder for path in snapshot.touched for folder in folders_above(path)}
    has_sources = any(bundle_roots(snapshot.repository, folder) for folder in folders)
    return has_sources or any(unit.kind == "bundle" for unit in snapshot.units)
