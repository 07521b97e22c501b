from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.yaml.fields import integer
from rules.security.common.examples import on_container
from rules.security.common.refusals import SCC_DOCS, refusals, told_once
from rules.security.common.standards import ON_PURPOSE, STANDARDS, judged, setter


@rule(
    "security/run-as-root",
    "warning",
    reads=["workloads", "Namespace", "grants"],
    summary="A pod or container asks to run as root.",
    what="`runAsUser: 0` on a pod or container. From Kubernetes 1.35, `hostUsers: false` excuses it. "
    "On OpenShift it is an error at any level, unless the pod may use an SCC that allows root.",
    why="A process that escapes such a container is root on the node. The restricted level forbids it, "
    "on the pod even if every container names another user.",
    example=on_container("securityContext:\n  runAsUser: 0", "securityContext:\n  runAsNonRoot: true"),
    sources=[STANDARDS, SCC_DOCS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    yield from told_once(_by_standards(snapshot), _by_openshift(snapshot))


def _by_openshift(snapshot: Snapshot) -> Iterator[Finding]:
    for refusal in refusals(snapshot, "runAsUser"):
        if refusal.demand.value == 0:
            yield refusal.finding(
                "runAsUser=0",
                "asks to run as root, and OpenShift allows only the UIDs of the namespace's own range",
                error="runAsUser: Invalid value: 0: must be in the ranges: […]",
                advice="Remove `runAsUser`, or grant the pod's own account an SCC that allows root, such as `anyuid`.",
            )


def _by_standards(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "restricted"):
        if policy.version < (1, 23) or policy.excuses_user_namespace(pod):
            continue
        for scope in pod.scopes:
            if integer(scope.context.get("runAsUser")) == 0:
                yield policy.violation(
                    "restricted",
                    scope,
                    scope.context_field("runAsUser"),
                    "runAsUser=0",
                    "asks to run as root",
                    refusal=f"runAsUser=0 ({setter(scope)} must not set runAsUser=0)",
                    advice="Remove `runAsUser`, and build the image with a numeric `USER`. "
                    + ON_PURPOSE.format("security/run-as-root"),
                )
