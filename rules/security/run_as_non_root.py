from collections.abc import Iterator

from rules.core.edits import Set
from rules.core.finding import Finding
from rules.core.pods import Container, Pod
from rules.core.registry import rule
from rules.core.snapshot import Snapshot
from rules.security.examples import on_container
from rules.security.standards import (
    STANDARDS,
    belongs_on_pod,
    has_lost,
    judged,
    lacking_inherited,
    quoted_boolean,
    setter,
    violation,
)

_KEY = "runAsNonRoot"
_ADVICE = "Set `runAsNonRoot: true`."


@rule(
    "security/run-as-non-root",
    "warning",
    summary="A container may run as root.",
    what="`runAsNonRoot: false` on a pod or container, or a container with no `runAsNonRoot: true`, its own or the "
    "pod's. A `runAsUser` is not enough. From Kubernetes 1.35, `hostUsers: false` excuses it.",
    why="The restricted level requires it. With it the kubelet refuses an image that runs as root or as a named "
    "user, so no patch is offered where the image's Dockerfile shows one.",
    example=on_container("", "securityContext:\n  runAsNonRoot: true"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        for scope in pod.scopes:
            yield from quoted_boolean(scope, "securityContext", _KEY)
        if policy.restricted and not policy.excuses_user_namespace(pod):
            yield from _switched_off(snapshot, pod)
            yield from _missing(snapshot, pod)


def _switched_off(snapshot: Snapshot, pod: Pod) -> Iterator[Finding]:
    for scope in pod.scopes:
        if scope.context.get(_KEY) is False:
            safe, caveat = _can_start(snapshot, scope.heirs(_KEY))
            yield violation(
                "restricted",
                scope,
                scope.context_field(_KEY),
                _KEY,
                "sets `runAsNonRoot: false`",
                refusal=f"runAsNonRoot != true ({setter(scope)} must not set securityContext.runAsNonRoot=false)",
                advice=f"{_ADVICE} {caveat}".strip(),
                edits=[Set(scope.context_field(_KEY), True)] if safe else [],
            )


def _missing(snapshot: Snapshot, pod: Pod) -> Iterator[Finding]:
    containers = lacking_inherited(pod, _KEY)
    on_pod_itself = bool(containers) and belongs_on_pod(pod, _KEY) and _can_start(snapshot, containers)[0]
    for container in containers:
        target = pod if on_pod_itself else container
        safe, caveat = _can_start(snapshot, [container])
        yield violation(
            "restricted",
            container,
            (pod if has_lost(pod, _KEY) else container).context_field(_KEY),
            _KEY,
            "lacks `runAsNonRoot: true`",
            refusal=f"runAsNonRoot != true (pod or {setter(container)} must set securityContext.runAsNonRoot=true)",
            advice=f"{_ADVICE} {caveat}".strip(),
            edits=[Set(target.context_field(_KEY), True)] if safe else [],
            told_with=target,
        )


def _can_start(snapshot: Snapshot, containers: list[Container]) -> tuple[bool, str]:
    """Whether the kubelet may still start them with `runAsNonRoot`, and what to tell the reader about that."""
    from rules.security.images.builds import Builds

    if any(container.effective("runAsUser") == 0 for container in containers):
        return False, "Remove `runAsUser: 0` first: the kubelet does not start a container that has both."
    return snapshot.shared(Builds).run_as_non_root([c for c in containers if c.effective("runAsUser") is None])
