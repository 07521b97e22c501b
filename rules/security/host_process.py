from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.yaml.fields import dig
from rules.security.common.examples import on_pod
from rules.security.common.standards import ON_PURPOSE, STANDARDS, judged, setter


@rule(
    "security/host-process",
    "error",
    reads=["workloads", "Namespace"],
    summary="A Windows container runs as a process of the host.",
    what="`windowsOptions.hostProcess: true` in the security context of a pod or container.",
    why="A HostProcess container has the run of its Windows node. The baseline level forbids it.",
    example=on_pod("hostNetwork: true\nsecurityContext:\n  windowsOptions:\n    hostProcess: true"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        for scope in pod.scopes:
            if dig(scope.context, "windowsOptions", "hostProcess") is True:
                yield policy.violation(
                    "baseline",
                    scope,
                    scope.context_field("windowsOptions", "hostProcess"),
                    "hostProcess",
                    "runs as a process of its Windows host",
                    refusal=f"hostProcess ({setter(scope)} must not set "
                    "securityContext.windowsOptions.hostProcess=true)",
                    advice="Remove `hostProcess`. " + ON_PURPOSE.format("security/host-process"),
                )
