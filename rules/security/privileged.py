from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.security.common.examples import on_container
from rules.security.common.standards import ON_PURPOSE, STANDARDS, judged, quoted_boolean, setter


@rule(
    "security/privileged",
    "error",
    reads=["workloads", "Namespace"],
    summary="A container is privileged.",
    what="`privileged: true` in a container's security context.",
    why="A privileged container has every capability and the node's devices. The baseline level forbids it.",
    patch="Only a boolean in quotes gets one. It is safe: it takes the quotes away.",
    example=on_container("securityContext:\n  privileged: true"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        for container in pod.containers:
            yield from quoted_boolean(container, "securityContext", "privileged")
            if container.context.get("privileged") is True:
                yield policy.violation(
                    "baseline",
                    container,
                    container.context_field("privileged"),
                    "privileged",
                    "is privileged",
                    refusal=f"privileged ({setter(container)} must not set securityContext.privileged=true)",
                    advice="Remove `privileged`. " + ON_PURPOSE.format("security/privileged"),
                )
