from collections.abc import Iterator
from functools import partial

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Container
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import strings_at
from rules.security.common.examples import on_container
from rules.security.common.harm import WHEN_CONFINING, confining
from rules.security.common.standards import STANDARDS, judged, lacks, quoted_boolean, setter

_KEY = "allowPrivilegeEscalation"


@rule(
    "security/privilege-escalation",
    "warning",
    reads=["workloads", "Namespace"],
    summary="A container may gain privileges.",
    what="A container whose `allowPrivilegeEscalation` is not `false`. It cannot be set on the pod.",
    why="Without it, a setuid program such as `sudo` gives a process more rights than its parent has. "
    "The restricted level requires it, except in Windows pods.",
    patch=f"{WHEN_CONFINING} There is none beside `privileged` or `SYS_ADMIN`, which contradict it.",
    example=on_container("", "securityContext:\n  allowPrivilegeEscalation: false", patch="unsafe"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        required = policy.restricted and not policy.excuses_windows(pod)
        for container in pod.containers:
            forbidding = partial(
                confining, snapshot, [] if container.context.get(_KEY) == "true" else [container], _KEY
            )
            yield from quoted_boolean(container, "securityContext", _KEY, fix=forbidding)
            if required and (container.context.get(_KEY) is True or lacks(container, _KEY)):
                field = container.context_field(_KEY)
                obstacle = escalates_through(container)
                yield policy.violation(
                    "restricted",
                    container,
                    field,
                    _KEY,
                    "allows privilege escalation",
                    refusal=f"{_KEY} != false ({setter(container)} must set securityContext.{_KEY}=false)",
                    advice=f"Remove {obstacle} first, then set `{_KEY}: false`."
                    if obstacle
                    else f"Set `{_KEY}: false`.",
                    fix=None if obstacle or pod.is_windows else forbidding([Set(field, False)]),
                )


def escalates_through(container: Container) -> str:
    """The setting beside which escalation cannot be switched off, if there is one."""
    if container.context.get("privileged") in (True, "true"):
        return "`privileged`"
    added = strings_at(container.context, "capabilities", "add")
    return "`SYS_ADMIN`" if "SYS_ADMIN" in added or "CAP_SYS_ADMIN" in added else ""
