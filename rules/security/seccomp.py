from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import Fix, unsafe
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.placeholders import literal
from rules.lib.kube.pods import Pod
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import dig
from rules.security.common.examples import on_container
from rules.security.common.harm import WHEN_CONFINING, confining
from rules.security.common.refusals import SCC_DOCS, refusals, told_once
from rules.security.common.standards import (
    STANDARDS,
    Policy,
    belongs_on_pod,
    has_lost,
    judged,
    lacking_inherited,
    setter,
)

_ADVICE = "Set `seccompProfile.type` to `RuntimeDefault`."
_CONDITION = "Only if the program makes no system call that the runtime's default profile blocks."
_ADVICE_ON_OLD_SCC = (
    "On OpenShift it relies on the {} SCC, which refuses every seccomp profile. "
    "Grant one that allows a profile, such as `nonroot-v2`, then set `seccompProfile.type` to `RuntimeDefault`."
)


@rule(
    "security/seccomp",
    "warning",
    reads=["workloads", "Namespace", "grants"],
    summary="A container runs without a seccomp profile.",
    what="`seccompProfile.type: Unconfined` on a pod or container breaks the baseline level, and is an error. "
    "At the restricted level, each container needs `RuntimeDefault` or `Localhost`, its own or the pod's. "
    "On OpenShift, a profile that no SCC of the pod allows is an error; by default only `RuntimeDefault` is allowed.",
    why="Unless the kubelet is set up otherwise, a container with no profile may make every system call.",
    patch=f"It sets `RuntimeDefault`. {WHEN_CONFINING} In place of `Unconfined` it is never safe. "
    "There is none where the pod relies on an SCC that refuses every profile.",
    example=on_container("", "securityContext:\n  seccompProfile:\n    type: RuntimeDefault", patch="unsafe"),
    sources=[STANDARDS, SCC_DOCS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    yield from told_once(_by_standards(snapshot), _by_openshift(snapshot))


def _by_openshift(snapshot: Snapshot) -> Iterator[Finding]:
    for refusal in refusals(snapshot, "seccompProfile"):
        profile = refusal.demand.value
        yield refusal.finding(
            "seccompProfile.type" if profile == "unconfined" else f"seccompProfile {profile}",
            f"has the seccomp profile {code(profile)}, and OpenShift allows only `RuntimeDefault`",
            error=f"{profile} is not an allowed seccomp profile. Valid values are [runtime/default]",
            advice="Use `RuntimeDefault`, or grant the pod's own account an SCC that lists the profile.",
        )


def _by_standards(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        if policy.version >= (1, 19):
            yield from _unconfined(snapshot, policy, pod)
            if policy.restricted and not policy.excuses_windows(pod):
                yield from _missing(snapshot, policy, pod)


def _unconfined(snapshot: Snapshot, policy: Policy, pod: Pod) -> Iterator[Finding]:
    for scope in pod.scopes:
        profile = literal(dig(scope.context, "seccompProfile", "type"))
        if profile not in ("", "RuntimeDefault", "Localhost"):
            field = scope.context_field("seccompProfile", "type")
            advice, fix = _remedy(snapshot, pod, unsafe([Set(field, "RuntimeDefault")], condition=_CONDITION))
            yield policy.violation(
                "baseline",
                scope,
                field,
                "seccompProfile.type",
                f"has the seccomp profile {code(profile)}",
                refusal=f"seccompProfile ({setter(scope)} must not set "
                f'securityContext.seccompProfile.type to "{profile}")',
                advice=advice,
                fix=fix,
            )


def _missing(snapshot: Snapshot, policy: Policy, pod: Pod) -> Iterator[Finding]:
    containers = lacking_inherited(pod, "seccompProfile")
    on_pod_itself = bool(containers) and belongs_on_pod(pod, "seccompProfile")
    # Asking for the pod's SCCs may cost a render, which an old lack is not worth.
    old = {it.name for it in lacking_inherited(pod.before, "seccompProfile")} if pod.before else set()
    for container in containers:
        is_heard = not snapshot.is_past and (container.name not in old or policy.enforced is not None)
        target = pod if on_pod_itself else container
        edit = Set(target.context_field("seccompProfile"), {"type": "RuntimeDefault"})
        reached = target.heirs("seccompProfile")
        fix = confining(snapshot, reached, "seccompProfile", [edit])
        advice, fix = _remedy(snapshot, pod, fix) if is_heard else (_ADVICE, None)
        yield policy.violation(
            "restricted",
            container,
            (pod if has_lost(pod, "seccompProfile") else container).context_field("seccompProfile"),
            "seccompProfile",
            "has no seccomp profile",
            refusal=f"seccompProfile (pod or {setter(container)} must set "
            'securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost")',
            advice=advice,
            fix=fix,
            told_with=target,
        )


def _remedy(snapshot: Snapshot, pod: Pod, fix: Fix | None) -> tuple[str, Fix | None]:
    from rules.security.common.platform import Platform

    if snapshot.settings(pod.resource.path).openshift is not False:
        usable = snapshot.shared(Platform).constraints(pod)
        refusing = [scc for scc in usable if not scc.allows_seccomp]
        if refusing and not any(scc.uids and scc.allows_seccomp for scc in usable):
            return _ADVICE_ON_OLD_SCC.format(code(refusing[0].name)), None
    return _ADVICE, None if pod.is_windows else fix
