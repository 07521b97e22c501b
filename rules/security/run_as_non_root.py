from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import Fix
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Container, Pod, Scope
from rules.lib.yaml.edits import Edit, Set
from rules.security.common.examples import on_container
from rules.security.common.harm import requiring_non_root
from rules.security.common.standards import (
    STANDARDS,
    Policy,
    belongs_on_pod,
    has_lost,
    judged,
    lacking_inherited,
    quoted_boolean,
    setter,
)
from rules.security.common.users import user_of

_KEY = "runAsNonRoot"
_ADVICE = "Set `runAsNonRoot: true`."


@rule(
    "security/run-as-non-root",
    "warning",
    reads=["workloads", "Namespace"],
    summary="A container may run as root.",
    what="`runAsNonRoot: false` on a pod or container, or a container with no `runAsNonRoot: true`, its own or the "
    "pod's. A `runAsUser` is not enough. From Kubernetes 1.35, `hostUsers: false` excuses it.",
    why="The restricted level requires it. With it the kubelet refuses an image that runs as root or as a named user.",
    patch="Safe where the container is known to run as a number other than 0: from `runAsUser`, from its "
    "Dockerfile, or because the same image ran under `runAsNonRoot` before. There is none where it runs as "
    "root or as a name.",
    example=on_container("", "securityContext:\n  runAsNonRoot: true", patch="unsafe"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        for scope in pod.scopes:
            yield from _quoted(snapshot, scope)
        if policy.restricted and not policy.excuses_user_namespace(pod):
            yield from _switched_off(snapshot, policy, pod)
            yield from _missing(snapshot, policy, pod)


def _quoted(snapshot: Snapshot, scope: Scope) -> Iterator[Finding]:
    bound = scope.heirs(_KEY) if scope.context.get(_KEY) == "true" else []
    return quoted_boolean(scope, "securityContext", _KEY, fix=lambda edits: _remedy(snapshot, bound, edits)[1])


def _switched_off(snapshot: Snapshot, policy: Policy, pod: Pod) -> Iterator[Finding]:
    for scope in pod.scopes:
        if scope.context.get(_KEY) is False:
            advice, fix = _remedy(snapshot, scope.heirs(_KEY), [Set(scope.context_field(_KEY), True)])
            yield policy.violation(
                "restricted",
                scope,
                scope.context_field(_KEY),
                _KEY,
                "sets `runAsNonRoot: false`",
                refusal=f"runAsNonRoot != true ({setter(scope)} must not set securityContext.runAsNonRoot=false)",
                advice=advice,
                fix=fix,
            )


def _missing(snapshot: Snapshot, policy: Policy, pod: Pod) -> Iterator[Finding]:
    containers = lacking_inherited(pod, _KEY)
    fits_pod = bool(containers) and belongs_on_pod(pod, _KEY)
    on_pod_itself = fits_pod and not any(user_of(snapshot, container).remedy for container in containers)
    for container in containers:
        target = pod if on_pod_itself else container
        advice, fix = _remedy(snapshot, target.heirs(_KEY), [Set(target.context_field(_KEY), True)])
        yield policy.violation(
            "restricted",
            container,
            (pod if has_lost(pod, _KEY) else container).context_field(_KEY),
            _KEY,
            "lacks `runAsNonRoot: true`",
            refusal=f"runAsNonRoot != true (pod or {setter(container)} must set securityContext.runAsNonRoot=true)",
            advice=advice,
            fix=fix,
            told_with=target,
        )


def _remedy(snapshot: Snapshot, containers: list[Container], edits: list[Edit]) -> tuple[str, Fix | None]:
    first, fix = requiring_non_root({container: user_of(snapshot, container) for container in containers}, edits)
    return f"{_ADVICE} {first}".strip(), fix
