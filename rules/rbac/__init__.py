"""Roles and bindings."""

from rules.engine.snapshot import Snapshot


def concerns(snapshot: Snapshot) -> bool:
    kinds = ("Role", "Binding", "ServiceAccount", "ClusterServiceVersion", "SecurityContextConstraints")
    return any(resource.kind.endswith(kinds) for resource in snapshot.resources)
