"""Node ports that only a cluster with a range of its own accepts."""

from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.lib.yaml.fields import FieldPath, dig, mappings_at
from rules.object.common.subjects import Subject

_USUAL = range(30000, 32768)


def unusual_node_ports(subject: Subject) -> Iterator[Finding]:
    if subject.resource.kind != "Service" or dig(subject.data, "spec", "type") not in ("NodePort", "LoadBalancer"):
        return
    for field, port in _unusual(subject.data):
        if not subject.snapshot.shared(_has_wider_range):
            yield subject.finding(
                field,
                f"{subject.label} asks for the node port {port}, which the API server refuses unless its range is "
                "widened.",
                "range",
                told_with="node ports",
                error=f"Invalid value: {port}: provided port is not in the valid range. The range of valid ports is "
                "30000-32767",
                severity="warning",
            )


def _has_wider_range(snapshot: Snapshot) -> bool:
    """Who had such a port before has such a cluster."""
    olds = snapshot.before.resources if snapshot.before else ()
    return any(any(_unusual(it.data)) for it in olds if it.kind == "Service")


def _unusual(service: object) -> Iterator[tuple[FieldPath, int]]:
    for field, entry in mappings_at(service, "spec", "ports"):
        port = entry.get("nodePort")
        if type(port) is int and 0 < port < 2**16 and port not in _USUAL:
            yield (*field, "nodePort"), port
