from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import Fix, safe, unsafe
from rules.engine.pod_pairing import all_pods
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Container, Pod, Scope
from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit, Remove, Set
from rules.lib.yaml.fields import dotted, strings_at
from rules.security.common.examples import on_container, on_pod
from rules.security.common.faults import fault
from rules.security.common.harm import confining
from rules.security.common.previous import ran_with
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
    reads=["workloads"],
    summary="A security setting is on the pod and belongs on a container, or the reverse.",
    what=f"On the pod: {', '.join(map(code, _ONLY_ON_CONTAINERS))}. "
    f"On a container: {', '.join(map(code, _ONLY_ON_PODS))}.",
    why="Pods and containers both have a `securityContext`, with different fields. `kubectl apply` refuses the "
    "object. A lenient client drops the field, and the pod runs without the setting.",
    patch="It moves the field, and the setting then takes effect. Safe where that changes nothing or restores what "
    "ran before; for `capabilities` and `allowPrivilegeEscalation`, as under their own rules. There is none "
    "where the move would grant a privilege or overwrite a value.",
    example=Example(on_pod(_SETTING).wrong, on_container(_SETTING).wrong, patch="unsafe"),
    sources=["https://kubernetes.io/docs/tasks/configure-pod-container/security-context/"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod in snapshot.shared(all_pods):
        # Beside `containers`, a custom resource may have a `securityContext` of its own design.
        if not pod.guessed or (len(pod.field) > 1 and pod.field[-1] in ("spec", "podSpec")):
            for key in _ONLY_ON_CONTAINERS:
                if key in pod.context:
                    yield _misplaced(pod, key, "each container", _moved_down(snapshot, pod, key))
        for container in pod.containers:
            for key in _ONLY_ON_PODS:
                if key in container.context:
                    yield _misplaced(container, key, "the pod", _moved_up(snapshot, container, key))


def _misplaced(scope: Scope, key: str, home: str, fix: Fix | None) -> Finding:
    field = scope.context_field(key)
    return fault(
        scope,
        field,
        f"misplaced {key}",
        f"has `{key}` in a security context that has no such field, so `kubectl apply` fails "
        "and lenient clients drop the setting.",
        error=f'strict decoding error: unknown field "{dotted(field)}"',
        advice=f"Move it to the `securityContext` of {home}.",
        fix=None if scope.pod.is_windows else fix,
    )


def _moved_down(snapshot: Snapshot, pod: Pod, key: str) -> Fix | None:
    """Nothing where the move would grant something that the pod now runs without, or make it invalid."""
    value = pod.context[key]
    heirs = pod.heirs(key)
    edits: list[Edit] = [Remove(pod.context_field(key)), *(Set(heir.context_field(key), value) for heir in heirs)]
    if key == "capabilities":
        grants_nothing = isinstance(value, dict) and set(strings_at(value, "add")) <= {"NET_BIND_SERVICE"}
        return confining(snapshot, heirs, key, edits) if grants_nothing else None
    if key == "allowPrivilegeEscalation":
        is_valid = value is False and not any(map(escalates_through, heirs))
        return confining(snapshot, heirs, key, edits) if is_valid else None
    if value in (False, "Default"):
        return safe(edits)
    if key != "readOnlyRootFilesystem":
        return None
    # An old pod's own value was misplaced too, and did not count.
    old = pod.before
    if not (old and key in old.context) and all(ran_with(snapshot, heir, key, value) for heir in heirs):
        return safe(edits)
    return unsafe(edits, condition="Only if the containers write nowhere but to their volumes.")


def _moved_up(snapshot: Snapshot, container: Container, key: str) -> Fix | None:
    """Nothing where the pod already says something else."""
    pod, value = container.pod, container.context[key]
    removal = Remove(container.context_field(key))
    if pod.context.get(key) is not None:
        return safe([removal]) if pod.context[key] == value else None
    edits: list[Edit] = [removal, Set(pod.context_field(key), value)]
    old = pod.before
    if old and old.context.get(key) == value and all(ran_with(snapshot, it, key, value) for it in pod.containers):
        return safe(edits)
    return unsafe(edits, condition=f"Only if `{key}` is right for all of the pod's containers and volumes.")
