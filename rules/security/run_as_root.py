from collections.abc import Iterator

from rules.engine.finding import Cause, Finding
from rules.engine.pod_pairing import all_pods
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.quoting import code
from rules.lib.yaml.fields import integer
from rules.security.common.examples import on_container
from rules.security.common.faults import fault
from rules.security.common.refusals import SCC_DOCS, refusals, told_once
from rules.security.common.standards import ON_PURPOSE, STANDARDS, judged, setter


@rule(
    "security/run-as-root",
    "warning",
    reads=["workloads", "Namespace", "grants"],
    summary="A pod or container asks to run as root.",
    what="`runAsUser: 0` on a pod or container. From Kubernetes 1.35, `hostUsers: false` excuses it. "
    "On OpenShift it is an error at any level, unless the pod may use an SCC that allows root. "
    "So it is anywhere beside `runAsNonRoot: true`, since the kubelet does not start such a container.",
    why="A process that escapes such a container is root on the node. The restricted level forbids it, "
    "on the pod even if every container names another user.",
    example=on_container("securityContext:\n  runAsUser: 0", "securityContext:\n  runAsNonRoot: true"),
    sources=[STANDARDS, SCC_DOCS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    told = told_once(_by_standards(snapshot), _by_openshift(snapshot))
    yield from {(it.subject, it.field): it for it in (*told, *_by_kubelet(snapshot))}.values()


def _by_kubelet(snapshot: Snapshot) -> Iterator[Finding]:
    pods = (pod for pod in snapshot.shared(all_pods) if pod.is_complete and not pod.is_windows)
    for container in (it for pod in pods for it in pod.containers):
        if container.effective("runAsNonRoot") is True and integer(container.effective("runAsUser")) == 0:
            asking, forbidding = (
                container.pod if container.context.get(key) is None else container
                for key in ("runAsUser", "runAsNonRoot")
            )
            yield fault(
                asking,
                asking.context_field("runAsUser"),
                "runAsUser=0",
                "asks to run as root and also has `runAsNonRoot: true`, so the kubelet does not start it.",
                error="container's runAsUser breaks non-root policy",
                advice=f"Choose another user, or give container {code(container.name)} `runAsNonRoot: false`.",
                severity="error",
            ).but(cause=Cause([(container.pod.resource, forbidding.context_field("runAsNonRoot"))]))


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
