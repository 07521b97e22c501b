from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.yaml.fields import integer, mappings_at
from rules.security.common.examples import on_container
from rules.security.common.standards import ON_PURPOSE, STANDARDS, judged, setter


@rule(
    "security/host-ports",
    "error",
    reads=["workloads", "Namespace"],
    summary="A container takes a port of the node.",
    what="A `hostPort` other than 0. With `hostNetwork: true`, every `containerPort` becomes one.",
    why="A host port opens the container on the node's address, and only one pod on a node can hold it. "
    "The baseline level forbids it.",
    example=on_container("ports:\n- containerPort: 8080\n  hostPort: 80", "ports:\n- containerPort: 8080"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        on_host_network = pod.data.get("hostNetwork") is True
        for container in pod.containers:
            taken = set()  # TCP and UDP on one number are one fault.
            for place, port in mappings_at(container.data, "ports"):
                key = "containerPort" if on_host_network and not port.get("hostPort") else "hostPort"
                number = integer(port.get(key))
                if not number or number in taken:
                    continue
                taken.add(number)
                yield policy.violation(
                    "baseline",
                    container,
                    (*container.field, *place, key),
                    f"hostPort {number}",
                    f"takes port {number} of the node" + (" through `hostNetwork`" if on_host_network else ""),
                    refusal=f"hostPort ({setter(container)} uses hostPort {number})",
                    advice="Expose the port with a Service. " + ON_PURPOSE.format("security/host-ports"),
                    told_with=pod if on_host_network else None,
                )
