"""Roles and bindings."""

from rules.core.snapshot import Snapshot


def concerns(snapshot: Snapshot) -> bool:
    kinds = ("Role", "Binding", "ServiceAccount", "ClusterServiceVersion")
    return any(resource.kind.endswith(kinds) for resource in snapshot.resources)
