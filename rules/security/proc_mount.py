from collections.abc import Iterator

from rules.core.finding import Finding, code
from rules.core.registry import rule
from rules.core.snapshot import Snapshot
from rules.security.examples import on_container
from rules.security.faults import literal
from rules.security.standards import (
    ON_PURPOSE,
    STANDARDS,
    Level,
    judged,
    setter,
)


@rule(
    "security/proc-mount",
    "error",
    summary="A container unmasks `/proc`.",
    what="A `procMount` other than `Default`. From Kubernetes 1.35 the baseline level allows it in a pod with "
    "`hostUsers: false`; the restricted level never does.",
    why="The default masks hide the kernel's interfaces in `/proc` from the container.",
    example=on_container("securityContext:\n  procMount: Unmasked"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        level: Level = "restricted" if policy.excuses_user_namespace(pod) else "baseline"
        for container in pod.containers if policy.restricted or level == "baseline" else ():
            mount = literal(container.context.get("procMount"))
            if mount not in ("", "Default"):
                yield policy.violation(
                    level,
                    container,
                    container.context_field("procMount"),
                    "procMount",
                    f"mounts `/proc` as {code(mount)}",
                    refusal=f'procMount ({setter(container)} must not set securityContext.procMount to "{mount}")',
                    advice="Remove `procMount`. " + ON_PURPOSE.format("security/proc-mount"),
                )
