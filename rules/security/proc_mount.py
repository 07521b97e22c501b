from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.placeholders import literal
from rules.lib.quoting import code
from rules.security.common.examples import on_container
from rules.security.common.standards import ON_PURPOSE, STANDARDS, Level, judged, setter


@rule(
    "security/proc-mount",
    "error",
    reads=["workloads", "Namespace"],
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
