from collections.abc import Iterator

from rules.core.edits import Edit, Set
from rules.core.fields import dig
from rules.core.finding import Finding, code
from rules.core.pods import Pod
from rules.core.registry import rule
from rules.core.snapshot import Snapshot
from rules.security.examples import on_container
from rules.security.faults import literal
from rules.security.standards import (
    STANDARDS,
    belongs_on_pod,
    has_lost,
    judged,
    lacking_inherited,
    setter,
    violation,
)

_ADVICE = "Set `seccompProfile.type` to `RuntimeDefault`."
_ADVICE_ON_OLD_SCC = (
    "On OpenShift it relies on the {} SCC, which refuses every seccomp profile. "
    "Grant one that allows a profile, such as `nonroot-v2`, then set `seccompProfile.type` to `RuntimeDefault`."
)


@rule(
    "security/seccomp",
    "warning",
    summary="A container runs without a seccomp profile.",
    what="`seccompProfile.type: Unconfined` on a pod or container breaks the baseline level, and is an error. "
    "At the restricted level, each container needs `RuntimeDefault` or `Localhost`, its own or the pod's.",
    why="Unless the kubelet is set up otherwise, a container with no profile may make every system call.",
    example=on_container("", "securityContext:\n  seccompProfile:\n    type: RuntimeDefault"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        if policy.version >= (1, 19):
            yield from _unconfined(snapshot, pod)
            if policy.restricted and not policy.excuses_windows(pod):
                yield from _missing(snapshot, pod)


def _unconfined(snapshot: Snapshot, pod: Pod) -> Iterator[Finding]:
    for scope in pod.scopes:
        profile = literal(dig(scope.context, "seccompProfile", "type"))
        if profile not in ("", "RuntimeDefault", "Localhost"):
            field = scope.context_field("seccompProfile", "type")
            advice, edits = _remedy(snapshot, pod, Set(field, "RuntimeDefault"))
            yield violation(
                "baseline",
                scope,
                field,
                "seccompProfile.type",
                f"has the seccomp profile {code(profile)}",
                refusal=f"seccompProfile ({setter(scope)} must not set "
                f'securityContext.seccompProfile.type to "{profile}")',
                advice=advice,
                edits=edits,
            )


def _missing(snapshot: Snapshot, pod: Pod) -> Iterator[Finding]:
    containers = lacking_inherited(pod, "seccompProfile")
    on_pod_itself = bool(containers) and belongs_on_pod(pod, "seccompProfile")
    for container in containers:
        target = pod if on_pod_itself else container
        advice, edits = _remedy(snapshot, pod, Set(target.context_field("seccompProfile"), {"type": "RuntimeDefault"}))
        yield violation(
            "restricted",
            container,
            (pod if has_lost(pod, "seccompProfile") else container).context_field("seccompProfile"),
            "seccompProfile",
            "has no seccomp profile",
            refusal=f"seccompProfile (pod or {setter(container)} must set "
            'securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost")',
            advice=advice,
            edits=edits,
            told_with=target,
        )


def _remedy(snapshot: Snapshot, pod: Pod, edit: Edit) -> tuple[str, list[Edit]]:
    from rules.security.openshift.platform import Platform

    if snapshot.settings(pod.resource.path).openshift is not False:
        usable = snapshot.shared(Platform).constraints(pod)
        refusing = [scc for scc in usable if not scc.allows_seccomp]
        if refusing and not any(scc.uids and scc.allows_seccomp for scc in usable):
            return _ADVICE_ON_OLD_SCC.format(code(refusing[0].name)), []
    return _ADVICE, [] if pod.is_windows else [edit]
