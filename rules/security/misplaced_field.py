from collections.abc import Iterator

from rules.core.edits import Edit, Remove, Set
from rules.core.fields import dotted, strings_at
from rules.core.finding import Finding, code
from rules.core.pods import Container, Pod, Scope, all_pods
from rules.core.registry import Example, rule
from rules.core.snapshot import Snapshot
from rules.security.examples import on_container, on_pod
from rules.security.faults import fault
from rules.security.privilege_escalation import escalates_through

_ONLY_ON_CONTAINERS = ("allowPrivilegeEscalation", "capabilities", "privileged", "procMount", "readOnlyRootFilesystem")
_ONLY_ON_PODS = (
    "fsGroup",
    "fsGroupChangePolicy",
    "seLinuxChangePolicy",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "sysctls",
)
_SETTING = "securityContext:\n  readOnlyRootFilesystem: true"


@rule(
    "security/misplaced-field",
    "error",
    summary="A security setting is on the pod and belongs on a container, or the reverse.",
    what=f"On the pod: {', '.join(map(code, _ONLY_ON_CONTAINERS))}. "
    f"On a container: {', '.join(map(code, _ONLY_ON_PODS))}.",
    why="Pods and containers both have a `securityContext`, with different fields. `kubectl apply` refuses the "
    "object. A lenient client drops the field, and the pod runs without the setting.",
    example=Example(on_pod(_SETTING).wrong, on_container(_SETTING).wrong),
    sources=["https://kubernetes.io/docs/tasks/configure-pod-container/security-context/"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod in snapshot.shared(all_pods):
        # Beside `containers`, a custom resource may have a `securityContext` of its own design.
        if not pod.guessed or (len(pod.field) > 1 and pod.field[-1] in ("spec", "podSpec")):
            for key in _ONLY_ON_CONTAINERS:
                if key in pod.context:
                    yield _misplaced(pod, key, "each container", _moved_down(pod, key))
        for container in pod.containers:
            for key in _ONLY_ON_PODS:
                if key in container.context:
                    yield _misplaced(container, key, "the pod", _moved_up(container, key))


def _misplaced(scope: Scope, key: str, home: str, edits: list[Edit]) -> Finding:
    field = scope.context_field(key)
    return fault(
        scope,
        field,
        f"misplaced {key}",
        f"has `{key}` in a security context that has no such field, so `kubectl apply` fails "
        "and lenient clients drop the setting.",
        error=f'strict decoding error: unknown field "{dotted(field)}"',
        advice=f"Move it to the `securityContext` of {home}.",
        edits=[] if scope.pod.is_windows else edits,
    )


def _moved_down(pod: Pod, key: str) -> list[Edit]:
    """Nothing where the move would grant something that the pod now runs without, or make it invalid."""
    value = pod.context[key]
    heirs = pod.heirs(key)
    if key == "capabilities":
        safe = isinstance(value, dict) and set(strings_at(value, "add")) <= {"NET_BIND_SERVICE"}
    elif key == "allowPrivilegeEscalation":
        safe = value is False and not any(map(escalates_through, heirs))
    else:
        safe = key == "readOnlyRootFilesystem" or value in (False, "Default")
    return [Remove(pod.context_field(key)), *(Set(heir.context_field(key), value) for heir in heirs)] if safe else []


def _moved_up(container: Container, key: str) -> list[Edit]:
    """Nothing where the pod already says something else."""
    pod, value = container.pod, container.context[key]
    removal = Remove(container.context_field(key))
    if pod.context.get(key) is None:
        return [removal, Set(pod.context_field(key), value)]
    return [removal] if pod.context[key] == value else []
