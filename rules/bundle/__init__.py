"""OLM bundles."""

from rules.core.paths import folders_above
from rules.core.snapshot import Snapshot

SOURCES_FOLDER = "config/manifests"  # What `make bundle` builds.


def concerns(snapshot: Snapshot) -> bool:
    folders = {folder for path in snapshot.touched for folder in folders_above(path)}
    has_sources = any(snapshot.repository.below(f"{folder}/{SOURCES_FOLDER}".lstrip("/")) for folder in folders)
    return has_sources or any(unit.kind == "bundle" for unit in snapshot.units)
